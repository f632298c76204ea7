#include "compiler/math/functions.hpp"

// A result is rounded twice, to `float` and then to 16 bits. That is harmless for + - * / and `sqrt`
// (Figueroa, "When is Double Rounding Innocuous?", 1995). Conversions and `fma` first round to odd, which
// keeps the knowledge that a value near a midpoint was not on it (Boldo and Melquiond, "Emulation of FMA and
// Correctly Rounded Sums", 2008).
namespace skel::math {
namespace {

using enum ScalarType;

/// Of the two floats around a true value, the one whose last bit is 1. `shortfall` has the sign of the true
/// value less `nearest`.
Value round_to_odd(Value nearest, Value shortfall) {
  const Value is_above = shortfall > 0;
  const Value bits = bits_of(nearest);
  const Value truncated = select(is_above ^ sign_bit(nearest), bits, bits - 1);
  return float_of(select(is_above | (shortfall < 0), truncated | 1, bits));
}

Value integer_to_odd(Value x) {
  constexpr int digits = 24;
  const Value size = is_signed(x.type()) ? bits_of(abs(x)) : x;
  const Value room = size.like(width(x) - digits);
  const Value dropped = (1 << (room - min(unary(Opcode::LeadingZeros, size), room))) - 1;
  const Value magnitude = convert(F32, (size | ((size & dropped) + dropped)) & ~dropped);
  return is_signed(x.type()) ? select(x < 0, -magnitude, magnitude) : magnitude;
}

/// A `float` that rounds to `type` as `x` does.
Value intermediate(ScalarType type, Value x) {
  if (x.type() == F64) {
    const Value nearest = convert(F32, x);
    return round_to_odd(nearest, x - convert(F64, nearest));
  }
  // An integer that `float` does not hold is far beyond the largest `half`.
  return type == BF16 && is_integer(x.type()) && width(x) > 16 ? integer_to_odd(x) : cast(F32, x);
}

}  // namespace

Value widen(Value x) {
  if (!is_narrow_float(x.type())) return x;
  const bool is_half = x.type() == F16;
  if (const std::optional<Bits> known = x.constant())
    return x.builder().bits(F32, detail::float_format.from_float(*known, format_of(x.type())));
  const Value bits = bit_cast(U16, x);
  return is_half ? x.builder().emit(Opcode::FromHalf, F32, {bits}) : float_of(convert(U32, bits) << 16);
}

Value narrow(ScalarType type, Value x) {
  const Opcode opcode = type == F16 ? Opcode::ToHalf : Opcode::ToBFloat;
  return bit_cast(type, x.builder().emit(opcode, U16, {intermediate(type, x)}));
}

Value narrow_fma(ScalarType type, Value a, Value b, Value c) {
  // The product has 22 bits at most, so taking the sum from the larger term is exact.
  const Value sum = fma(a, b, c);
  const Value error = select(abs(a * b) < abs(c), fma(a, b, c - sum), fma(a, b, -sum) + c);
  return narrow(type, round_to_odd(sum, error));
}

}  // namespace skel::math
