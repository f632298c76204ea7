#include "compiler/reference/movement.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace skel::reference {
namespace {

using graph::AxisMap;
using graph::Border;

std::int64_t index_along(const AxisMap& map, const Coordinates& index) {
  return map.offset.hint() + (map.axis == graph::no_axis ? 0 : map.step.hint() * index[map.axis]);
}

std::int64_t floor_mod(std::int64_t value, std::int64_t period) {
  const std::int64_t rest = value % period;
  return rest < 0 ? rest + period : rest;
}

std::int64_t bring_inside(std::int64_t index, std::int64_t extent, Border border) {
  if (index >= 0 && index < extent) return index;
  if (border == Border::Clamp || extent == 1) return index < 0 ? 0 : extent - 1;
  if (border == Border::Wrap) return floor_mod(index, extent);
  const std::int64_t period = 2 * (extent - 1);
  const std::int64_t phase = floor_mod(index, period);
  return std::min(phase, period - phase);
}

Values restride(const graph::Node& node, const Values& operand) {
  Layout layout = Layout::dense(node.shape);
  if (layout.size() == 0) return {operand.type, layout};
  layout.strides = {};
  layout.origin = operand.layout.origin;
  for (int axis = 0; axis < operand.layout.rank; ++axis) {
    const AxisMap& map = node.axes[axis];
    layout.origin += map.offset.hint() * operand.layout.strides[axis];
    // A step that is never taken may be of any size.
    if (map.axis != graph::no_axis && layout.extents[map.axis] > 1)
      layout.strides[map.axis] = map.step.hint() * operand.layout.strides[axis];
  }
  return {operand.type, layout, operand.buffer};
}

/// Stores the elements of `part` where `placement` says, dropping those that land outside.
void place(const Values& result, const Values& part, std::span<const AxisMap> placement) {
  Reader reader(part);
  Coordinates index{};
  for (std::int64_t left = part.layout.size(); left > 0; --left, part.layout.advance(index)) {
    const Word bits = reader.next();
    Coordinates target{};
    bool is_inside = true;
    for (int axis = 0; axis < result.layout.rank; ++axis) {
      target[axis] = index_along(placement[axis], index);
      is_inside = is_inside && target[axis] >= 0 && target[axis] < result.layout.extents[axis];
    }
    if (is_inside) result.store(result.layout.position_of(target), bits);
  }
}

Values view(const graph::Node& node, const Values& operand) {
  if (node.border == Border::None) return restride(node, operand);
  Values result = Values::allocate(node, operand.type);
  Coordinates index{};
  for (std::int64_t i = 0, size = result.layout.size(); i < size; ++i, result.layout.advance(index)) {
    Coordinates source{};
    for (int axis = 0; axis < operand.layout.rank; ++axis)
      source[axis] =
          bring_inside(index_along(node.axes[axis], index), operand.layout.extents[axis], node.border);
    result.store(i, operand.load(operand.layout.position_of(source)));
  }
  return result;
}

Values reshape(const graph::Node& node, const Values& operand) {
  const bool is_uniform = operand.layout.strides == Coordinates{};
  if (!is_uniform && !operand.layout.is_dense()) return copy_as(node, operand);
  Layout layout = Layout::dense(node.shape);
  layout.origin = operand.layout.origin;
  if (is_uniform) layout.strides = {};
  return {operand.type, layout, operand.buffer};
}

Values concat(const graph::Node& node, const Values& first, const Values& second) {
  Values result = Values::allocate(node, first.type);
  std::vector<AxisMap> placement(result.layout.rank);
  for (int axis = 0; axis < result.layout.rank; ++axis) placement[axis].axis = axis;
  place(result, first, placement);
  placement[node.axis].offset = first.layout.extents[node.axis];
  place(result, second, placement);
  return result;
}

Values overlay(const graph::Node& node, const Values& base, const Values& part) {
  Values result = copy_as(node, base);
  place(result, part, node.axes);
  return result;
}

}  // namespace

Values move_elements(const graph::Node& node, const Values& first, const Values& last) {
  switch (node.kind) {
    case graph::Kind::View: return view(node, first);
    case graph::Kind::Reshape: return reshape(node, first);
    case graph::Kind::Concat: return concat(node, first, last);
    default: return overlay(node, first, last);
  }
}

}  // namespace skel::reference
