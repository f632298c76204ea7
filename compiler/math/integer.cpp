#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

Bits lowest_bits(ScalarType type) { return is_signed(type) ? Bits{1} << (8 * size_of(type) - 1) : 0; }
Bits highest_bits(ScalarType type) { return (~Bits{0} >> (64 - 8 * size_of(type))) ^ lowest_bits(type); }

/// `b`, or 1 where dividing by it would trap. For the lowest value and -1, that gives the right results.
Value safe_divisor(Value a, Value b) {
  Value traps = equal(b, 0);
  if (is_signed(a.type())) {
    const Value is_lowest = equal(a, a.builder().bits(a.type(), lowest_bits(a.type())));
    traps = traps | (is_lowest & equal(b, -1));
  }
  return select(traps, 1, b);
}

/// No vector unit divides integers, but `float` holds narrow ones with bits to spare.
bool divides_as_float(Value divisor) { return width(divisor) <= 16 && !divisor.constant(); }

/// Unspecified for a zero divisor. The added half keeps the result right even if the division is inexact.
Value float_quotient(Value a, Value b) {
  const auto as_float = [](Value x) { return convert(ScalarType::F32, convert(ScalarType::I32, x)); };
  const Value dividend = as_float(a);
  const Value half = is_signed(a.type()) ? copy_sign(dividend.like(0.5), dividend) : dividend.like(0.5);
  return convert(a.type(), convert(ScalarType::I32, (dividend + half) / as_float(b)));
}

Value saturate(ScalarType type, Value x) {
  ir::Builder& builder = x.builder();
  const int value_bits = 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const double end = two_to(value_bits);
  const Value floored = is_signed(type) ? select(equal(x, x), at_least(x, -end), 0) : select(x > 0, x, 0);
  if (value_bits > fraction_bits(x))
    return select(x >= end, builder.bits(type, highest_bits(type)), convert(type, floored));
  const Value clamped = at_most(floored, end - 1);
  return convert(type, size_of(type) < 4 ? convert(ScalarType::I32, clamped) : clamped);
}

}  // namespace

Value integer_divide(Value a, Value b) {
  const Value quotient = divides_as_float(b) ? float_quotient(a, b) : a / safe_divisor(a, b);
  return select(equal(b, 0), 0, quotient);
}

Value integer_remainder(Value a, Value b) {
  const Value remainder = divides_as_float(b) ? a - float_quotient(a, b) * b : a % safe_divisor(a, b);
  return select(equal(b, 0), a, remainder);
}

Value repeated_product(Value x, Bits exponent) {
  if (exponent <= 1) return exponent == 0 ? x.like(1) : x;
  const Value root = repeated_product(x, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * x;
}

Value integer_pow(Value base, Value exponent) {
  const ScalarType type = base.type();
  if (const std::optional<Bits> known = exponent.constant(); known && *known <= highest_bits(type))
    return repeated_product(base, *known);

  // Of a negative exponent, only the parity can matter.
  const Value is_negative = exponent < 0;
  const ir::Variable remaining(select(is_negative, exponent & 1, exponent));
  const ir::Variable square(base);
  const ir::Variable product(base.like(1));
  base.builder().loop([&] { return not_equal(remaining.get(), 0); },
                      [&] {
                        const Value bits = remaining.get();
                        const Value factor = square.get();
                        product.set(product.get() * select(equal(bits & 1, 0), 1, factor));
                        square.set(factor * factor);
                        remaining.set(bits >> 1);
                      });
  if (is_unsigned(type)) return product.get();
  const Value vanishes = is_negative & not_equal(abs(base), 1);
  return select(vanishes, 0, product.get());
}

Value shift_left(Value x, Value count) {
  const Value is_in_range = bits_of(count) < width(x);
  return select(is_in_range, x << count, 0);
}

Value shift_right(Value x, Value count) {
  if (is_signed(x.type())) return x >> bit_cast(x.type(), min(bits_of(count), width(x) - 1));
  const Value is_in_range = count < width(x);
  return select(is_in_range, x >> count, 0);
}

Value cast(ScalarType type, Value x) {
  if (type == x.type()) return x;
  if (type == ScalarType::Bool) return not_equal(x, 0);
  return is_float(x.type()) && is_integer(type) ? saturate(type, x) : convert(type, x);
}

}  // namespace skel::math
