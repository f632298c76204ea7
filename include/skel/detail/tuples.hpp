#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <utility>

#include "skel/val.hpp"

// Users' functions take and give one value or a tuple. These treat both alike.
namespace skel::detail {

template <class X>
concept IsTuple = requires { std::tuple_size<X>::value; };

template <class X>
concept ValueOrTuple = Value<X> || IsTuple<X>;

template <class X>
inline constexpr std::size_t part_count = 1;
template <IsTuple X>
inline constexpr std::size_t part_count<X> = std::tuple_size_v<X>;

/// Calls `use` with the parts of `x`.
template <class X, class Use>
auto spread(const X& x, const Use& use) {
  if constexpr (IsTuple<X>)
    return std::apply(use, x);
  else
    return use(x);
}

template <bool is_tuple, class... Parts>
auto regroup(const Parts&... parts) {
  if constexpr (is_tuple)
    return std::tuple<Parts...>(parts...);
  else
    return (parts, ...);
}

/// Stands for the result of a function that has had its compile error, so that no more follow.
struct Rejected {};

/// The nodes of a tuple of values with these element types.
template <class... T, class X>
auto values_of(const char* operation, const X& values) {
  using Nodes = std::array<Handle, sizeof...(T)>;
  constexpr bool sizes_match = part_count<X> == sizeof...(T);
  if constexpr (std::same_as<X, Rejected>) {
    return Nodes();
  } else if constexpr (!sizes_match) {
    static_assert(sizes_match,
                  "skel: give a std::tuple with one element for each part of the state, or for each array.");
    return Nodes();
  } else {
    return spread(values, [&](const auto&... parts) { return Nodes{value_of<T>(operation, parts)...}; });
  }
}

}  // namespace skel::detail
