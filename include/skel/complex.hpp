#pragma once

#include <complex>
#include <utility>

#include "skel/detail/expression.hpp"

// Element-wise functions that make and take apart complex numbers, on arrays and on `Val`s.
namespace skel {

/// From `float` or `double` parts, one of which may be a host scalar.
template <class A, class B>
  requires detail::Operands<A, B>
auto make_complex(A&& real_part, B&& imaginary_part) {
  using detail::Op, detail::TermOf;
  using T = detail::SharedType<A, B>;
  detail::check_operand<T, A>();
  detail::check_operand<T, B>();
  detail::check_accepts<Op::MakeComplex, T>();
  using Result = std::complex<std::conditional_t<std::same_as<T, double>, double, float>>;
  using Tree = detail::Term<Op::MakeComplex, detail::scalar_type_of<Result>, TermOf<T, A>, TermOf<T, B>>;
  return detail::build<Result, Tree, T>("make_complex", std::forward<A>(real_part),
                                        std::forward<B>(imaginary_part));
}

/// Real elements stay as they are, here and in `conj`.
template <detail::Varying X>
auto real(X&& z) {
  if constexpr (detail::Complex<detail::ElementOf<X>>)
    return detail::elementwise<detail::Op::Real>("real", std::forward<X>(z));
  else
    return detail::convert<detail::Op::Cast, detail::ElementOf<X>>("real", std::forward<X>(z));
}

template <detail::Varying X>
auto imag(X&& z) {
  return detail::elementwise<detail::Op::Imag>("imag", std::forward<X>(z));
}

template <detail::Varying X>
auto conj(X&& z) {
  if constexpr (detail::Complex<detail::ElementOf<X>>)
    return detail::elementwise<detail::Op::Conj>("conj", std::forward<X>(z));
  else
    return skel::real(std::forward<X>(z));
}

/// The angle, in [-pi, pi].
template <detail::Varying X>
auto arg(X&& z) {
  return detail::elementwise<detail::Op::Arg>("arg", std::forward<X>(z));
}

}  // namespace skel
