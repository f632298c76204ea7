#pragma once

#include <initializer_list>
#include <span>
#include <utility>

#include "compiler/graph/node.hpp"

namespace skel::api {

/// An array whose element type is known only at run time, for operations that are written in terms of others.
/// Each operator records a node. The caller sees to it that types agree and that shapes broadcast.
class Elements {
 public:
  Elements(Handle node) : node_(std::move(node)) {}

  const Handle& handle() const { return node_; }
  ScalarType type() const { return node_->type; }
  const Shape& shape() const { return node_->shape; }

  /// Of rank 0, and with this array's type and device.
  Elements like(Extent value) const;
  Elements with_bits(Bits bits) const;

  Elements as(ScalarType to) const;
  /// 16-bit floats as `float`. Any other type stays.
  Elements widened() const { return is_narrow_float(type()) ? as(ScalarType::F32) : *this; }
  Elements real() const { return apply(Op::Real, *this); }
  Elements imag() const { return apply(Op::Imag, *this); }
  Elements reinterpreted(ScalarType to) const;

  static Elements apply(Op op, ScalarType result, std::initializer_list<Elements> operands);
  static Elements apply(Op op, const Elements& a);
  static Elements apply(Op op, const Elements& a, const Elements& b);

#define SKEL_ELEMENTS_BINARY(function, op)                                                       \
  friend Elements function(const Elements& a, const Elements& b) { return apply(Op::op, a, b); } \
  friend Elements function(const Elements& a, Extent b) { return apply(Op::op, a, a.like(b)); }
  SKEL_ELEMENTS_BINARY(operator+, Add)
  SKEL_ELEMENTS_BINARY(operator-, Sub)
  SKEL_ELEMENTS_BINARY(operator*, Mul)
  SKEL_ELEMENTS_BINARY(operator%, Mod)
  SKEL_ELEMENTS_BINARY(operator&, And)
  SKEL_ELEMENTS_BINARY(operator|, Or)
  SKEL_ELEMENTS_BINARY(operator^, Xor)
  SKEL_ELEMENTS_BINARY(operator>>, ShiftRight)
  SKEL_ELEMENTS_BINARY(equal, Equal)
  SKEL_ELEMENTS_BINARY(operator<, Less)
  SKEL_ELEMENTS_BINARY(operator<=, LessEqual)
  SKEL_ELEMENTS_BINARY(operator>, Greater)
  SKEL_ELEMENTS_BINARY(operator>=, GreaterEqual)
  SKEL_ELEMENTS_BINARY(minimum, Minimum)
  SKEL_ELEMENTS_BINARY(maximum, Maximum)
#undef SKEL_ELEMENTS_BINARY

  friend Elements select(const Elements& condition, const Elements& a, const Elements& b) {
    return apply(Op::Select, a.type(), {condition, a, b});
  }

 private:
  Handle node_;
};

Elements make_complex(const Elements& real, const Elements& imaginary);

/// Extends to every element type an operation that keeps the type of its operands, and takes built-in ones:
/// it is applied to 16-bit floats in `float`, and to each part of complex numbers. Reductions, scans, sorts
/// and scatters are recorded so, and the compiler meets them in no other type.
template <class Operation, class... More>
Handle by_parts(const Operation& operation, const Elements& x, const More&... more) {
  if (!is_complex(x.type()))
    return Elements(operation(x.widened().handle(), Elements(more).widened().handle()...))
        .as(x.type())
        .handle();
  const Handle real = operation(x.real().handle(), Elements(more).real().handle()...);
  return make_complex(real, operation(x.imag().handle(), Elements(more).imag().handle()...)).handle();
}

/// `value` everywhere, on the device of `beside`.
Elements filled(ScalarType type, Extent value, const Shape& shape, const Handle& beside);

/// As `graph::iota`, for any type.
Elements iota(ScalarType type, Extent first, const Shape& shape, runtime::Device& device);

/// The position along one axis of `shape`, with extent 1 on the others.
Elements positions(ScalarType type, const Shape& shape, int axis, runtime::Device& device);

/// The shape to which the arrays broadcast. Throws if they do not, or if their devices differ.
Shape common_shape(const char* operation, std::span<const Handle> arrays);

}  // namespace skel::api
