#include "compiler/api/indices.hpp"

#include <limits>
#include <vector>

#include "compiler/api/checks.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"

namespace skel::api {
namespace {

using detail::TypeClass;

/// The same values, in a type that also holds `largest`.
Elements widened(const Elements& index, Extent largest) {
  const int bytes = std::max(size_of(index.type()), size_of(position_type(largest)));
  return index.as(scalar_type(info(index.type()).kind, bytes));
}

}  // namespace

ScalarType position_type(Extent largest) {
  const bool is_small = !largest.is_symbolic() && largest <= std::numeric_limits<std::int32_t>::max();
  return is_small ? ScalarType::I32 : ScalarType::I64;
}

bool is_surely_inside(const graph::Node& index, Extent extent) {
  return index.position_limit != 0 && !extent.is_symbolic() && index.position_limit <= extent.hint();
}

Elements is_outside(const Elements& index, Extent extent) {
  const Elements wide = widened(index, extent);
  return wide.reinterpreted(scalar_type(TypeClass::Unsigned, size_of(wide.type()))) >= extent;
}

Elements bordered(const Elements& index, Extent extent, border::Rule rule) {
  if (rule == border::clamp) return minimum(maximum(widened(index, extent), 0), extent - 1);
  const Extent period = rule == border::wrap ? extent : greater(2 * (extent - 1), 1);
  const Elements rest = widened(index, period) % period;
  if (rule == border::wrap) return select(rest < 0, rest + period, rest);
  const Elements distance = Elements::apply(Op::Abs, rest);
  return minimum(distance, distance.like(period) - distance);
}

Handle gather_or_zeros(const Handle& source, const Shape& shape, std::span<const int> axes,
                       std::span<const Handle> indices) {
  if (source->shape.size() == 0) return graph::constant(source->type, 0, shape, *source->device);
  return graph::gather(source, shape, axes, indices);
}

Handle take_unchecked(const Handle& source, const Handle& index, int axis) {
  Shape shape;
  std::vector<int> axes;
  for (int own = 0; own < source->shape.rank(); ++own) {
    axes.push_back(own == axis ? graph::no_axis : shape.rank());
    for (const Extent extent : own == axis ? index->shape : Shape{source->shape[own]})
      shape.push_back(extent);
  }
  checked_bytes("take", shape, source->type);
  const Handle aligned = with_unit_axes(index, axis, source->shape.rank() - 1 - axis);
  return gather_or_zeros(source, shape, axes, {&aligned, 1});
}

}  // namespace skel::api
