#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "skel/detail/scalar_type.hpp"
#include "skel/extent.hpp"

// Host numbers as operands: which types count, and how one takes an array's element type.
namespace skel::detail {

template <class S>
concept PlainEnum = std::is_enum_v<S> && std::is_convertible_v<S, int>;

template <class S>
concept UnqualifiedScalar =
    Element<S> || std::same_as<S, long double> || std::same_as<S, Extent> || PlainEnum<S>;

template <class S>
concept HostScalar = UnqualifiedScalar<std::remove_cvref_t<S>>;

template <Element S>
constexpr S as_element(S value) {
  return value;
}
constexpr double as_element(long double value) { return static_cast<double>(value); }
constexpr std::int64_t as_element(Extent value) { return value; }
template <PlainEnum S>
constexpr auto as_element(S value) {
  return +value;
}

/// The element type that a host scalar has when no array gives it one.
template <class S>
using OwnType = decltype(as_element(std::declval<std::remove_cvref_t<S>>()));

/// A real host number that keeps its own value, in a built-in type.
struct Number {
  template <HostScalar S>
  Number(S value) : type(scalar_type_of<decltype(+as_element(value))>), bits(to_bits(+as_element(value))) {}

  ScalarType type;
  Bits bits;
};

/// Where an integer lies, relative to the values of an integer type.
enum class Side : std::int8_t { Below, Within, Above };

template <std::integral T, std::integral S>
constexpr Side side_of(S value) {
  if constexpr (std::is_signed_v<S>)
    if (value < 0)
      return std::int64_t{value} < std::int64_t{std::numeric_limits<T>::min()} ? Side::Below : Side::Within;
  constexpr auto highest = static_cast<std::uint64_t>(std::numeric_limits<T>::max());
  return static_cast<std::uint64_t>(value) > highest ? Side::Above : Side::Within;
}

template <std::integral T, std::integral S>
inline constexpr bool always_fits = side_of<T>(std::numeric_limits<S>::min()) == Side::Within &&
                                    side_of<T>(std::numeric_limits<S>::max()) == Side::Within;

/// As `side_of`, without fixing the value of a symbolic extent.
Side side_of(Extent value, ScalarType type);

[[noreturn]] void throw_out_of_range(const char* operation, ScalarType from, Bits value, ScalarType to);

/// From any real type to any float. Rounds to nearest, whatever the caller's floating-point environment.
Bits round_to_float(ScalarType from, Bits value, ScalarType to);

/// The bits of `value` as a `T`. Throws `Error` for an integer that `T` cannot hold.
template <Element T, RealElement S>
Bits scalar_bits(const char* operation, S value) {
  if constexpr (std::same_as<T, S>) {
    return to_bits(value);
  } else if constexpr (Complex<T>) {
    return scalar_bits<PartOf<T>>(operation, value);
  } else if constexpr (RealFloat<T>) {
    if constexpr (std::integral<S>)
      if (side_of<std::int16_t>(value) == Side::Within) return to_bits(static_cast<T>(value));
    return round_to_float(scalar_type_of<S>, to_bits(value), scalar_type_of<T>);
  } else {
    if constexpr (std::integral<S>)
      if (side_of<T>(value) != Side::Within)
        throw_out_of_range(operation, scalar_type_of<S>, to_bits(value), scalar_type_of<T>);
    return to_bits(static_cast<T>(value));
  }
}

}  // namespace skel::detail
