#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <limits>
#include <optional>
#include <utility>

#include "compiler/graph/node.hpp"

// The language's rules for single values, in plain C++. They share nothing with the expansions that the
// other devices run, so that each checks the other.
namespace skel::reference {

template <class T>
bool is_nan(T value) {
  return std::floating_point<T> && std::isnan(value);
}

/// Less-than, with -0 before +0. Neither is NaN.
template <class T>
bool precedes(T a, T b) {
  if constexpr (std::floating_point<T>)
    if (a == b) return std::signbit(a) && !std::signbit(b);
  return a < b;
}

/// Whether `candidate` displaces `best` as the least value, or as the greatest. NaN wins, and ties lose.
template <class T>
bool displaces(T candidate, T best, bool as_least) {
  if (is_nan(best) || is_nan(candidate)) return !is_nan(best);
  return as_least ? precedes(candidate, best) : precedes(best, candidate);
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    // If the greatest value is inexact it rounds up, to the first that does not fit.
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
  }
  return static_cast<To>(value);
}

/// The same value modulo 2^64, in which arithmetic wraps.
template <std::integral T>
std::uint64_t widened(T value) {
  return static_cast<std::uint64_t>(value);
}

/// An integer of any type, such that a negative one is beyond every extent.
inline std::uint64_t as_index(Bits bits, ScalarType type) {
  return with_type(type, [&]<class T>(T) { return convert<std::uint64_t>(from_bits<T>(bits)); });
}

template <std::integral T>
std::uint64_t integer_pow(T base, T exponent) {
  if (std::cmp_less(exponent, 0) && base != 1 && std::cmp_not_equal(base, -1)) return 0;
  std::uint64_t result = 1;
  std::uint64_t square = widened(base);
  for (Bits rest = to_bits(exponent); rest != 0; rest >>= 1, square *= square)
    if ((rest & 1) != 0) result *= square;
  return result;
}

inline Bits philox(Bits counter_low, Bits counter_high, Bits key) {
  constexpr Bits word = 0xFFFFFFFF;
  for (Bits round = 0; round < 10; ++round) {
    const Bits first = (counter_low & word) * 0xD2511F53;
    const Bits second = (counter_high & word) * 0xCD9E8D57;
    counter_low = second << 32 | (((second ^ counter_low) >> 32 ^ (key + round * 0x9E3779B9)) & word);
    counter_high = first << 32 | (((first ^ counter_high) >> 32 ^ ((key >> 32) + round * 0xBB67AE85)) & word);
  }
  return counter_low;
}

template <std::integral T>
std::optional<Bits> compute_for_type(Op op, T a, T b, T c) {
  const auto wrap = [](auto value) { return to_bits(static_cast<T>(value)); };
  const bool is_negative = std::cmp_less(a, 0);
  const bool shifts_all_out = widened(b) >= 8 * sizeof(T);
  switch (op) {
    case Op::Add: return wrap(widened(a) + widened(b));
    case Op::Sub: return wrap(widened(a) - widened(b));
    case Op::Mul: return wrap(widened(a) * widened(b));
    case Op::Div: return b == 0 ? 0 : std::cmp_equal(b, -1) ? wrap(-widened(a)) : wrap(a / b);
    case Op::Mod: return b == 0 ? wrap(a) : std::cmp_equal(b, -1) ? 0 : wrap(a % b);
    case Op::Neg: return wrap(-widened(a));
    case Op::And: return wrap(a & b);
    case Op::Or: return wrap(a | b);
    case Op::Xor: return wrap(a ^ b);
    case Op::Not: return wrap(~a);
    case Op::ShiftLeft: return shifts_all_out ? 0 : wrap(widened(a) << b);
    case Op::ShiftRight: return shifts_all_out ? wrap(is_negative ? -1 : 0) : wrap(a >> b);
    case Op::Abs: return wrap(is_negative ? -widened(a) : widened(a));
    case Op::Sign: return wrap(is_negative ? -1 : a != 0);
    case Op::Popcount: return wrap(std::popcount(to_bits(a)));
    case Op::Pow: return wrap(integer_pow(a, b));
    case Op::Philox: return philox(to_bits(a), to_bits(b), to_bits(c));
    default: return std::nullopt;
  }
}

inline std::optional<Bits> compute_for_type(Op op, bool a, bool b, bool) {
  switch (op) {
    case Op::And: return a && b;
    case Op::Or: return a || b;
    case Op::Xor: return a != b;
    case Op::Not: return !a;
    default: return std::nullopt;
  }
}

template <std::floating_point T>
std::optional<Bits> compute_for_type(Op op, T a, T b, T c) {
  switch (op) {
    case Op::Add: return to_bits(a + b);
    case Op::Sub: return to_bits(a - b);
    case Op::Mul: return to_bits(a * b);
    case Op::Div: return to_bits(a / b);
    case Op::Mod: return to_bits(std::fmod(a, b));
    case Op::Neg: return to_bits(-a);
    case Op::Abs: return to_bits(std::abs(a));
    case Op::Sign: return to_bits(std::isnan(a) ? a : static_cast<T>((a > 0) - (a < 0)));
    case Op::Fma: return to_bits(std::fma(a, b, c));
    case Op::Floor: return to_bits(std::floor(a));
    case Op::Ceil: return to_bits(std::ceil(a));
    case Op::Round: return to_bits(std::nearbyint(a));
    case Op::Trunc: return to_bits(std::trunc(a));
    case Op::CopySign: return to_bits(std::copysign(a, b));
    case Op::IsNan: return std::isnan(a);
    case Op::IsInf: return std::isinf(a);
    case Op::IsFinite: return std::isfinite(a);
    case Op::Sqrt: return to_bits(std::sqrt(a));
    default: return std::nullopt;
  }
}

/// Any operation whose result IEEE 754 or the language fixes exactly, but for `Select` and the casts.
/// Gives nothing for the others. Unused operands may be anything.
template <class T>
std::optional<Bits> compute_exact(Op op, T a, T b, T c) {
  switch (op) {
    case Op::Equal: return a == b;
    case Op::NotEqual: return a != b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Greater: return a > b;
    case Op::GreaterEqual: return a >= b;
    case Op::Minimum:
    case Op::Maximum: return to_bits(displaces(b, a, op == Op::Minimum) ? b : a);
    default: return compute_for_type(op, a, b, c);
  }
}

/// `reducer` is `Sum`, `Prod`, `Min` or `Max`.
template <class T>
T combine(graph::Reducer reducer, T a, T b) {
  using graph::Reducer;
  if (reducer == Reducer::Min || reducer == Reducer::Max)
    return displaces(b, a, reducer == Reducer::Min) ? b : a;
  if constexpr (std::floating_point<T>)
    return reducer == Reducer::Prod ? a * b : a + b;
  else
    return static_cast<T>(reducer == Reducer::Prod ? widened(a) * widened(b) : widened(a) + widened(b));
}

}  // namespace skel::reference
