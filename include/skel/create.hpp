#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <vector>

#include "skel/array.hpp"
#include "skel/detail/ranges.hpp"

// Makes arrays on the current device.
namespace skel {

namespace detail {

namespace untyped {

Handle array(const std::vector<bool>& values, const Shape* shape);
Handle borrow(ScalarType type, std::span<const std::byte> values, const Shape* shape);
Handle full(const char* operation, const Shape& shape, ScalarType type, Bits value, Device device);
Handle full(const char* operation, const Shape& shape, ScalarType type, Extent value, Device device);
Handle full(const char* operation, const Shape& shape, const Argument& value);
Handle iota(ScalarType type, Extent count);
Handle eye(ScalarType type, Extent rows, Extent columns);
Handle linspace(ScalarType type, Bits first, Bits final, Extent count);
Handle to(const Argument& x, Device device);

}  // namespace untyped

template <class R>
auto copy_range(R& values, const Shape* shape) {
  using T = std::remove_const_t<DataOf<R>>;
  return wrap<T>(untyped::array(scalar_type_of<T>, std::as_bytes(detail::span_of(values)), shape));
}

template <class R>
auto borrow_range(R&& values, const Shape* shape) {
  constexpr bool outlives_call =
      std::is_lvalue_reference_v<R> || std::ranges::enable_borrowed_range<std::remove_cv_t<R>>;
  static_assert(outlives_call,
                "skel: borrow needs memory that outlives the call; copy a temporary with array(values).");
  using T = std::remove_const_t<DataOf<R>>;
  return wrap<T>(untyped::borrow(scalar_type_of<T>, std::as_bytes(detail::span_of(values)), shape));
}

template <class T, class S>
auto filled(const char* operation, const Shape& shape, S value, Device device) {
  check_operand<T, S>();
  if constexpr (std::same_as<S, Extent>)
    return wrap<T>(untyped::full(operation, shape, scalar_type_of<T>, value, device));
  else if constexpr (Complex<S>)
    return wrap<T>(untyped::full(operation, shape, as_argument<T>(operation, value, device)));
  else
    return wrap<T>(untyped::full(operation, shape, scalar_type_of<T>,
                                 scalar_bits<T>(operation, as_element(value)), device));
}

template <class T>
auto reject_untyped() {
  static_assert(never<T>, "skel: name the element type, as in zeros<float>(shape).");
  return Array<float>();
}

/// `T`, or if the caller names none, the common type of the scalars.
template <class T, class... S>
using NamedOrShared = std::conditional_t<std::is_void_v<T>, SharedType<S...>, T>;

}  // namespace detail

/// Copies a contiguous range, a `std::vector<bool>` or a braced list. Without a shape the result has rank 1.
template <detail::ContiguousElements R>
auto array(R&& values) {
  return detail::copy_range(values, nullptr);
}
template <detail::ContiguousElements R>
auto array(R&& values, const Shape& shape) {
  return detail::copy_range(values, &shape);
}
template <Element T>
Array<T> array(std::initializer_list<T> values) {
  return detail::copy_range(values, nullptr);
}
template <Element T>
Array<T> array(std::initializer_list<T> values, const Shape& shape) {
  return detail::copy_range(values, &shape);
}
template <std::same_as<bool> T>
Array<T> array(const std::vector<T>& values) {
  return detail::wrap<T>(detail::untyped::array(values, nullptr));
}
template <std::same_as<bool> T>
Array<T> array(const std::vector<T>& values, const Shape& shape) {
  return detail::wrap<T>(detail::untyped::array(values, &shape));
}

/// As `array`, with no copy on the CPU. The memory is never written, and must outlive all that is pending on
/// it.
template <detail::ContiguousElements R>
auto borrow(R&& values) {
  return detail::borrow_range(std::forward<R>(values), nullptr);
}
template <detail::ContiguousElements R>
auto borrow(R&& values, const Shape& shape) {
  return detail::borrow_range(std::forward<R>(values), &shape);
}

/// `value` everywhere, in its own type unless `T` is named. It takes no memory until stored, nor do those
/// below.
template <class T = void, detail::HostScalar S>
auto full(const Shape& shape, S value) {
  return detail::filled<detail::NamedOrShared<T, S>>("full", shape, value, current_device());
}
template <Element T>
Array<T> zeros(const Shape& shape) {
  return detail::filled<T>("zeros", shape, T{0}, current_device());
}
template <Element T>
Array<T> ones(const Shape& shape) {
  return detail::filled<T>("ones", shape, T{1}, current_device());
}

template <std::same_as<void> T = void>
auto zeros(const Shape& /*shape*/) {
  return detail::reject_untyped<T>();
}
template <std::same_as<void> T = void>
auto ones(const Shape& /*shape*/) {
  return detail::reject_untyped<T>();
}

/// With the element type, shape and device of `x`.
template <ArrayLike X, detail::HostScalar S>
auto full_like(const X& x, S value) {
  return detail::filled<detail::ElementOf<X>>("full_like", x.shape(), value, x.device());
}
template <ArrayLike X>
auto zeros_like(const X& x) {
  return skel::full_like(x, detail::ElementOf<X>{0});
}
template <ArrayLike X>
auto ones_like(const X& x) {
  return skel::full_like(x, detail::ElementOf<X>{1});
}

/// 0, 1, ..., `count` - 1, each converted as by `cast<T>`.
template <Element T = std::int64_t>
Array<T> iota(Extent count) {
  return detail::wrap<T>(detail::untyped::iota(detail::scalar_type_of<T>, count));
}

/// Ones on the main diagonal, and zeros elsewhere.
template <Element T>
Array<T> eye(Extent rows, Extent columns) {
  return detail::wrap<T>(detail::untyped::eye(detail::scalar_type_of<T>, rows, columns));
}
template <Element T>
Array<T> eye(Extent side) {
  return skel::eye<T>(side, side);
}

/// `count` evenly spaced values that include both ends, in the ends' common type unless `T` is named.
template <class T = void, detail::HostScalar A, detail::HostScalar B>
auto linspace(A first, B final, Extent count) {
  using Result = detail::NamedOrShared<T, A, B>;
  detail::check_accepts<detail::Op::Add, Result>();
  detail::check_operand<Result, A>();
  detail::check_operand<Result, B>();
  if constexpr (detail::Complex<Result>) {
    const Result from(detail::as_element(first));
    const Result end(detail::as_element(final));
    return detail::wrap<Result>(detail::untyped::make_complex(
        detail::Access::handle(skel::linspace(from.real(), end.real(), count)),
        detail::Access::handle(skel::linspace(from.imag(), end.imag(), count))));
  } else {
    return detail::wrap<Result>(detail::untyped::linspace(
        detail::scalar_type_of<Result>, detail::scalar_bits<Result>("linspace", detail::as_element(first)),
        detail::scalar_bits<Result>("linspace", detail::as_element(final)), count));
  }
}

/// The same values on `device`. Unless `x` is there already, this evaluates and copies it.
template <ArrayLike X>
auto to(const X& x, Device device) {
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::to(x, device));
}

}  // namespace skel
