#pragma once

#include <optional>

#include "compiler/math/floats.hpp"
#include "skel/detail/ops.hpp"

// The expansions, by the file that holds them. They expect contraction to be off.
namespace skel::math {

// integer.cpp

Value integer_divide(Value a, Value b);
Value integer_remainder(Value a, Value b);
Value integer_pow(Value base, Value exponent);
Value shift_left(Value x, Value count);
Value shift_right(Value x, Value count);
Value cast(ScalarType type, Value x);
/// `x` to a constant power, by squaring. Also for floats.
Value repeated_product(Value x, Bits exponent);

// narrow.cpp

/// A 16-bit float as the `float` of the same value. Any other type stays.
Value widen(Value x);
/// The 16-bit float nearest to a value of any built-in type.
Value narrow(ScalarType type, Value x);
/// Of operands that have been widened.
Value narrow_fma(ScalarType type, Value a, Value b, Value c);

// complex.cpp

/// To or from a complex type. The other is complex or built-in.
Value complex_cast(ScalarType type, Value x);
/// An operation with one or two complex operands, if there is such.
std::optional<Value> expand_complex(detail::Op op, Value first, Value last);

// philox.cpp

Value philox(Value counter_low, Value counter_high, Value key, bool is_gpu);

// algebraic.cpp

Value fmod(Value x, Value y);
Value cbrt(Value x);
Value hypot(Value x, Value y);

// exponential.cpp

Value exp(Value x);
Value exp2(Value x);
Value expm1(Value x);
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);
/// `factor * e^x`, for a factor in [2^-8, 2]. The tail may be anything if the head alone leaves the range.
Value scaled_exp(Sum x, Value factor);
/// For an `x` whose result is normal.
Value unguarded_exp2(Value x);
/// Below this, `tanh` is a polynomial.
inline constexpr double small_tanh_limit = 0.75;
Value small_tanh(Value x);

// logarithm.cpp

Value log(Value x);
Value log2(Value x);
Value log10(Value x);
Value log1p(Value x);
/// `ordinary`, or the logarithm of `x` where that is not finite.
Value with_log_edges(Value x, Value ordinary);

// power.cpp

Value pow(Value x, Value y);
/// Whether `pow` with this exponent is a short product or a reciprocal.
bool is_product_exponent(ScalarType type, Bits exponent);
/// Makes `pow(x, y)` from 2^(y log2 |x|).
Value with_pow_edges(Value x, Value y, Value magnitude);

// trigonometric.cpp

Value sin(Value x);
Value cos(Value x);
Value tan(Value x);
/// `x - n pi / 2`, for an integer `n` that is not huge.
Value subtract_quarter_turns(Value x, Value n);

// inverse_trigonometric.cpp

Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);

// error_function.cpp

Value erf(Value x);
Value erfc(Value x);
/// `erf`, given a way to compute 2^x for x in [-64, 0].
Value erf_from(Value x, Value (&exponential)(Value));

}  // namespace skel::math
