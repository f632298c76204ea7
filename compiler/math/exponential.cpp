#include <numbers>

#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

/// Beyond these, e^x rounds to zero and to infinity.
double underflow_limit(Value x) { return is_single(x) ? -104 : -746; }
double overflow_limit(Value x) { return is_single(x) ? 89 : 710; }

/// x = n ln(2) + r.
struct Reduced {
  Rounded n;
  Value r;
  /// `r` before it was rounded.
  Sum exact;
};

Reduced reduce(Value x, int offset) {
  const std::span<const double> ln2 = coefficients::ln2.of(x);
  const Rounded n = round_product(x, std::numbers::log2e, offset);
  const Value head = fma(n.value, -ln2[0], x);
  return {n, fma(n.value, -ln2[1], head), {head, n.value * -ln2[1]}};
}

/// (e^r - 1) / r.
Value exp_slope(Value r) { return fma(polynomial(r, coefficients::exp), r, 1); }

Value reduced_exp2(Value r) { return fma(polynomial(r, coefficients::exp2), r, 1); }

/// `x * 2^n`, from `n` plus twice the bias. It takes two factors to reach denormals and infinity.
Value scale(Value x, Value bits) {
  const Value half = bits >> 1;
  const Value partial = x * power_of_two(half);
  return partial * power_of_two(bits - half);
}

/// For a function that is `x` near zero. This keeps denormals and the sign of zero.
Value unless_tiny(Value x, Value result) { return select(abs(x) < two_to(-fraction_bits(x) - 2), x, result); }

/// sinh(|x|) for a `sign` of -1, and cosh(x) for +1, by the addition formulas. They neither divide nor
/// cancel.
Value hyperbolic(Value x, double sign) {
  // All is a quarter of its size until the end, as 2^n overflows before the result does.
  const int offset = exponent_bias(x) - 3;
  const auto [n, r, exact] = reduce(at_most(abs(x), overflow_limit(x) + 1), offset);
  const Value rising = power_of_two(n.bits);
  const Value falling = power_of_two(round_product(at_most(n.value, 64), -1, offset).bits);
  const Value even_factor = fma(falling, sign, rising);
  const Value even_factor_error = fma(falling, sign, rising - even_factor);
  const Value odd_factor = fma(falling, -sign, rising);

  const Value square = r * r;
  const Value even = square * polynomial(square, coefficients::cosh);
  const Value odd = fma(r * square, polynomial(square, coefficients::sinh), exact.tail);
  const Value head = fma(odd_factor, exact.head, even_factor);
  return (head + fma(even_factor, even, fma(odd_factor, odd, even_factor_error))) * 4;
}

}  // namespace

Value exp(Value x) {
  const auto [n, r, exact] = reduce(clamp(x, underflow_limit(x), overflow_limit(x)), 2 * exponent_bias(x));
  return scale(fma(exp_slope(r), r, 1), n.bits);
}

Value scaled_exp(Sum x, Value factor) {
  const double limit = -underflow_limit(factor);
  const Reduced reduced = reduce(clamp(x.head, -limit, limit), 2 * exponent_bias(factor));
  const Value r = reduced.exact.head + (reduced.exact.tail + select(abs(x.head) < limit, x.tail, 0));
  return scale(fma(exp_slope(r), r * factor, factor), reduced.n.bits);
}

Value exp2(Value x) {
  const int bias = exponent_bias(x);
  const Value clamped = clamp(x, -bias - fraction_bits(x) - 1, bias + 1);
  const Rounded n = round_product(clamped, 1, 2 * bias);
  return scale(reduced_exp2(clamped - n.value), n.bits);
}

Value unguarded_exp2(Value x) {
  const Rounded n = round_product(x, 1, exponent_bias(x));
  return reduced_exp2(x - n.value) * power_of_two(n.bits);
}

Value expm1(Value x) {
  // All is halved until the end, as 2^n overflows before the result does.
  const auto [n, r, exact] = reduce(clamp(x, -40, overflow_limit(x)), exponent_bias(x) - 1);
  const Value power = power_of_two(n.bits);
  const Value tail = fma(r * r, polynomial(r, coefficients::expm1), exact.tail);
  return unless_tiny(x, fma(power, tail, fma(power, exact.head, power - 0.5)) * 2);
}

Value sinh(Value x) { return unless_tiny(x, with_sign_of(hyperbolic(x, -1), x)); }

Value cosh(Value x) { return hyperbolic(x, 1); }

Value small_tanh(Value x) {
  const Value square = x * x;
  return fma(x * square, polynomial(square, coefficients::tanh), x);
}

Value tanh(Value x) {
  const Value a = abs(x);
  const auto [n, r, exact] = reduce(at_most(a + a, 40), exponent_bias(x));
  const Value power = power_of_two(n.bits);
  const Value large = 1 - 2 / fma(exp_slope(r), r * power, power + 1);
  return with_sign_of(select(a < small_tanh_limit, small_tanh(a), large), x);
}

}  // namespace skel::math
