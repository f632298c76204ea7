#pragma once

#include <optional>

#include "compiler/schedule/pairs.hpp"
#include "compiler/schedule/schedule.hpp"

namespace skel::schedule {

using fusion::Kernel;

Schedule cpu_map(const Kernel& kernel, const Context& context);
Schedule cpu_chain(const Kernel& kernel, const Context& context);
Schedule cpu_reduce(const Kernel& kernel, const Context& context);
Schedule cpu_rows(const Kernel& kernel, const Context& context);
/// Each lane takes whole rows of a reduction, or of passes over rows.
Schedule cpu_own_rows(const Kernel& kernel, const Context& context);
Schedule cpu_scan(const Kernel& kernel, const Context& context);
Schedule cpu_scatter(const Kernel& kernel, const Context& context);
Schedule cpu_sort(const Kernel& kernel, const Context& context);

Schedule gpu_map(const Kernel& kernel, const Context& context);
Schedule gpu_chain(const Kernel& kernel, const Context& context);
Schedule gpu_reduce(const Kernel& kernel, const Context& context);
Schedule gpu_rows(const Kernel& kernel, const Context& context);
Schedule gpu_scan(const Kernel& kernel, const Context& context);
Schedule gpu_scatter(const Kernel& kernel, const Context& context);
Schedule gpu_sort(const Kernel& kernel, const Context& context);

/// Maps with transposed reads, and with elements smaller than a word that vectors cannot take. They decline
/// all else.
std::optional<Schedule> gpu_tiled_map(const Kernel& kernel, const Context& context);
std::optional<Schedule> gpu_packed_map(const Kernel& kernel, const Context& context);

/// These decline shapes that would leave their tiles mostly empty.
std::optional<Schedule> cpu_pairs(const Kernel& kernel, std::span<const PairFold> folds,
                                  const Context& context);
std::optional<Schedule> gpu_pairs(const Kernel& kernel, std::span<const PairFold> folds,
                                  const Context& context);

}  // namespace skel::schedule
