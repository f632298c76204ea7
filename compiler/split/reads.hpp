#pragma once

#include <optional>

#include "compiler/split/placement.hpp"
#include "compiler/split/steps.hpp"

// For each kind of step, what a box of it reads.
namespace skel::split {

/// Whether the box can be had from boxes of the operands. One that wraps round the array may not.
bool can_compute(const Step& step, const Box& box);

/// What the member reads of operand `k` to compute the box, if anything.
std::optional<Box> box_read(const Step& step, std::size_t k, std::size_t member, const Box& box);

inline Range all_of(const Shape& shape, int axis) { return {0, shape[axis]}; }

/// How a box of a view reads one axis of the operand.
struct Reach {
  Range read;
  /// The index of the box's first element, which may lie outside `read` if the border acts.
  std::int64_t first;
  bool meets_border = false;
};

Reach reach_of(const graph::Node& view, int axis, const Box& box);

/// The elements of a stretch of axes that the box has, in row-major order.
Range flat_range(const ReshapedAxes& axes, const Box& box);

/// What lands in the box, of the array that an overlay puts on its base.
std::optional<Box> overlaid(const graph::Node& node, const Box& box);

/// A carried scan's own operands.
std::size_t scan_operands(const graph::Node& node);

}  // namespace skel::split
