#pragma once

#include <array>
#include <span>
#include <string_view>

#include "compiler/graph/node.hpp"

namespace skel::api {

/// A view in the making: the result's shape, and the index along each axis of the operand.
struct View {
  /// Shows all of an operand of this shape, as it is.
  static View whole(const Shape& shape) { return without(shape, 0); }
  /// Shows element 0 of the `dropped` axes, and all of the others.
  static View without(const Shape& shape, graph::AxisSet dropped);

  /// Gives the result one more axis, along which `operand_axis` runs.
  void add_axis(int operand_axis, Extent extent, Extent offset = 0, Extent step = 1);
  std::span<const graph::AxisMap> maps(const Handle& operand) const;
  /// Records the view, unless it changes nothing.
  Handle of(const Handle& operand, graph::Border border = graph::Border::None) const;

  Shape shape;
  std::array<graph::AxisMap, max_rank> axes;
};

/// Repeats `operand` to `shape`. Leading axes of extent 1 that `shape` lacks are dropped.
Handle broadcast(std::string_view operation, const Handle& operand, const Shape& shape);

/// Adds axes of extent 1 on both sides.
Handle with_unit_axes(const Handle& operand, int before, int after);

Handle flattened(const Handle& operand);

}  // namespace skel::api
