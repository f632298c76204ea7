#include "compiler/math/floats.hpp"

#include <cmath>
#include <numbers>

namespace skel::math {
namespace {

/// The polynomial with every `stride`th coefficient.
Value horner(Value x, std::span<const double> coefficients, std::size_t stride) {
  std::size_t i = (coefficients.size() - 1) / stride * stride;
  Value sum = x.like(coefficients[i]);
  for (; i > 0; i -= stride) sum = fma(sum, x, coefficients[i - stride]);
  return sum;
}

}  // namespace

double two_to(int exponent) { return std::ldexp(1.0, exponent); }

Value polynomial(Value x, const Numbers& coefficients) { return horner(x, coefficients.of(x), 1); }

Value shallow_polynomial(Value x, const Numbers& coefficients) {
  const Value square = x * x;
  const Value even = horner(square, coefficients.of(x), 2);
  return fma(horner(square, coefficients.of(x).subspan(1), 2), x, even);
}

Rounded round_product(Value x, double factor, int offset) {
  const double shifter = 1.5 * two_to(fraction_bits(x)) + offset;
  const Value shifted = factor == 1 ? x + shifter : fma(x, factor, shifter);
  return {shifted - shifter, bits_of(shifted)};
}

Value power_of_two(Value bits) { return float_of(bits << (width(bits) == 32 ? 23 : 52)); }

Decomposed decompose_normal(Value x) {
  const int fraction = fraction_bits(x);
  const Bits lowest = is_single(x) ? 0x3f3504f3 : to_bits(std::numbers::sqrt2 / 2);
  const auto significand = [&](Value bits) {
    return float_of((bits & ((Bits{1} << fraction) - 1)) + lowest);
  };
  if (is_single(x)) {
    const Value bits = bits_of(x) - lowest;
    return {significand(bits), convert(x.type(), bit_cast(ScalarType::I32, bits) >> fraction)};
  }
  // AVX2 can neither shift nor convert a signed 64-bit integer, so the exponent goes in a float's low bits.
  const Value bits = bits_of(x) + (to_bits(1.0) - lowest);
  const double shifter = two_to(fraction);
  return {significand(bits), float_of((bits >> fraction) | to_bits(shifter)) - (shifter + exponent_bias(x))};
}

Decomposed decompose(Value x) {
  const Value is_denormal = x < smallest_normal(x);
  const auto [significand, exponent] = decompose_normal(select(is_denormal, x * two_to(fraction_bits(x)), x));
  return {significand, exponent - select(is_denormal, x.like(fraction_bits(x)), 0)};
}

Sum exact_sum(Value a, Value b) {
  const Value head = a + b;
  return {head, b - (head - a)};
}

Sum exact_product(Value a, Value b) {
  const Value head = a * b;
  return {head, fma(a, b, -head)};
}

}  // namespace skel::math
