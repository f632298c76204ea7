#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <new>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "skel/array.hpp"
#include "skel/detail/ranges.hpp"

// Evaluates arrays, and brings their values to the host.
namespace skel {

namespace detail::untyped {

/// Null nodes are skipped.
void eval(std::span<graph::Node*> roots);
void eval(const std::vector<Handle>& roots);
void item(const Argument& x, std::span<std::byte> destination);
/// For a real element.
Bits item(const Argument& x);
void copy_to(const Argument& x, std::span<std::byte> destination);
void copy_to(const Argument& x, std::vector<bool>& destination);
[[noreturn]] void throw_out_of_host_memory(const char* operation, const Shape& shape);
std::string to_string(const Argument& x);
std::ostream& print(std::ostream& out, const Argument& x);

}  // namespace detail::untyped

/// Starts computing arrays, or ranges of them, together, so that they share work. It does not wait.
template <detail::ArrayOrRange... X>
void eval(X&&... arrays) {
  if constexpr (sizeof...(X) > 0 && ((ArrayLike<X> && !detail::IsExpression<X>) && ...)) {
    graph::Node* roots[] = {detail::Access::handle(arrays).get()...};
    detail::untyped::eval(roots);
  } else {
    detail::untyped::eval(detail::handles_of(arrays...));
  }
}
template <Element T>
void eval(std::initializer_list<Array<T>> arrays) {
  detail::untyped::eval(detail::handles_of(arrays));
}

/// The value of an array of one element, of any rank.
template <ArrayLike X>
detail::ElementOf<X> item(const X& x) {
  detail::ElementOf<X> value{};
  detail::untyped::item(x, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// Fills a contiguous range of the same size, in row-major order. The CPU computes straight into it.
template <ArrayLike X, detail::ContiguousElements R>
void copy_to(const X& x, R&& destination) {
  constexpr bool is_writable = !std::is_const_v<detail::DataOf<R>>;
  constexpr bool types_match =
      detail::SameElement<detail::ElementOf<X>, std::remove_const_t<detail::DataOf<R>>>;
  static_assert(is_writable, "skel: copy_to needs a range that is not const.");
  static_assert(types_match,
                "skel: copy_to needs a range of the array's element type; convert with cast<T>(x).");
  if constexpr (is_writable)
    detail::untyped::copy_to(x, std::as_writable_bytes(detail::span_of(destination)));
}
template <ArrayLike X>
void copy_to(const X& x, std::vector<bool>& destination) {
  detail::check_condition<X>();
  detail::untyped::copy_to(x, destination);
}

/// The elements in row-major order.
template <ArrayLike X>
std::vector<detail::ElementOf<X>> to_vector(const X& x) {
  std::vector<detail::ElementOf<X>> values;
  const auto count = static_cast<std::size_t>(x.size());
  try {
    if (count > values.max_size()) throw std::bad_alloc();
    values = std::vector<detail::ElementOf<X>>(count);
  } catch (const std::bad_alloc&) {
    detail::untyped::throw_out_of_host_memory("to_vector", x.shape());
  }
  // Unlike `copy_to`, this keeps the values, so that `x` is no longer pending on borrowed memory.
  if constexpr (!detail::IsExpression<X>) skel::eval(x);
  skel::copy_to(x, values);
  return values;
}

/// The values in NumPy's layout. Beyond 1,000 elements, only the ends of each axis are computed and shown.
template <ArrayLike X>
std::string to_string(const X& x) {
  return detail::untyped::to_string(x);
}
template <ArrayLike X>
std::ostream& operator<<(std::ostream& out, const X& x) {
  return detail::untyped::print(out, x);
}

}  // namespace skel
