#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

#include "skel/detail/argument.hpp"
#include "skel/detail/list.hpp"
#include "skel/device.hpp"
#include "skel/error.hpp"
#include "skel/shape.hpp"
#include "skel/slice_index.hpp"

namespace skel {

namespace detail::untyped {

/// Copies `values` to the current device. Without a shape the result has rank 1.
Handle array(ScalarType type, std::span<const std::byte> values, const Shape* shape);
Handle slice(const Argument& x, std::span<const SliceIndex> indices);
Handle set(const Argument& x, std::span<const SliceIndex> indices, const Argument& value);

}  // namespace detail::untyped

namespace detail {

template <class... Indices>
auto reject_indices() {
  constexpr bool are_indices = never<Indices...>;
  if constexpr ((IsVal<Indices> || ...))
    static_assert(are_indices, "skel: x(i) takes host indices; to read at a Val, use at(x, i).");
  else if constexpr ((ArrayLike<Indices> || ...))
    static_assert(are_indices,
                  "skel: x(i) takes no array; use take(x, indices), or filter(x, mask) for a mask.");
  else
    static_assert(are_indices, "skel: an index is an integer, all, newaxis or range(begin, end[, step]).");
}

template <class Number>
concept HostNumber = std::is_arithmetic_v<Number> && !std::same_as<Number, bool>;

/// `std::sqrt` and its kin take a `long double`, and no array holds one. An implicit conversion to that type
/// therefore catches such calls, and makes nothing else ambiguous.
template <class Number>
concept ForStandardMath = std::same_as<Number, long double>;

}  // namespace detail

/// What arrays and expressions have in common.
template <class Derived, class T>
class ArrayInterface {
 public:
  using value_type = T;
  using is_skel_array = void;

  Shape shape() const { return extents(); }
  int rank() const { return extents().rank(); }
  /// The number of elements.
  Extent size() const { return extents().size(); }
  Device device() const { return detail::untyped::device_of(detail::Access::model(self())); }

  /// A view of a part. Each index is an integer, `all`, `newaxis` or a `range`; missing ones are `all`.
  template <class... Indices>
  auto operator()(const Indices&... indices) const {
    if constexpr ((std::convertible_to<Indices, SliceIndex> && ...)) {
      const std::array<SliceIndex, sizeof...(Indices)> list{SliceIndex(indices)...};
      return detail::wrap<T>(detail::untyped::slice(self(), list));
    } else {
      detail::reject_indices<Indices...>();
      return Array<T>();
    }
  }

  // The rest only explain mistakes.
  template <class Index>
  auto operator[](const Index& /*index*/) const {
    static_assert(detail::never<Index>,
                  "skel: arrays are indexed with parentheses, as in x(i, j); item(x(i, j)) reads the value.");
    return Array<T>();
  }

  template <class Unused = void>
  explicit operator bool() const {
    static_assert(
        detail::never<Unused>,
        "skel: an array is not a condition; use item(all_of(x)) or item(any_of(x)), or select(x, a, b).");
    return false;
  }
  template <detail::HostNumber Number>
  explicit(!detail::ForStandardMath<Number>) operator Number() const {
    static_assert(detail::never<Number>,
                  "skel: an array is not a host number; use item(x) to read one, cast<T>(x) to convert, and "
                  "sqrt(x) rather than std::sqrt(x).");
    return {};
  }

 private:
  friend Derived;
  ArrayInterface() = default;

  const Derived& self() const { return static_cast<const Derived&>(*this); }
  const Shape& extents() const { return detail::untyped::shape_of(detail::Access::model(self())); }
};

/// A cheap handle to values that may not have been computed yet. Changing a copy never changes the original.
template <Element T>
class Array : public ArrayInterface<Array<T>, T> {
 public:
  /// Shape `{0}`, on whichever device is current when it is used. A moved-from array is the same.
  Array() noexcept {}
  /// Rank 1, from values.
  Array(std::initializer_list<T> values)
      : handle_(
            detail::untyped::array(detail::scalar_type_of<T>, std::as_bytes(std::span(values)), nullptr)) {}
  /// Records the expression.
  template <detail::IsExpression X>
    requires std::same_as<detail::ElementOf<X>, T>
  Array(X&& expression) : handle_(record(std::forward<X>(expression))) {}

  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  ~Array() = default;

  template <ArrayLike X>
    requires(detail::IsExpression<X> || !std::same_as<detail::ElementOf<X>, T>)
  Array& operator=(X&& value) & {
    detail::check_operand<T, X>();
    if constexpr (detail::IsExpression<X>)
      handle_ = record(std::forward<X>(value));
    else
      handle_ = detail::Access::handle(value);
    return *this;
  }
  template <class X>
  void operator=(X&&) && = delete;  // A slice is a value: write x.set({indices}, value).

  /// Replaces the part that `indices` select with a scalar, or with an array broadcast to that part.
  template <detail::Operand X>
  void set(const detail::List<SliceIndex>& indices, const X& value) & {
    handle_ = detail::untyped::set(*this, indices, detail::as_argument<T>("set", value, this->device()));
  }

 private:
  friend detail::Access;

  template <class X>
  static detail::Handle record(X&& expression) {
    if constexpr (std::same_as<X, std::remove_cvref_t<X>>)
      return std::forward<X>(expression).record();
    else
      return std::remove_cvref_t<X>(expression).record();
  }
  const graph::Node* model() const { return handle_.get(); }

  detail::Handle handle_;
};

template <detail::IsExpression X>
Array(X) -> Array<detail::ElementOf<X>>;

}  // namespace skel
