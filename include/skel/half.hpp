#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "skel/detail/float_format.hpp"

// Floats of 16 bits. On the host they only store: a number converts to one, rounding to nearest, and one
// converts exactly to `float`, so `a + b` is a `float`.
namespace skel {

namespace detail {

template <int fraction_bits>
class SixteenBits {
 public:
  static constexpr FloatFormat format{fraction_bits, 15};

  SixteenBits() = default;
  template <class S>
    requires std::is_arithmetic_v<S>
  constexpr SixteenBits(S value) : bits_(static_cast<std::uint16_t>(encode(value))) {}
  template <int other>
  explicit constexpr SixteenBits(SixteenBits<other> value) : SixteenBits(static_cast<float>(value)) {}

  constexpr operator float() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(float_format.from_float(bits_, format)));
  }

  constexpr SixteenBits& operator+=(float other) { return *this = *this + other; }
  constexpr SixteenBits& operator-=(float other) { return *this = *this - other; }
  constexpr SixteenBits& operator*=(float other) { return *this = *this * other; }
  constexpr SixteenBits& operator/=(float other) { return *this = *this / other; }

 private:
  template <class S>
  static constexpr std::uint64_t encode(S value) {
    if constexpr (std::integral<S>)
      return format.from_integer(static_cast<std::uint64_t>(+value), std::is_signed_v<S>);
    else if constexpr (std::same_as<S, float>)
      return format.from_float(std::bit_cast<std::uint32_t>(value), float_format);
    else
      return format.from_float(std::bit_cast<std::uint64_t>(static_cast<double>(value)), double_format);
  }

  std::uint16_t bits_;
};

/// What does not depend on the format is as for `float`.
template <class T>
struct SixteenBitLimits : std::numeric_limits<float> {
  static constexpr int digits = T::format.fraction_bits + 1;
  static constexpr int digits10 = (digits - 1) * 301 / 1000;
  static constexpr int max_digits10 = 2 + digits * 301 / 1000;
  static constexpr int min_exponent = T::format.min_exponent() + 1;
  static constexpr int max_exponent = T::format.max_exponent() + 1;
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;
  static constexpr bool is_iec559 = digits == 11;

  static constexpr T min() noexcept { return with_bits(1U << (digits - 1)); }
  static constexpr T max() noexcept { return with_bits(T::format.infinity() - 1); }
  static constexpr T lowest() noexcept { return -max(); }
  static constexpr T epsilon() noexcept { return 1.0F / (1 << (digits - 1)); }
  static constexpr T round_error() noexcept { return 0.5F; }
  static constexpr T infinity() noexcept { return with_bits(T::format.infinity()); }
  // NOLINTBEGIN(readability-identifier-naming): the standard names them.
  static constexpr T quiet_NaN() noexcept { return with_bits(T::format.quiet_nan()); }
  static constexpr T signaling_NaN() noexcept { return with_bits(T::format.infinity() + 1); }
  // NOLINTEND(readability-identifier-naming)
  static constexpr T denorm_min() noexcept { return with_bits(1); }

 private:
  static constexpr T with_bits(std::uint64_t bits) {
    return std::bit_cast<T>(static_cast<std::uint16_t>(bits));
  }
};

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming): they stand beside `float`.
/// IEEE 754's binary16: 11 significant bits, up to 65,504.
struct half : detail::SixteenBits<10> {
  half() = default;
  using SixteenBits::SixteenBits;
};

/// The upper half of a `float`: 8 significant bits, and the same range.
struct bfloat16 : detail::SixteenBits<7> {
  bfloat16() = default;
  using SixteenBits::SixteenBits;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace skel

template <>
struct std::numeric_limits<skel::half> : skel::detail::SixteenBitLimits<skel::half> {};
template <>
struct std::numeric_limits<skel::bfloat16> : skel::detail::SixteenBitLimits<skel::bfloat16> {};
