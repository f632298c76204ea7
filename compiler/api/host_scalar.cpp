#include "skel/detail/host_scalar.hpp"

#include <algorithm>
#include <bit>

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/detail/argument.hpp"

// Conversions to floating point use integer arithmetic alone. The processor's would obey the caller's
// rounding mode and raise the caller's flags, and switching environments costs as much as recording a
// statement.
namespace skel::detail {
namespace {

struct FloatFormat {
  int fraction_bits;
  int max_exponent;
  int sign_bit;

  int min_exponent() const { return 1 - max_exponent; }
  Bits infinity() const { return Bits(2 * max_exponent + 1) << fraction_bits; }
  Bits quiet_nan() const { return infinity() | Bits{1} << (fraction_bits - 1); }
};

FloatFormat format_of(ScalarType type) {
  return type == ScalarType::F32 ? FloatFormat{23, 127, 31} : FloatFormat{52, 1023, 63};
}

/// The float nearest to `significand * 2^exponent`, with ties to even.
Bits nearest(Bits significand, int exponent, FloatFormat to) {
  if (significand == 0) return 0;
  const int scale = std::max(exponent + static_cast<int>(std::bit_width(significand)) - 1, to.min_exponent());
  if (scale > to.max_exponent) return to.infinity();
  const int dropped = scale - to.fraction_bits - exponent;
  if (dropped >= 64) return 0;

  Bits kept = dropped > 0 ? significand >> dropped : significand << -dropped;
  if (dropped > 0) {
    const Bits rest = significand - (kept << dropped);
    const Bits half = Bits{1} << (dropped - 1);
    if (rest > half || (rest == half && kept % 2 == 1)) ++kept;
  }
  // The leading one of `kept`, and any carry from rounding, add to the exponent field.
  return (static_cast<Bits>(scale - to.min_exponent()) << to.fraction_bits) + kept;
}

Bits convert_magnitude(Bits magnitude, FloatFormat from, FloatFormat to) {
  if (magnitude >= from.infinity()) return magnitude == from.infinity() ? to.infinity() : to.quiet_nan();
  const int steps = std::max(static_cast<int>(magnitude >> from.fraction_bits) - 1, 0);
  const Bits significand = magnitude - (static_cast<Bits>(steps) << from.fraction_bits);
  return nearest(significand, from.min_exponent() + steps - from.fraction_bits, to);
}

/// Extends the sign of a signed integer to 64 bits.
Bits widened(ScalarType type, Bits value) {
  const int unused = 64 - 8 * size_of(type);
  return is_signed(type) ? static_cast<Bits>(static_cast<std::int64_t>(value << unused) >> unused) : value;
}

}  // namespace

Bits round_to_float(ScalarType from, Bits value, ScalarType to) {
  const FloatFormat result = format_of(to);
  if (is_float(from)) {
    const FloatFormat source = format_of(from);
    const Bits sign = value >> source.sign_bit;
    return sign << result.sign_bit | convert_magnitude(value ^ sign << source.sign_bit, source, result);
  }
  const Bits wide = widened(from, value);
  const Bits sign = is_signed(from) ? wide >> 63 : 0;
  return sign << result.sign_bit | nearest(sign != 0 ? 0 - wide : wide, 0, result);
}

Side side_of(Extent value, ScalarType type) {
  if (is_float(type) || type == ScalarType::I64) return Side::Within;
  if (type == ScalarType::U64) return value < 0 ? Side::Below : Side::Within;
  const int value_bits = type == ScalarType::Bool ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const std::int64_t limit = std::int64_t{1} << value_bits;
  if (value < (is_signed(type) ? -limit : 0)) return Side::Below;
  return value < limit ? Side::Within : Side::Above;
}

void throw_out_of_range(const char* operation, ScalarType from, Bits value, ScalarType to) {
  const std::string number = is_signed(from) ? std::to_string(static_cast<std::int64_t>(widened(from, value)))
                                             : std::to_string(value);
  api::fail<Error>(operation,
                   "the scalar {} is outside the element type, {}; cast the array to a type that holds it",
                   number, api::cpp_name(to));
}

Handle untyped::scalar(ScalarType type, Bits value, Device device) {
  return graph::constant(type, value, {}, api::runtime_device(device));
}

Handle untyped::scalar(const char* operation, ScalarType type, Extent value, Device device) {
  if (side_of(value, type) != Side::Within)
    throw_out_of_range(operation, ScalarType::I64, to_bits(value.hint()), type);
  if (value.is_symbolic()) return graph::iota(type, value, {}, api::runtime_device(device));
  return scalar(type,
                with_type(type, [&]<class T>(T /*zero*/) { return scalar_bits<T>(operation, value.hint()); }),
                device);
}

}  // namespace skel::detail
