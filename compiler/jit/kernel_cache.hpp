#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/function.hpp"
#include "compiler/jit/plan_outline.hpp"
#include "runtime/device/device.hpp"

// Kernels, by the digest of their IR, since different graphs and variants often schedule the same one. A
// kernel stays in memory while some plan has it. Those that are not there come from the disk or are compiled,
// side by side. Call these on the compiler's thread, without the graph's lock.
namespace skel::jit {

using LoadedKernels = std::vector<std::shared_ptr<runtime::LoadedKernel>>;

/// `functions` has the IR of each of the outline's kernels.
LoadedKernels load_kernels(const PlanOutline& outline, std::span<const ir::Function* const> functions,
                           runtime::Device& device);

/// Nothing if any would have to be compiled.
std::optional<LoadedKernels> find_kernels(const PlanOutline& outline, runtime::Device& device);

}  // namespace skel::jit
