#pragma once

#include <array>
#include <string>
#include <vector>

#include "skel/detail/ops.hpp"

namespace skel::test {

using detail::Op;

/// The functions that are not exactly rounded.
inline constexpr std::array inexact_functions{Op::Rsqrt, Op::Cbrt, Op::Hypot, Op::Pow,   Op::Exp,   Op::Exp2,
                                              Op::Expm1, Op::Log,  Op::Log2,  Op::Log10, Op::Log1p, Op::Sin,
                                              Op::Cos,   Op::Tan,  Op::Asin,  Op::Acos,  Op::Atan,  Op::Atan2,
                                              Op::Sinh,  Op::Cosh, Op::Tanh,  Op::Erf,   Op::Erfc};

/// The `float` functions that `Math::fast` may change.
inline constexpr std::array fast_functions{Op::Div,  Op::Sqrt, Op::Rsqrt, Op::Pow,   Op::Exp,
                                           Op::Exp2, Op::Log,  Op::Log2,  Op::Log10, Op::Sin,
                                           Op::Cos,  Op::Tanh, Op::Erf};

/// A function of one argument ignores `y`.
template <class T>
struct Sample {
  T x;
  T y;
};

/// Special values, known hard cases, and `random_count` arguments drawn from the whole range and from where
/// `op` is delicate. They are the same in every run. For `float` and `double`.
template <class T>
std::vector<Sample<T>> samples(Op op, int random_count);

/// The call, as in "pow(0x1.8p+1, -inf)".
std::string describe(Op op, double x, double y);

}  // namespace skel::test
