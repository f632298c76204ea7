#include "compiler/api/checks.hpp"

#include "skel/detail/list.hpp"

#include "runtime/device/device.hpp"

namespace skel::api {

std::string cpp_name(ScalarType type) {
  if (type == ScalarType::Bool) return "bool";
  if (is_float(type)) return type == ScalarType::F32 ? "float" : "double";
  if (is_narrow_float(type)) return type == ScalarType::F16 ? "half" : "bfloat16";
  if (is_complex(type)) return fmt::format("std::complex<{}>", cpp_name(part_type(type)));
  return fmt::format("{}int{}_t", is_signed(type) ? "" : "u", 8 * size_of(type));
}

std::size_t checked_bytes(std::string_view operation, const Shape& shape, ScalarType type) {
  // An extent of 0 does not excuse the others, whose product is still a stride.
  std::int64_t bytes = size_of(type);
  bool is_empty = false;
  for (const Extent extent : shape) {
    if (extent.hint() < 0) fail<ShapeError>(operation, "shape {} has a negative extent", to_string(shape));
    if (extent.hint() == 0)
      is_empty = true;
    else if (__builtin_mul_overflow(bytes, extent.hint(), &bytes))
      fail<ShapeError>(operation, "the size of shape {} of {} overflows 64 bits", to_string(shape),
                       cpp_name(type));
  }
  return is_empty ? 0 : static_cast<std::size_t>(bytes);
}

void check_rank(std::string_view operation, std::size_t rank) {
  if (rank > max_rank)
    fail<ShapeError>(operation, "the result would have {} axes, and the limit is {}", rank, max_rank);
}

int checked_axis(std::string_view operation, Extent axis, const Shape& shape, int added) {
  const int rank = shape.rank() + added;
  const std::int64_t index = axis;
  if (index < -rank || index >= rank)
    fail<ShapeError>(
        operation, "axis {} is out of range for shape {}; {}", index, to_string(shape),
        rank == 0 ? "rank 0 has no axes" : fmt::format("use one from {} to {}", -rank, rank - 1));
  return static_cast<int>(index < 0 ? index + rank : index);
}

graph::AxisSet checked_axes(std::string_view operation, std::span<const Extent> axes, const Shape& shape) {
  graph::AxisSet named = 0;
  for (const Extent axis : axes) {
    const int index = checked_axis(operation, axis, shape);
    if (graph::contains(named, index))
      fail<ShapeError>(operation, "axis {} of shape {} is repeated; name each axis once", index,
                       to_string(shape));
    named |= 1U << index;
  }
  return named;
}

Extent checked_position(std::string_view operation, Extent position, int axis, const Shape& shape) {
  const Extent index = position < 0 ? position + shape[axis] : position;
  if (index < 0 || index >= shape[axis])
    fail<IndexError>(operation, "index {} is out of range for axis {} of shape {}", position.hint(), axis,
                     to_string(shape));
  return index;
}

void check_one_per_axis(std::string_view operation, std::string_view what, std::size_t count,
                        const Shape& shape) {
  if (count != static_cast<std::size_t>(shape.rank()))
    fail<ShapeError>(operation, "got {} {} for shape {}; give one for each axis", count, what,
                     to_string(shape));
}

void check_same_device(std::string_view operation, const runtime::Device& a, const runtime::Device& b) {
  if (&a != &b)
    fail<DeviceError>(operation,
                      "the operands are on different devices, {} and {}; move one with to(x, device)",
                      a.name(), b.name());
}

}  // namespace skel::api

void skel::detail::throw_list_too_long() {
  throw ShapeError(fmt::format("too many axes or indices: an array has at most {} axes", max_rank));
}
