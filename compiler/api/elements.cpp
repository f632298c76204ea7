#include "compiler/api/elements.hpp"

#include <array>

#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/detail/argument.hpp"
#include "skel/detail/statement.hpp"

namespace skel::api {
namespace {

constexpr std::size_t largest_arity = 3;

}  // namespace

Elements Elements::like(Extent value) const { return filled(type(), value, {}, node_); }

Elements Elements::with_bits(Bits bits) const { return graph::constant(type(), bits, {}, *node_->device); }

Elements Elements::as(ScalarType to) const { return to == type() ? *this : apply(Op::Cast, to, {*this}); }

Elements Elements::reinterpreted(ScalarType to) const {
  return to == type() ? *this : apply(Op::BitCast, to, {*this});
}

Elements Elements::apply(Op op, ScalarType result, std::initializer_list<Elements> operands) {
  std::array<TapeEntry, largest_arity + 1> entries{};
  std::array<Handle, largest_arity> arrays;
  detail::Frame frame;
  detail::LeafWriter writer{"element-wise operation", frame, arrays.data(), nullptr};
  std::size_t count = 0;
  for (const Elements& operand : operands) {
    writer.add_array(operand.node_, operand.type());
    entries[count++] = {Op::Array, operand.type()};
  }
  entries[count] = {op, result};
  return detail::untyped::record(graph::intern(std::span(entries).first(count + 1)), frame,
                                 std::span(arrays).first(count), {});
}

Elements Elements::apply(Op op, const Elements& a) { return apply(op, result_type(op, a.type()), {a}); }

Elements Elements::apply(Op op, const Elements& a, const Elements& b) {
  return apply(op, result_type(op, a.type()), {a, b});
}

Elements make_complex(const Elements& real, const Elements& imaginary) {
  const ScalarType type = scalar_type(TypeClass::Complex, 2 * size_of(real.type()));
  return Elements::apply(Op::MakeComplex, type, {real, imaginary});
}

Elements filled(ScalarType type, Extent value, const Shape& shape, const Handle& beside) {
  return broadcast("full", detail::untyped::scalar("full", type, value, public_device(*beside->device)),
                   shape);
}

Elements iota(ScalarType type, Extent first, const Shape& shape, runtime::Device& device) {
  return Elements(graph::iota(is_built_in(type) ? type : ScalarType::I64, first, shape, device)).as(type);
}

Elements positions(ScalarType type, const Shape& shape, int axis, runtime::Device& device) {
  return with_unit_axes(graph::iota(type, 0, {shape[axis]}, device), axis, shape.rank() - 1 - axis);
}

Shape common_shape(const char* operation, std::span<const Handle> arrays) {
  detail::Frame frame;
  for (const Handle& array : arrays) {
    Handle slot;
    detail::LeafWriter{operation, frame, &slot, nullptr}.add_array(array, array->type);
  }
  return frame.model->shape;
}

}  // namespace skel::api
