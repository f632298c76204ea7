#pragma once

#include <bit>
#include <cmath>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "skel/detail/expression.hpp"

// Element-wise functions, on arrays and on `Val`s. Operands broadcast, and a host scalar takes the array's
// element type.
namespace skel {

#define SKEL_UNARY_FUNCTION(name, op)                                      \
  template <detail::Varying X>                                             \
  auto name(X&& x) {                                                       \
    return detail::elementwise<detail::Op::op>(#name, std::forward<X>(x)); \
  }

#define SKEL_BINARY_FUNCTION(name, op)                                                         \
  template <class A, class B>                                                                  \
    requires detail::Operands<A, B>                                                            \
  auto name(A&& a, B&& b) {                                                                    \
    return detail::elementwise<detail::Op::op>(#name, std::forward<A>(a), std::forward<B>(b)); \
  }

// The host's overloads come along: under `using namespace skel`, `abs(-0.7)` would otherwise take an `int`.
// They cannot choose a type for an `Extent`, so one more overload makes it an integer.
#define SKEL_STANDARD_FUNCTION(arity, name, op)       \
  using std::name;                                    \
  template <detail::HostScalar... S>                  \
    requires(detail::IsExtent<S> || ...)              \
  auto name(S... scalars) {                           \
    return std::name(detail::as_element(scalars)...); \
  }                                                   \
  SKEL_##arity##_FUNCTION(name, op)

SKEL_BINARY_FUNCTION(minimum, Minimum)
SKEL_BINARY_FUNCTION(maximum, Maximum)
SKEL_UNARY_FUNCTION(sign, Sign)
SKEL_UNARY_FUNCTION(rsqrt, Rsqrt)
SKEL_STANDARD_FUNCTION(UNARY, abs, Abs)
SKEL_STANDARD_FUNCTION(BINARY, fmod, Mod)
SKEL_STANDARD_FUNCTION(UNARY, floor, Floor)
SKEL_STANDARD_FUNCTION(UNARY, ceil, Ceil)
SKEL_STANDARD_FUNCTION(UNARY, round, Round)
SKEL_STANDARD_FUNCTION(UNARY, trunc, Trunc)
SKEL_STANDARD_FUNCTION(BINARY, copysign, CopySign)
SKEL_STANDARD_FUNCTION(UNARY, isnan, IsNan)
SKEL_STANDARD_FUNCTION(UNARY, isinf, IsInf)
SKEL_STANDARD_FUNCTION(UNARY, isfinite, IsFinite)
SKEL_STANDARD_FUNCTION(UNARY, popcount, Popcount)
SKEL_STANDARD_FUNCTION(UNARY, sqrt, Sqrt)
SKEL_STANDARD_FUNCTION(UNARY, cbrt, Cbrt)
SKEL_STANDARD_FUNCTION(BINARY, hypot, Hypot)
SKEL_STANDARD_FUNCTION(BINARY, pow, Pow)
SKEL_STANDARD_FUNCTION(UNARY, exp, Exp)
SKEL_STANDARD_FUNCTION(UNARY, exp2, Exp2)
SKEL_STANDARD_FUNCTION(UNARY, expm1, Expm1)
SKEL_STANDARD_FUNCTION(UNARY, log, Log)
SKEL_STANDARD_FUNCTION(UNARY, log2, Log2)
SKEL_STANDARD_FUNCTION(UNARY, log10, Log10)
SKEL_STANDARD_FUNCTION(UNARY, log1p, Log1p)
SKEL_STANDARD_FUNCTION(UNARY, sin, Sin)
SKEL_STANDARD_FUNCTION(UNARY, cos, Cos)
SKEL_STANDARD_FUNCTION(UNARY, tan, Tan)
SKEL_STANDARD_FUNCTION(UNARY, asin, Asin)
SKEL_STANDARD_FUNCTION(UNARY, acos, Acos)
SKEL_STANDARD_FUNCTION(UNARY, atan, Atan)
SKEL_STANDARD_FUNCTION(BINARY, atan2, Atan2)
SKEL_STANDARD_FUNCTION(UNARY, sinh, Sinh)
SKEL_STANDARD_FUNCTION(UNARY, cosh, Cosh)
SKEL_STANDARD_FUNCTION(UNARY, tanh, Tanh)
SKEL_STANDARD_FUNCTION(UNARY, erf, Erf)
SKEL_STANDARD_FUNCTION(UNARY, erfc, Erfc)
#undef SKEL_STANDARD_FUNCTION
#undef SKEL_BINARY_FUNCTION
#undef SKEL_UNARY_FUNCTION

/// Of complex elements, it has the type of their parts.
template <detail::Varying X>
  requires detail::Complex<detail::ElementOf<X>>
auto abs(X&& z) {
  return detail::elementwise<detail::Op::Magnitude>("abs", std::forward<X>(z));
}

using std::fma;

/// `a * b + c`, rounded once.
template <class A, class B, class C>
  requires detail::Operands<A, B, C>
auto fma(A&& a, B&& b, C&& c) {
  return detail::elementwise<detail::Op::Fma>("fma", std::forward<A>(a), std::forward<B>(b),
                                              std::forward<C>(c));
}

/// `minimum(maximum(x, low), high)`.
template <class X, class Low, class High>
  requires detail::Operands<X, Low, High>
auto clamp(X&& x, Low&& low, High&& high) {
  using detail::Op, detail::Term, detail::TermOf;
  using T = detail::SharedType<X, Low, High>;
  detail::check_operand<T, X>();
  detail::check_operand<T, Low>();
  detail::check_operand<T, High>();
  detail::check_accepts<Op::Minimum, T>();
  using Raised = Term<Op::Maximum, detail::scalar_type_of<T>, TermOf<T, X>, TermOf<T, Low>>;
  return detail::build<T, Term<Op::Minimum, detail::scalar_type_of<T>, Raised, TermOf<T, High>>, T>(
      "clamp", std::forward<X>(x), std::forward<Low>(low), std::forward<High>(high));
}

// Has the signature of `std::clamp` and a constraint more, so it wins where that one would.
template <detail::Varying X>
auto clamp(const X& x, const X& low, const X& high) {
  return skel::clamp(X(x), low, high);
}

/// `a` where `condition` holds, and `b` elsewhere. Two scalar branches take their common type.
template <class C, class A, class B>
  requires detail::Operands<C, A, B>
auto select(C&& condition, A&& a, B&& b) {
  using detail::TermOf;
  using T = detail::SharedType<A, B>;
  detail::check_condition<C>();
  detail::check_operand<T, A>();
  detail::check_operand<T, B>();
  using Tree = detail::Term<detail::Op::Select, detail::scalar_type_of<T>, TermOf<bool, C>, TermOf<T, A>,
                            TermOf<T, B>>;
  if constexpr (detail::Varying<C>)
    return detail::build<T, Tree, T>("select", std::forward<C>(condition), std::forward<A>(a),
                                     std::forward<B>(b));
  else
    return detail::build<T, Tree, T>("select", detail::Flag{static_cast<bool>(condition)}, std::forward<A>(a),
                                     std::forward<B>(b));
}

/// Converts each element. Floats truncate and saturate, integers wrap, and `bool` is `!= 0`.
template <Element To, detail::Varying X>
auto cast(X&& x) {
  constexpr bool keeps_both_parts =
      !detail::Complex<detail::ElementOf<X>> || detail::Complex<To> || std::same_as<To, bool>;
  static_assert(keeps_both_parts,
                "skel: a complex number has no one real value; use real(z), imag(z) or abs(z).");
  return detail::convert<detail::Op::Cast, To>("cast", std::forward<X>(x));
}

/// Reads the bits of each element as another type of the same size.
template <Element To, detail::Varying X>
auto bit_cast(X&& x) {
  using From = detail::ElementOf<X>;
  constexpr bool same_size =
      sizeof(To) == sizeof(From) && !std::same_as<To, bool> && !std::same_as<From, bool>;
  static_assert(same_size, "skel: bit_cast needs two number types of one size; cast<T>(x) converts values.");
  if constexpr (same_size) {
    detail::check_accepts<detail::Op::BitCast, From>();
    detail::check_accepts<detail::Op::BitCast, To>();
  }
  return detail::convert<detail::Op::BitCast, To>("bit_cast", std::forward<X>(x));
}

}  // namespace skel
