#pragma once

#include <concepts>
#include <cstdint>

#include "skel/val.hpp"

// Each random number is a pure function of a seed and a counter, with the same bits on every device and in
// every math mode. In an array the counter is the flat position.
namespace skel {

namespace detail {

enum class RandomLaw : std::uint8_t { Uniform, Normal };

namespace untyped {

Handle random(const char* operation, RandomLaw distribution, ScalarType type, const Shape& shape,
              std::uint64_t seed);
/// The seed and the counter have any integer types.
Handle random_at(RandomLaw distribution, ScalarType type, const Handle& seed, const Handle& counter);
Handle random_integers(ScalarType type, const Shape& shape, Number low, Number high, std::uint64_t seed);

}  // namespace untyped

template <class T>
constexpr auto check_random_float() {
  constexpr bool is_real_float = RealFloat<T>;
  static_assert(is_real_float,
                "skel: uniform and normal give real floats; for integers, use random::integers.");
}

template <class T, class Seed, class Counter>
Val<T> random_value(const char* operation, RandomLaw distribution, const Seed& seed, const Counter& counter) {
  check_index<Seed>();
  check_index<Counter>();
  return traced<T>(operation, untyped::random_at(distribution, scalar_type_of<T>,
                                                 value_of<SharedType<Seed>>(operation, seed),
                                                 value_of<SharedType<Counter>>(operation, counter)));
}

}  // namespace detail

namespace random {

/// In [0, 1).
template <Element T>
auto uniform(const Shape& shape, std::uint64_t seed) {
  detail::check_random_float<T>();
  return detail::wrap<T>(detail::untyped::random("random::uniform", detail::RandomLaw::Uniform,
                                                 detail::scalar_type_of<T>, shape, seed));
}

/// With mean 0 and variance 1, and always finite.
template <Element T>
auto normal(const Shape& shape, std::uint64_t seed) {
  detail::check_random_float<T>();
  return detail::wrap<T>(detail::untyped::random("random::normal", detail::RandomLaw::Normal,
                                                 detail::scalar_type_of<T>, shape, seed));
}

/// In [`low`, `high`). `high` may be one more than `T` holds.
template <Element T, detail::HostScalar Low, detail::HostScalar High>
auto integers(const Shape& shape, Low low, High high, std::uint64_t seed) {
  constexpr bool are_integers =
      std::integral<T> && std::integral<detail::OwnType<Low>> && std::integral<detail::OwnType<High>>;
  static_assert(are_integers,
                "skel: random::integers needs an integer type and bounds; or scale random::uniform.");
  return detail::wrap<T>(detail::untyped::random_integers(detail::scalar_type_of<T>, shape, low, high, seed));
}

/// Inside a skeleton's function: element `counter` of `uniform`. Both arguments are `Val`s or host integers.
template <Element T, detail::Value Seed, detail::Value Counter>
auto uniform_at(const Seed& seed, const Counter& counter) {
  detail::check_random_float<T>();
  return detail::random_value<T>("random::uniform_at", detail::RandomLaw::Uniform, seed, counter);
}

/// Likewise, element `counter` of `normal`.
template <Element T, detail::Value Seed, detail::Value Counter>
auto normal_at(const Seed& seed, const Counter& counter) {
  detail::check_random_float<T>();
  return detail::random_value<T>("random::normal_at", detail::RandomLaw::Normal, seed, counter);
}

}  // namespace random
}  // namespace skel
