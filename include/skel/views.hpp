#pragma once

#include <complex>
#include <initializer_list>
#include <span>
#include <vector>

#include "skel/array.hpp"
#include "skel/detail/ranges.hpp"
#include "skel/operators.hpp"

// Views copy nothing: each fuses into its reader. A negative axis counts from the end.
namespace skel {

namespace detail::untyped {

Handle reshape(const Argument& x, const Shape& shape);
Handle transpose(const Argument& x);
Handle transpose(const Argument& x, std::span<const Extent> axes);
Handle swapaxes(const Argument& x, Extent one, Extent other);
Handle moveaxis(const Argument& x, Extent source, Extent destination);
Handle squeeze(const Argument& x);
Handle squeeze(const Argument& x, std::span<const Extent> axes);
Handle expand_dims(const Argument& x, Extent axis);
Handle reverse(const Argument& x);
Handle reverse(const Argument& x, std::span<const Extent> axes);
Handle broadcast_to(const Argument& x, const Shape& shape);
/// Slices one axis.
Handle slice_along(const char* operation, const Argument& x, Extent axis, const SliceIndex& index);
Handle concat(const std::vector<Handle>& parts, Extent axis);
Handle stack(const std::vector<Handle>& parts, Extent axis);

}  // namespace detail::untyped

/// `x(indices...)`.
template <ArrayLike X, class... Indices>
auto slice(const X& x, const Indices&... indices) {
  return x(indices...);
}
/// For a number of indices that is known only at run time.
template <ArrayLike X>
auto slice(const X& x, const std::vector<SliceIndex>& indices) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::slice(x, indices));
}

/// The same elements in row-major order. One extent may be -1, which takes what remains.
template <ArrayLike X>
auto reshape(const X& x, const Shape& shape) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::reshape(x, shape));
}

template <ArrayLike X>
auto flatten(const X& x) {
  return skel::reshape(x, {x.size()});
}

/// Reverses the order of the axes.
template <ArrayLike X>
auto transpose(const X& x) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::transpose(x));
}
/// Axis k of the result is axis `axes[k]` of `x`.
template <ArrayLike X>
auto transpose(const X& x, const detail::Integers& axes) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::transpose(x, axes));
}

template <ArrayLike X>
auto swapaxes(const X& x, Extent one, Extent other) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::swapaxes(x, one, other));
}

/// The other axes keep their order.
template <ArrayLike X>
auto moveaxis(const X& x, Extent source, Extent destination) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::moveaxis(x, source, destination));
}

/// Drops every axis of extent 1.
template <ArrayLike X>
auto squeeze(const X& x) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::squeeze(x));
}
/// Drops one axis or several, which must have extent 1.
template <ArrayLike X>
auto squeeze(const X& x, const detail::Integers& axes) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::squeeze(x, axes));
}

/// Inserts an axis of extent 1, which is `axis` of the result.
template <ArrayLike X>
auto expand_dims(const X& x, Extent axis) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::expand_dims(x, axis));
}

/// Flips every axis.
template <ArrayLike X>
auto reverse(const X& x) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::reverse(x));
}
/// Flips one axis, or several.
template <ArrayLike X>
auto reverse(const X& x, const detail::Integers& axes) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::reverse(x, axes));
}
// Braces could also make a second array, for `std::reverse`. An initializer list is the better match.
template <ArrayLike X>
auto reverse(const X& x, std::initializer_list<Extent> axes) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::reverse(x, axes));
}

template <ArrayLike X>
auto broadcast_to(const X& x, const Shape& shape) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::broadcast_to(x, shape));
}

/// Each element's successor along `axis`, less that element.
template <ArrayLike X>
auto diff(const X& x, Extent axis = -1) {
  using T = detail::ElementOf<X>;
  const detail::Argument whole = x;
  return Array<T>(detail::wrap<T>(detail::untyped::slice_along("diff", whole, axis, range(1, last))) -
                  detail::wrap<T>(detail::untyped::slice_along("diff", whole, axis, range(0, -1))));
}

/// Joins arrays along an existing axis.
template <detail::RangeOfArrays R>
auto concat(R&& parts, Extent axis = 0) {
  return detail::wrap<detail::ElementOf<detail::RangeValue<R>>>(
      detail::untyped::concat(detail::handles_of(parts), axis));
}

/// Joins arrays of one shape along a new axis.
template <detail::RangeOfArrays R>
auto stack(R&& parts, Extent axis = 0) {
  return detail::wrap<detail::ElementOf<detail::RangeValue<R>>>(
      detail::untyped::stack(detail::handles_of(parts), axis));
}

// No template can deduce the element type from `{a, b + 1}`, so each type has an overload.
// clang-format off
#define SKEL_DETAIL_FOR_EACH_ELEMENT(X)                                                \
  X(bool) X(char) X(signed char) X(short) X(int) X(long) X(long long) X(unsigned char) \
  X(unsigned short) X(unsigned) X(unsigned long) X(unsigned long long) X(float) X(double) \
  X(half) X(bfloat16) X(std::complex<float>) X(std::complex<double>)
// clang-format on
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define SKEL_DECLARE_JOINS(T)                                              \
  Array<T> concat(std::initializer_list<Array<T>> parts, Extent axis = 0); \
  Array<T> stack(std::initializer_list<Array<T>> parts, Extent axis = 0);
// NOLINTEND(bugprone-macro-parentheses)
SKEL_DETAIL_FOR_EACH_ELEMENT(SKEL_DECLARE_JOINS)
#undef SKEL_DECLARE_JOINS

namespace detail {

/// Matches braced parts of any types, less well than the overloads above, to say what is wrong with them.
struct MixedPart {
  template <ArrayLike X>
  MixedPart(const X& /*part*/) {}
};

template <class T>
auto reject_mixed_parts() {
  static_assert(never<T>, "skel: these arrays have different element types; convert one with cast<T>(x).");
  return Array<T>();
}

}  // namespace detail

template <class T = float>
auto concat(std::initializer_list<detail::MixedPart> /*parts*/, Extent /*axis*/ = 0) {
  return detail::reject_mixed_parts<T>();
}
template <class T = float>
auto stack(std::initializer_list<detail::MixedPart> /*parts*/, Extent /*axis*/ = 0) {
  return detail::reject_mixed_parts<T>();
}

}  // namespace skel
