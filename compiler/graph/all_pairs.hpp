#pragma once

#include <optional>
#include <span>

#include "compiler/graph/node.hpp"

namespace skel::graph {

// Tells a reduction over all pairs by its shape, as it is recorded. Any answer here gives a valid graph.

/// Whether the reduction is the inner one of all pairs: its operand exists nowhere at full size, and its
/// results form a table, which its readers should be able to take without storing it. It is decided here,
/// once, so that the order of a float sum is the same in every kernel that computes it.
bool suits_serial_order(std::span<const Handle> operands, const Shape& result);

/// In a reduction over all pairs of points, the axis of their few coordinates, if the result keeps it.
std::optional<int> find_coordinate_axis(const Handle& operand, AxisSet reduced);

}  // namespace skel::graph
