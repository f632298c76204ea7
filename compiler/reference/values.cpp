#include "compiler/reference/values.hpp"

#include <limits>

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

Values Values::allocate(const graph::Node& node) {
  const Layout layout = Layout::dense(node.shape);
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(layout.size(), size_of(node.type), &bytes))
    bytes = std::numeric_limits<std::size_t>::max();
  return {node.type, layout, node.device->allocate(bytes)};
}

Values copy_as(const graph::Node& node, const Values& source) {
  Values copy = Values::allocate(node);
  Reader reader(source, source.layout);
  for (std::int64_t i = 0, size = copy.layout.size(); i < size; ++i) copy.store(i, reader.next());
  return copy;
}

}  // namespace skel::reference
