#pragma once

#include "skel/array.hpp"

namespace skel {

namespace detail::untyped {

Handle matmul(const Argument& a, const Argument& b);

}  // namespace detail::untyped

/// The matrix product over the last two axes, as NumPy's. Earlier axes broadcast. An operand of rank 1 is a
/// row on the left or a column on the right, and the result lacks that axis.
///
/// Where OpenBLAS or cuBLAS does the work, this evaluates the operands and starts the product at once.
template <ArrayLike A, ArrayLike B>
auto matmul(const A& a, const B& b) {
  using T = detail::ElementOf<A>;
  detail::check_operand<T, B>();
  detail::check_accepts<detail::Op::Mul, T>();
  return detail::wrap<T>(detail::untyped::matmul(a, b));
}

}  // namespace skel
