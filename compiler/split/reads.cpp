#include "compiler/split/reads.hpp"

#include <algorithm>

#include "compiler/split/nodes.hpp"

namespace skel::split {
namespace {

using graph::AxisMap;
using graph::Border;
using graph::Kind;
using graph::no_axis;
using graph::Node;
using graph::Reducer;

/// What an operand that broadcasts to the box supplies.
Box broadcast_from(const Shape& shape, const Box& box) {
  Box read(shape);
  for (int axis = 0; axis < shape.rank(); ++axis)
    if (shape[axis] != 1) read[axis] = box[axis + box.rank() - shape.rank()];
  return read;
}

std::optional<Box> unless_empty(const Box& box) { return box.is_empty() ? std::nullopt : std::optional(box); }

bool is_whole(const Node& overlay, int axis) {
  return overlay.operands[1]->shape[axis] == overlay.shape[axis] && overlay.axes[axis].offset == 0 &&
         overlay.axes[axis].step == 1;
}

std::optional<Box> combined_read(const Step& step, std::size_t k, std::size_t member, const Box& box) {
  const Shape& shape = step->operands[k]->shape;
  Box read = broadcast_from(shape, box);
  if (step.role == Role::Carried && k >= scan_operands(*step.node)) {
    Range earlier;
    for (std::size_t other = 0; other < member; ++other)
      earlier.end += step.source.range_of(other).is_empty() ? 0 : 1;
    return unless_empty(read.with(step.source.axis, earlier));
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (step.source.splits(axis))
      read[axis] = step.source.range_of(member);
    else if (graph::contains(step->reduced, axis) || (step->kind == Kind::Scatter && axis == 0 && k < 2))
      read[axis] = all_of(shape, axis);
  }
  return read;
}

}  // namespace

bool can_compute(const Step& step, const Box& box) {
  const Node& node = *step.node;
  for (int axis = 0; axis < box.rank(); ++axis) {
    if (all_of(node.shape, axis).contains(box[axis])) continue;
    if (node.kind == Kind::Iota || node.kind == Kind::Reshape ||
        (node.kind == Kind::Concat && axis == node.axis) ||
        (node.kind == Kind::Overlay && !is_whole(node, axis)))
      return false;
    if (node.kind != Kind::View) continue;
    const auto map = std::ranges::find(node.axes, axis, &AxisMap::axis);
    if (map == node.axes.end()) continue;
    if (node.operands[0]->shape[static_cast<int>(map - node.axes.begin())] != node.shape[axis] ||
        map->step != 1 || (map->offset != 0 && node.border != Border::Wrap))
      return false;
  }
  return true;
}

std::optional<Box> box_read(const Step& step, std::size_t k, std::size_t member, const Box& box) {
  const Node& node = *step.node;
  const Shape& shape = node.operands[k]->shape;
  if (step.role == Role::Lent) return box;
  Box read(shape);
  switch (node.kind) {
    case Kind::View:
      for (int axis = 0; axis < shape.rank(); ++axis) read[axis] = reach_of(node, axis, box).read;
      return read;
    case Kind::Reshape:
      for (const ReshapedAxes& axes : reshaped_axes(shape, node.shape)) {
        const Range flat = flat_range(axes, box);
        read[static_cast<int>(axes.from.begin)] = {flat.begin / axes.from_row,
                                                   ceil_divide(flat.end, axes.from_row)};
      }
      return read;
    case Kind::Concat: {
      const std::int64_t start = k == 0 ? 0 : node.operands[0]->shape[node.axis].hint();
      return unless_empty(box.with(node.axis, read[node.axis] & (box[node.axis] - start)));
    }
    case Kind::Overlay: return k == 0 ? box : overlaid(node, box);
    case Kind::Gather:
      if (k > 0) break;
      for (int axis = 0; axis < shape.rank(); ++axis)
        if (node.axes[axis].axis != no_axis) read[axis] = box[node.axes[axis].axis];
      if (const auto& [survey, axis, source_axis] = step.footprint;
          survey && all_of(node.shape, axis).contains(box[axis]))
        read[source_axis] = survey->values_at(box[axis], read[source_axis]);
      return read;
    case Kind::Reduce:
    case Kind::Scan:
    case Kind::Sort:
    case Kind::Scatter: return combined_read(step, k, member, box);
    default: break;
  }
  return takes_whole(node, k) ? read : broadcast_from(shape, box);
}

Reach reach_of(const Node& view, int axis, const Box& box) {
  const AxisMap& map = view.axes[axis];
  const Range whole = all_of(view.operands[0]->shape, axis);
  const Range moved = map.axis == no_axis ? Range{0, 1} : box[map.axis];
  const std::int64_t first = map.offset.hint() + map.step.hint() * moved.begin;
  const std::int64_t last = first + map.step.hint() * (moved.size() - 1);
  const Range indices{std::min(first, last), std::max(first, last) + 1};
  const bool wraps_already = map.axis != no_axis && !all_of(view.shape, map.axis).contains(moved);
  if (whole.contains(indices) || wraps_already) return {indices, first};

  const std::int64_t final = whole.end - 1;
  if (view.border == Border::Clamp)
    return {{std::clamp<std::int64_t>(first, 0, final), std::clamp<std::int64_t>(last, 0, final) + 1},
            first,
            true};
  if (view.border == Border::Mirror) {
    const Range reflected = first < 0 ? Range{0, std::max(-first, last) + 1}
                                      : Range{std::min(first, 2 * final - last), whole.end};
    return {reflected & whole, first, true};
  }
  if (indices.size() >= whole.end) return {whole, first, true};
  const std::int64_t periods = floor_divide(first + indices.size() / 2, whole.end) * whole.end;
  return {indices - periods, first - periods};
}

Range flat_range(const ReshapedAxes& axes, const Box& box) {
  const Range rows = box[static_cast<int>(axes.to.begin)];
  return {rows.begin * axes.to_row, rows.end * axes.to_row};
}

std::optional<Box> overlaid(const Node& node, const Box& box) {
  Box read(node.operands[1]->shape);
  for (int axis = 0; axis < box.rank(); ++axis) {
    const auto& [ignored, offset, step] = node.axes[axis];
    const Range landing = box[axis] - offset;
    read[axis] = is_whole(node, axis)
                     ? box[axis]
                     : read[axis] & Range{ceil_divide(landing.begin, step), ceil_divide(landing.end, step)};
  }
  return unless_empty(read);
}

std::size_t scan_operands(const Node& node) {
  return node.reducer == Reducer::Custom ? node.operands.size() / 4 * 3 : 1;
}

}  // namespace skel::split
