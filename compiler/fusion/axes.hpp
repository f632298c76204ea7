#pragma once

#include "compiler/fusion/kernel.hpp"
#include "compiler/symbolic/facts.hpp"

namespace skel::fusion {

/// Puts the reduced axes last, in the order of the memory that they read, and merges neighbouring axes that
/// every index treats as one. An element-wise kernel over contiguous arrays ends with a single axis.
void arrange_axes(Kernel& kernel, symbolic::Algebra& algebra, symbolic::Facts& facts);

}  // namespace skel::fusion
