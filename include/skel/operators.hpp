#pragma once

#include <utility>

#include "skel/detail/expression.hpp"

// Element-wise operators, on arrays and on `Val`s. Operands broadcast, and a host scalar takes the array's
// element type.
namespace skel {

#define SKEL_BINARY_OPERATOR(symbol, rule, op)                                                       \
  template <class A, class B>                                                                        \
    requires detail::Operands<A, B>                                                                  \
  auto operator symbol(A&& a, B&& b) {                                                               \
    return detail::rule<detail::Op::op>("operator" #symbol, std::forward<A>(a), std::forward<B>(b)); \
  }

// `a += b` is `a = a + b`, so `a` keeps its value if that throws.
#define SKEL_ARITHMETIC_OPERATOR(symbol, op)                                                       \
  SKEL_BINARY_OPERATOR(symbol, elementwise, op)                                                    \
  template <class T, detail::Operand B>                                                            \
  Array<T>& operator symbol##=(Array<T>& a, B && b) {                                              \
    return a = detail::elementwise<detail::Op::op>("operator" #symbol "=", a, std::forward<B>(b)); \
  }                                                                                                \
  template <class T, detail::Value B>                                                              \
  Val<T>& operator symbol##=(Val<T>& a, const B & b) {                                             \
    return a = detail::elementwise<detail::Op::op>("operator" #symbol "=", a, b);                  \
  }                                                                                                \
  template <detail::IsExpression A, detail::Operand B>                                             \
  auto operator symbol##=(A& /*a*/, B&& /*b*/) {                                                   \
    detail::reject_assignment<A>();                                                                \
  }                                                                                                \
  template <class T, detail::Operand B>                                                            \
  auto operator symbol##=(Array<T>&& /*a*/, B&& /*b*/) {                                           \
    static_assert(detail::never<T>, "skel: a slice is a value; write x.set({indices}, value).");   \
  }

SKEL_ARITHMETIC_OPERATOR(+, Add)
SKEL_ARITHMETIC_OPERATOR(-, Sub)
SKEL_ARITHMETIC_OPERATOR(*, Mul)
SKEL_ARITHMETIC_OPERATOR(/, Div)
SKEL_ARITHMETIC_OPERATOR(%, Mod)
SKEL_ARITHMETIC_OPERATOR(&, And)
SKEL_ARITHMETIC_OPERATOR(|, Or)
SKEL_ARITHMETIC_OPERATOR(^, Xor)
SKEL_ARITHMETIC_OPERATOR(<<, ShiftLeft)
SKEL_ARITHMETIC_OPERATOR(>>, ShiftRight)
SKEL_BINARY_OPERATOR(==, compare, Equal)
SKEL_BINARY_OPERATOR(!=, compare, NotEqual)
SKEL_BINARY_OPERATOR(<, compare, Less)
SKEL_BINARY_OPERATOR(<=, compare, LessEqual)
SKEL_BINARY_OPERATOR(>, compare, Greater)
SKEL_BINARY_OPERATOR(>=, compare, GreaterEqual)
SKEL_BINARY_OPERATOR(&&, logical, And)
SKEL_BINARY_OPERATOR(||, logical, Or)
#undef SKEL_ARITHMETIC_OPERATOR
#undef SKEL_BINARY_OPERATOR

template <detail::Varying X>
auto operator+(X&& x) {
  detail::check_accepts<detail::Op::Neg, detail::ElementOf<X>>();
  return detail::convert<detail::Op::Cast, detail::ElementOf<X>>("operator+", std::forward<X>(x));
}

template <detail::Varying X>
auto operator-(X&& x) {
  return detail::elementwise<detail::Op::Neg>("operator-", std::forward<X>(x));
}

template <detail::Varying X>
auto operator~(X&& x) {
  return detail::elementwise<detail::Op::Not>("operator~", std::forward<X>(x));
}

template <detail::Varying X>
auto operator!(X&& x) {
  return ~detail::truth("operator!", std::forward<X>(x));
}

template <class T>
Val<T>& operator++(Val<T>& x) {
  return x += 1;
}
template <class T>
Val<T>& operator--(Val<T>& x) {
  return x -= 1;
}
template <class T>
Val<T> operator++(Val<T>& x, int) {
  return std::exchange(x, x + 1);
}
template <class T>
Val<T> operator--(Val<T>& x, int) {
  return std::exchange(x, x - 1);
}

}  // namespace skel
