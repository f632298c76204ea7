#pragma once

#include <bit>
#include <cstdint>

// Conversions to floating point, with integer arithmetic alone. The processor's would obey the caller's
// rounding mode and raise the caller's flags, and switching environments costs as much as recording a
// statement.
namespace skel::detail {

/// A binary format laid out as IEEE 754's are. Its conversions round to nearest, with ties to even.
struct FloatFormat {
  int fraction_bits;
  int sign_bit;

  constexpr int max_exponent() const { return (1 << (sign_bit - fraction_bits - 1)) - 1; }
  constexpr int min_exponent() const { return 1 - max_exponent(); }
  constexpr std::uint64_t infinity() const {
    return static_cast<std::uint64_t>(2 * max_exponent() + 1) << fraction_bits;
  }
  constexpr std::uint64_t quiet_nan() const { return infinity() | std::uint64_t{1} << (fraction_bits - 1); }

  /// `significand * 2^exponent`.
  constexpr std::uint64_t nearest(std::uint64_t significand, int exponent) const {
    if (significand == 0) return 0;
    const int leading = exponent + static_cast<int>(std::bit_width(significand)) - 1;
    if (leading > max_exponent()) return infinity();
    const int scale = leading < min_exponent() ? min_exponent() : leading;
    const int dropped = scale - fraction_bits - exponent;
    if (dropped >= 64) return 0;

    std::uint64_t kept = dropped > 0 ? significand >> dropped : significand << -dropped;
    if (dropped > 0) {
      const std::uint64_t rest = significand - (kept << dropped);
      const std::uint64_t midpoint = std::uint64_t{1} << (dropped - 1);
      kept += rest + kept % 2 > midpoint ? 1 : 0;
    }
    // The leading one of `kept`, and any carry from rounding, add to the exponent field.
    return (static_cast<std::uint64_t>(scale - min_exponent()) << fraction_bits) + kept;
  }

  /// `value` is modulo 2^64.
  constexpr std::uint64_t from_integer(std::uint64_t value, bool is_signed) const {
    const std::uint64_t sign = is_signed ? value >> 63 : 0;
    return sign << sign_bit | nearest(sign != 0 ? 0 - value : value, 0);
  }

  constexpr std::uint64_t from_float(std::uint64_t bits, FloatFormat source) const {
    const std::uint64_t sign = bits >> source.sign_bit << sign_bit;
    const std::uint64_t magnitude = bits & ((std::uint64_t{1} << source.sign_bit) - 1);
    if (magnitude >= source.infinity())
      return sign | (magnitude == source.infinity() ? infinity() : quiet_nan());
    const auto field = static_cast<int>(magnitude >> source.fraction_bits);
    const int steps = field == 0 ? 0 : field - 1;
    return sign | nearest(magnitude - (static_cast<std::uint64_t>(steps) << source.fraction_bits),
                          source.min_exponent() + steps - source.fraction_bits);
  }
};

inline constexpr FloatFormat float_format{23, 31};
inline constexpr FloatFormat double_format{52, 63};

}  // namespace skel::detail
