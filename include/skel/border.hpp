#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include "skel/array.hpp"

namespace skel {

/// What lies beyond the ends of an axis that holds `a b c`.
namespace border {

enum class Rule : std::uint8_t { Clamp, Wrap, Mirror };

inline constexpr Rule clamp = Rule::Clamp;    ///< `a a | a b c | c c`
inline constexpr Rule wrap = Rule::Wrap;      ///< `b c | a b c | a b`
inline constexpr Rule mirror = Rule::Mirror;  ///< `c b | a b c | b a`

template <class S>
struct Constant {
  S value;
};

/// `v v | a b c | v v`. The value takes the array's element type.
template <detail::HostScalar S>
constexpr Constant<S> constant(S value) {
  return {value};
}

}  // namespace border

/// How far `pad` widens one axis: an integer for both sides, or `{before, after}`.
struct PadWidth {
  constexpr PadWidth() = default;
  template <detail::ExtentLike Integer>
  constexpr PadWidth(Integer both) : before(both), after(both) {}
  constexpr PadWidth(Extent leading, Extent trailing) : before(leading), after(trailing) {}

  Extent before;
  Extent after;
};

namespace detail {

namespace untyped {

Handle shift(const Argument& x, std::span<const Extent> offsets, border::Rule rule);
Handle shift(const Argument& x, std::span<const Extent> offsets, const Argument& fill);
Handle pad(const Argument& x, std::span<const PadWidth> widths, border::Rule rule);
Handle pad(const Argument& x, std::span<const PadWidth> widths, const Argument& fill);

}  // namespace untyped

template <class B>
concept Border = std::same_as<B, border::Rule> || std::same_as<B, border::Constant<decltype(B::value)>>;

template <class X, Border B>
auto untyped_border([[maybe_unused]] const char* operation, [[maybe_unused]] const X& x, const B& beyond) {
  if constexpr (std::same_as<B, border::Rule>)
    return beyond;
  else
    return as_argument<ElementOf<X>>(operation, beyond.value, x.device());
}

}  // namespace detail

/// `x[i - offset]`, with one offset an axis. The shape is kept.
template <ArrayLike X, detail::Border B>
auto shift(const X& x, const detail::Integers& offsets, const B& beyond) {
  return detail::wrap<detail::ElementOf<X>>(
      detail::untyped::shift(x, offsets, detail::untyped_border("shift", x, beyond)));
}

/// Widens `x`, with one width an axis.
template <ArrayLike X, detail::Border B>
auto pad(const X& x, const detail::List<PadWidth>& widths, const B& beyond) {
  return detail::wrap<detail::ElementOf<X>>(
      detail::untyped::pad(x, widths, detail::untyped_border("pad", x, beyond)));
}

}  // namespace skel
