#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

/// The exact remainder of positive numbers whose quotient has no more bits than a float. The rounded quotient
/// is then right or one too large.
Value short_remainder(Value a, Value b) {
  const Value remainder = fma(-trunc(a / b), b, a);
  return select(remainder < 0, remainder + b, remainder);
}

}  // namespace

Value fmod(Value x, Value y) {
  ir::Builder& builder = x.builder();
  const Value a = abs(x);
  const Value b = abs(y);
  const double radix = two_to(fraction_bits(x));
  const ir::Variable dividend(a);
  const auto divide_long = [&] {
    const ir::Variable divisor(b);
    builder.loop([&] { return divisor.get() * radix < a; }, [&] { divisor.set(divisor.get() * radix); });
    builder.loop([&] { return divisor.get() > b; },
                 [&] {
                   dividend.set(short_remainder(dividend.get(), divisor.get()));
                   divisor.set(divisor.get() * (1 / radix));
                 });
  };
  builder.when((b * radix < a) & (b > 0), divide_long, ir::Hint::Unlikely);
  return copy_sign(select(a < b, a, short_remainder(dividend.get(), b)), x);
}

Value cbrt(Value x) {
  constexpr double cbrt2 = 1.2599210498948732;
  const Value a = abs(x);
  const auto [significand, exponent] = decompose(a);
  const Rounded third = round_product(exponent, 1.0 / 3, exponent_bias(x));
  const Value rest = fma(third.value, -3, exponent);
  const auto power_of_rest = [&](double base) {
    return select(rest < 0, 1 / base, select(rest > 0, base, x.like(1)));
  };
  const Value cube = significand * power_of_rest(2);

  // Newton's method on the inverse root needs no division. The last step refines the root itself.
  Value inverse = polynomial(significand, coefficients::inverse_cbrt) * power_of_rest(1 / cbrt2);
  if (!is_single(x)) inverse = fma(fma(inverse * inverse, -cube * inverse, 1), inverse * (1.0 / 3), inverse);
  const Value slope = inverse * inverse;
  const Value estimate = cube * slope;
  const Value root = fma(fma(estimate * estimate, -estimate, cube), slope * (1.0 / 3), estimate);
  return select((a > 0) & (a < infinity), with_sign_of(root * power_of_two(third.bits), x), x);
}

Value hypot(Value x, Value y) {
  const Value size = abs(x) + abs(y);
  const int limit = exponent_bias(x) * 3 / 10;
  // Brings extreme operands to where the larger one's square is normal.
  const auto scale = [&](int exponent) {
    return select(size > two_to(limit), two_to(-exponent),
                  select(size < two_to(-limit), two_to(exponent), x.like(1)));
  };
  const int shift = exponent_bias(x) * 7 / 10;
  const Value a = x * scale(shift);
  const Value b = y * scale(shift);
  const Value length = sqrt(fma(a, a, b * b)) * scale(-shift);
  return select(equal(abs(x), infinity) | equal(abs(y), infinity), infinity, length);
}

}  // namespace skel::math
