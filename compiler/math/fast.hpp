#pragma once

#include <optional>
#include <span>

#include "compiler/ir/builder.hpp"
#include "skel/detail/ops.hpp"

// The `float` functions of `Math::fast`. Each gives nothing where the precise expansion serves as well.
namespace skel::math {

/// Shorter sequences of exact instructions, with no care for denormals or huge angles.
std::optional<ir::Value> expand_shortened(detail::Op op, std::span<const ir::Value> operands);

/// Sequences around a GPU's `Approx` instructions.
std::optional<ir::Value> expand_approximated(detail::Op op, std::span<const ir::Value> operands);

}  // namespace skel::math
