#pragma once

#include <string>
#include <string_view>

#include "compiler/jit/pipeline.hpp"

namespace skel::jit {

/// The kernels in a user's words: what each fuses and moves, and why it is not part of an earlier one.
std::string describe_kernels(const Scheduled& scheduled, std::string_view device);
/// The lines of that for one kernel.
std::string describe_kernel(const Scheduled& scheduled, std::size_t k);

/// The present extents, as in "{2, 3}".
std::string shape_text(std::span<const Expr> extents);

}  // namespace skel::jit
