#pragma once

#include <functional>
#include <span>

#include "compiler/jit/pipeline.hpp"
#include "runtime/plan/plan.hpp"

namespace skel::jit {

using ImageSource = std::function<runtime::KernelImage(const ir::Function&)>;

/// Orders the launches into a plan, with memory for each array only while it is needed.
///
/// The plan's guards are `conditions`, in order. `image_of` is asked once for each of the plan's kernels.
runtime::Plan assemble(const Scheduled& scheduled, runtime::Backend backend, std::size_t parameter_count,
                       std::span<const Expr> conditions, const ImageSource& image_of);

}  // namespace skel::jit
