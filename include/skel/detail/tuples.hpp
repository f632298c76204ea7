#pragma once

#include <array>
#include <cstddef>
#include <tuple>
#include <utility>

#include "skel/exports.hpp"
#include "skel/val.hpp"

// Users' functions take and give one value or a tuple. These treat both alike.
namespace skel::detail {

template <class X>
concept IsTuple = requires { std::tuple_size<X>::value; };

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

/// Gives the function its own copies, which it may take in any way.
template <class F, class... Arguments>
auto call(F& function, Arguments... arguments) {
  if constexpr (CppFunction<std::decay_t<F>>)
    return call_function(function, arguments...);
  else
    return function(arguments...);
}

/// The nodes of a tuple of values with these element types.
template <class... T, class X>
auto values_of(const char* operation, const X& values) {
  using Nodes = std::array<Handle, sizeof...(T)>;
  constexpr bool sizes_match = part_count<X> == sizeof...(T);
  static_assert(sizes_match,
                "skel: give a std::tuple with one element for each part of the state, or for each array.");
  if constexpr (sizes_match)
    return spread(values, [&](const auto&... parts) { return Nodes{value_of<T>(operation, parts)...}; });
  else
    return Nodes();
}

}  // namespace skel::detail
