#pragma once

#include <array>
#include <concepts>
#include <span>

#include "skel/border.hpp"
#include "skel/val.hpp"

// Reads one element of a captured array, inside a skeleton's function. There is one index for each axis: a
// `Val` of any integer type, or a host integer.
namespace skel {

namespace detail {

/// `node`, or without one, `constant`.
struct ElementIndex {
  template <Value I>
  ElementIndex(const char* operation, const I& index) {
    check_index<I>();
    if constexpr (Varying<I>)
      node = value_of<ElementOf<I>>(operation, index);
    else if constexpr (std::same_as<I, Extent>)
      constant = index;
    else if constexpr (std::integral<OwnType<I>>)
      constant = as_element(index);
  }

  Handle node;
  Extent constant;
};

template <class... I>
std::array<ElementIndex, sizeof...(I)> element_indices([[maybe_unused]] const char* operation,
                                                       const I&... indices) {
  return {ElementIndex(operation, indices)...};
}

namespace untyped {

Handle at(const Argument& x, std::span<const ElementIndex> indices);
Handle at(const Argument& x, border::Rule rule, std::span<const ElementIndex> indices);
Handle at_or(const char* operation, const Argument& x, const Handle& fallback,
             std::span<const ElementIndex> indices);

}  // namespace untyped

template <class X, class Fallback, class... I>
auto element_or(const char* operation, const X& x, const Fallback& fallback, const I&... indices) {
  using T = ElementOf<X>;
  return traced<T>(operation, untyped::at_or(operation, x, value_of<T>(operation, fallback),
                                             element_indices(operation, indices...)));
}

}  // namespace detail

/// A `Val` that is out of range is a bad index. A host integer is checked at once, and counts from the end if
/// it is negative.
template <ArrayLike X, detail::Value... I>
auto at(const X& x, const I&... indices) {
  return detail::traced<detail::ElementOf<X>>(
      "at", detail::untyped::at(x, detail::element_indices("at", indices...)));
}

/// Any index is allowed, and the border says what lies beyond the array.
template <ArrayLike X, detail::Border B, detail::Value... I>
auto at(const X& x, const B& beyond, const I&... indices) {
  if constexpr (std::same_as<B, border::Rule>)
    return detail::traced<detail::ElementOf<X>>(
        "at", detail::untyped::at(x, beyond, detail::element_indices("at", indices...)));
  else
    return detail::element_or("at", x, beyond.value, indices...);
}

/// `fallback` where an index is out of range.
template <ArrayLike X, detail::Value Fallback, detail::Value... I>
auto at_or(const X& x, const Fallback& fallback, const I&... indices) {
  return detail::element_or("at_or", x, fallback, indices...);
}

}  // namespace skel
