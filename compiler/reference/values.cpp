#include "compiler/reference/values.hpp"

#include <limits>
#include "runtime/device/device.hpp"

namespace skel::reference {

Layout Layout::dense(const Shape& shape) {
  Layout layout{.rank = shape.rank()};
  for (int axis = 0; axis < layout.rank; ++axis) layout.extents[axis] = shape[axis].hint();
  // The other extents of an empty array may have a product that overflows.
  std::int64_t stride = layout.size() == 0 ? 0 : 1;
  for (int axis = layout.rank - 1; axis >= 0; --axis) {
    layout.strides[axis] = stride;
    stride *= layout.extents[axis];
  }
  return layout;
}

std::int64_t Layout::size() const {
  std::uint64_t product = 1;
  for (int axis = 0; axis < rank; ++axis) product *= extents[axis];
  return static_cast<std::int64_t>(product);
}

bool Layout::is_dense() const {
  if (size() == 0) return true;
  std::int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (extents[axis] > 1 && strides[axis] != stride) return false;
    stride *= extents[axis];
  }
  return true;
}

std::int64_t Layout::position_of(const Coordinates& index) const {
  std::int64_t position = origin;
  for (int axis = 0; axis < rank; ++axis) position += index[axis] * strides[axis];
  return position;
}

Layout Layout::with_axes_last(graph::AxisSet axes) const {
  Layout moved{.origin = origin};
  for (const bool is_last : {false, true})
    for (int axis = 0; axis < rank; ++axis) {
      if (graph::contains(axes, axis) != is_last) continue;
      moved.extents[moved.rank] = extents[axis];
      moved.strides[moved.rank++] = strides[axis];
    }
  return moved;
}

Values Values::allocate(const graph::Node& node, ScalarType type) {
  const Layout layout = Layout::dense(node.shape);
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(layout.size(), size_of(type), &bytes))
    bytes = std::numeric_limits<std::size_t>::max();
  return {type, layout, node.device->allocate(bytes)};
}

Values Values::everywhere(const graph::Node& node, bool value) {
  Values values{ScalarType::Bool, Layout::dense(node.shape)};
  values.layout.strides = {};
  values.layout.origin = value ? 1 : 0;
  return values;
}

Contents Contents::allocate(const graph::Node& node) {
  return {Values::allocate(node, node.type),
          node.is_fallible ? Values::allocate(node, ScalarType::Bool) : Values::everywhere(node, false)};
}

Values copy_as(const graph::Node& node, const Values& source) {
  Values copy = Values::allocate(node, source.type);
  Reader reader(source);
  for (std::int64_t i = 0, size = copy.layout.size(); i < size; ++i) copy.store(i, reader.next());
  return copy;
}

}  // namespace skel::reference
