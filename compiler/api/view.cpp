#include "compiler/api/view.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"

namespace skel::api {
namespace {

bool changes_nothing(const View& view, const Shape& operand) {
  if (view.shape.rank() != operand.rank()) return false;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    const graph::AxisMap& map = view.axes[axis];
    const bool same_extent = identical(view.shape[axis], operand[axis]);
    if (!same_extent || map.axis != axis || !identical(map.offset, 0) || !identical(map.step, 1))
      return false;
  }
  return true;
}

}  // namespace

View View::without(const Shape& shape, graph::AxisSet dropped) {
  View view;
  for (int axis = 0; axis < shape.rank(); ++axis)
    if (!graph::contains(dropped, axis)) view.add_axis(axis, shape[axis]);
  return view;
}

void View::add_axis(int operand_axis, Extent extent, Extent offset, Extent step) {
  axes[operand_axis] = {.axis = shape.rank(), .offset = offset, .step = step};
  shape.push_back(extent);
}

std::span<const graph::AxisMap> View::maps(const Handle& operand) const {
  return std::span(axes).first(operand->shape.rank());
}

Handle View::of(const Handle& operand, graph::Border border) const {
  return changes_nothing(*this, operand->shape) ? operand
                                                : graph::view(operand, shape, maps(operand), border);
}

Handle broadcast(std::string_view operation, const Handle& operand, const Shape& shape) {
  const Shape& from = operand->shape;
  View view{.shape = shape};
  for (int axis = 0; axis < from.rank(); ++axis) {
    const int target = axis + shape.rank() - from.rank();
    const bool stretches = target < 0 || (identical(from[axis], 1) && !identical(shape[target], 1));
    const Extent is_unit = graph::is_equal(from[axis], 1);
    if (!stretches && graph::may_stretch(from[axis], shape[target]) &&
        graph::is_equal(from[axis], shape[target]) + is_unit != 0)
      view.axes[axis] = {.axis = target, .step = 1 - is_unit};
    else if (!stretches && from[axis] == shape[target])
      view.axes[axis].axis = target;
    else if (from[axis] != 1)
      fail<ShapeError>(
          operation,
          "shape {} does not broadcast to {}; counted from the last axis, each extent must match or be 1",
          to_string(from), to_string(shape));
  }
  return view.of(operand);
}

Handle with_unit_axes(const Handle& operand, int before, int after) {
  View view;
  for (int added = 0; added < before; ++added) view.shape.push_back(1);
  for (int axis = 0; axis < operand->shape.rank(); ++axis) view.add_axis(axis, operand->shape[axis]);
  for (int added = 0; added < after; ++added) view.shape.push_back(1);
  return view.of(operand);
}

Handle flattened(const Handle& operand) {
  return operand->shape.rank() == 1 ? operand : graph::reshape(operand, {operand->shape.size()});
}

}  // namespace skel::api
