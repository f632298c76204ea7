#pragma once

#include <type_traits>
#include <utility>

#include "skel/detail/handle.hpp"
#include "skel/detail/type_rules.hpp"
#include "skel/device.hpp"
#include "skel/shape.hpp"

namespace skel {

template <Element T>
class Array;

namespace detail {

/// The library's side of the typed headers. Element types are values here, and arguments are checked.
namespace untyped {

/// A null node stands for an array of no elements on the current device.
const Shape& shape_of(const graph::Node* node);
Device device_of(const graph::Node* node);
Handle empty(ScalarType type);

Handle scalar(ScalarType type, Bits value, Device device);
/// Keeps a symbolic extent free. Throws `Error` if `type` cannot hold it.
Handle scalar(const char* operation, ScalarType type, Extent value, Device device);
Handle make_complex(const Handle& real, const Handle& imaginary);

}  // namespace untyped

/// The way to the private parts of arrays, expressions and `Val`s.
struct Access {
  template <class T>
  static Array<T> wrap(Handle handle) {
    Array<T> result;
    result.handle_ = std::move(handle);
    return result;
  }
  template <class T>
  static const Handle& handle(const Array<T>& x) {
    return x.handle_;
  }
  template <class T>
  static Handle&& handle(Array<T>&& x) {
    return std::move(x.handle_);
  }
  template <class X, class... Parts>
  static X make(Parts&&... parts) {
    return X(std::forward<Parts>(parts)...);
  }
  template <IsVal X>
  static const Handle& node(const X& x) {
    return x.node_;
  }
  template <IsVal X>
  static auto origin(const X& x) {
    return x.origin_;
  }
  /// A node with the shape and device of `x`.
  template <class X>
  static const graph::Node* model(const X& x) {
    return x.model();
  }
};

template <class T>
Array<T> wrap(Handle handle) {
  return Access::wrap<T>(std::move(handle));
}

template <class X>
concept IsExpression = ArrayLike<X> && requires { typename std::remove_cvref_t<X>::Tree; };

/// A parameter of the untyped functions: a reference to an array, or an expression once recorded.
class Argument {
 public:
  explicit Argument(const Handle& handle) : handle_(handle) {}
  explicit Argument(Handle&& handle) : owned_(std::move(handle)), handle_(owned_) {}
  template <class T>
  Argument(const Array<T>& x) : handle_(Access::handle(x) ? Access::handle(x) : owned_) {
    if (!handle_) owned_ = untyped::empty(scalar_type_of<T>);
  }
  template <IsExpression X>
  Argument(const X& x) : Argument(X(x).record()) {}
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;

  const Handle& handle() const { return handle_; }
  graph::Node& operator*() const { return *handle_; }
  graph::Node* operator->() const { return handle_.get(); }

 private:
  Handle owned_;
  const Handle& handle_;
};

/// An array as it is, or a host scalar as a `T` of rank 0 on `device`.
template <class T, Operand X>
Argument as_argument(const char* operation, const X& value, Device device) {
  check_operand<T, X>();
  if constexpr (ArrayLike<X>)
    return value;
  else if constexpr (std::same_as<X, Extent>)
    return Argument(untyped::scalar(operation, scalar_type_of<T>, value, device));
  else if constexpr (Complex<X>)
    return Argument(untyped::make_complex(as_argument<PartOf<T>>(operation, value.real(), device).handle(),
                                          as_argument<PartOf<T>>(operation, value.imag(), device).handle()));
  else
    return Argument(untyped::scalar(scalar_type_of<T>, scalar_bits<T>(operation, as_element(value)), device));
}

}  // namespace detail
}  // namespace skel
