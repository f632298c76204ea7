#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

/// With a head this low, the first sum in `asin` is exact whenever the result is below 1.
constexpr double half_pi_rest = 0.0082963267948966192313;
constexpr Numbers short_half_pi{{1.5625, half_pi_rest}, {1.5625, half_pi_rest}};

/// `quarters * pi / 2 + factor * angle`. The heads cancel first, which rounds little or not at all.
Value offset_angle(Value quarters, Value factor, Sum angle, const Numbers& parts = coefficients::half_pi) {
  const std::span<const double> half_pi = parts.of(factor);
  const Value head = fma(factor, angle.head, quarters * half_pi[0]);
  return head + fma(factor, angle.tail, quarters * half_pi[1]);
}

/// asin(a) up to 1/2, and acos(a) / 2 above it.
Sum reduced_asin(Value a, Value is_large) {
  const Value square = select(is_large, fma(a, -0.5, 0.5), a * a);
  const Value s = select(is_large, sqrt(square), a);
  return {s, s * square * polynomial(square, coefficients::asin)};
}

/// For `t` in [0, 1].
Sum reduced_atan(Value t) {
  const Value square = t * t;
  return {t, t * square * polynomial(square, coefficients::atan)};
}

}  // namespace

Value asin(Value x) {
  const Value is_large = abs(x) > 0.5;
  const Value quarters = select(is_large, x.like(1), 0);
  const Sum angle = reduced_asin(abs(x), is_large);
  return with_sign_of(offset_angle(quarters, fma(quarters, -3, 1), angle, short_half_pi), x);
}

Value acos(Value x) {
  const Value is_large = abs(x) > 0.5;
  const Value sign = copy_sign(x.like(1), x);
  const Value quarters = select(is_large, 1 - sign, 1);
  const Value factor = select(is_large, sign + sign, -sign);
  return offset_angle(quarters, factor, reduced_asin(abs(x), is_large));
}

Value atan(Value x) {
  const Value a = abs(x);
  const Value is_steep = a >= 1;
  const Value quarters = select(is_steep, x.like(1), 0);
  return with_sign_of(offset_angle(quarters, fma(quarters, -2, 1), reduced_atan(select(is_steep, 1 / a, a))),
                      x);
}

Value atan2(Value y, Value x) {
  const Value run = abs(x);
  const Value rise = abs(y);
  const Value is_steep = rise > run;
  const Value ratio = select(is_steep, run, rise) / select(is_steep, rise, run);
  // Two zeros or two infinities have no ratio, and the diagonals should be exactly rounded.
  const Value is_tie = equal(run, rise);
  const Value sign = copy_sign(x.like(1), x);
  const Value gentle_quarters = select(is_tie & (run > 0), fma(sign, -0.5, 1), 1 - sign);
  const Value quarters = select(is_steep, 1, gentle_quarters);
  const Value factor = select(is_steep, -sign, sign);
  return with_sign_of(offset_angle(quarters, factor, reduced_atan(select(is_tie, 0, ratio))), y);
}

}  // namespace skel::math
