#pragma once

#include <string_view>

#include "runtime/plan/kernel_image.hpp"

// perf looks up code that has no file in /tmp/perf-PID.map.
namespace skel::runtime {

/// Whether SKEL_PERF_MAP is 1. Throws `Error` unless it is that, 0 or unset.
bool wants_perf_map();

/// Lists the code of `image`, which is linked at `entry`. Throws `FileError`.
void add_to_perf_map(std::string_view name, const KernelImage& image, NativeEntry entry);

}  // namespace skel::runtime
