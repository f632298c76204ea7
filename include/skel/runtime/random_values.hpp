#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "skel/detail/scalar_type.hpp"

namespace skel {

namespace detail {
void fill_uniform(ScalarType type, std::span<std::byte> values, Bits low, Bits high,
                  std::optional<std::uint64_t> seed);
}

/// Uniform values in [low, high), on the host. Without a seed, each call gives others.
template <detail::BuiltIn T>
  requires(!std::same_as<T, bool>)
std::vector<T> random_values(std::size_t count, T low, std::type_identity_t<T> high,
                             std::optional<std::uint64_t> seed = {}) {
  std::vector<T> values(count);
  detail::fill_uniform(detail::scalar_type_of<T>, std::as_writable_bytes(std::span(values)),
                       detail::to_bits(low), detail::to_bits(high), seed);
  return values;
}

}  // namespace skel
