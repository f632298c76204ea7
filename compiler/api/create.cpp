#include "skel/create.hpp"

#include <algorithm>

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/api/transfer.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/read.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"
#include "skel/functions.hpp"
#include "skel/views.hpp"

namespace skel::detail::untyped {
namespace {

/// The shape that the user gave for `count` values, or rank 1.
Shape shape_for(std::string_view operation, ScalarType type, std::size_t count, const Shape* shape) {
  if (shape == nullptr) return {count};
  api::checked_bytes(operation, *shape, type);
  if (shape->size() != count)
    api::fail<ShapeError>(operation, "shape {} has {} elements, but the range has {}",
                          skel::to_string(*shape), shape->size().hint(), count);
  return *shape;
}

}  // namespace

Handle empty(ScalarType type) { return graph::stored(type, {0}, api::runtime_device(), {}); }

Handle array(ScalarType type, std::span<const std::byte> values, const Shape* shape) {
  return api::upload(type, shape_for("array", type, values.size() / size_of(type), shape),
                     api::runtime_device(), values);
}

Handle array(const std::vector<bool>& values, const Shape* shape) {
  return api::fill_from_host("array", ScalarType::Bool,
                             shape_for("array", ScalarType::Bool, values.size(), shape),
                             api::runtime_device(), [&](std::span<std::byte> bytes) {
                               std::transform(values.begin(), values.end(), bytes.begin(),
                                              [](bool value) { return static_cast<std::byte>(value); });
                             });
}

Handle borrow(ScalarType type, std::span<const std::byte> values, const Shape* shape) {
  const Shape extents = shape_for("borrow", type, values.size() / size_of(type), shape);
  return api::upload(type, extents, api::runtime_device(), values, api::Borrowing::Yes);
}

Handle full(const char* operation, const Shape& shape, ScalarType type, Bits value, Device device) {
  api::checked_bytes(operation, shape, type);
  return graph::constant(type, value, shape, api::runtime_device(device));
}

Handle full(const char* operation, const Shape& shape, ScalarType type, Extent value, Device device) {
  return full(operation, shape, Argument(scalar(operation, type, value, device)));
}

Handle full(const char* operation, const Shape& shape, const Argument& value) {
  api::checked_bytes(operation, shape, value->type);
  return broadcast_to(value, shape);
}

Handle iota(ScalarType type, Extent count) {
  api::checked_bytes("iota", {count}, type);
  return api::iota(type, 0, {count}, api::runtime_device()).handle();
}

Handle eye(ScalarType type, Extent rows, Extent columns) {
  api::checked_bytes("eye", {rows, columns}, ScalarType::I64);
  const Array<bool> diagonal = skel::iota(rows)(all, newaxis) == skel::iota(columns);
  return api::Elements(Access::handle(diagonal)).as(type).handle();
}

Handle to(const Argument& x, Device device) {
  runtime::Device& destination = api::runtime_device(device);
  if (x->device == &destination) return x.handle();
  if (destination.has_host_memory() && !x->device->has_host_memory())
    return api::fill_from_host("to", x->type, x->shape, destination,
                               [&](std::span<std::byte> bytes) { jit::copy_out(*x, bytes); });
  Handle moved;
  api::read_on_host("to", *x, [&](std::span<const std::byte> bytes) {
    moved = api::upload(x->type, x->shape, destination, bytes);
  });
  return moved;
}

}  // namespace skel::detail::untyped
