#pragma once

#include "skel/array.hpp"
#include "skel/runtime/buffer.hpp"

// Arrays and buffers share memory until the buffer is written. Unlike the rest of the runtime, these
// functions are in libskel.
namespace skel {

namespace detail::untyped {

/// Without a shape the result has rank 1.
Handle to_array(ScalarType type, const BufferPart& part, const Shape* shape);
BufferPart to_buffer(const Argument& x);

}  // namespace detail::untyped

/// The buffer's present values, on its device. Later writes to the buffer leave the array as it is.
template <Element T>
Array<T> to_array(const Buffer<T>& buffer) {
  return detail::wrap<T>(detail::untyped::to_array(detail::scalar_type_of<T>, buffer.part(), nullptr));
}
template <Element T>
Array<T> to_array(const Buffer<T>& buffer, const Shape& shape) {
  return detail::wrap<T>(detail::untyped::to_array(detail::scalar_type_of<T>, buffer.part(), &shape));
}

/// Evaluates `x`, and gives its elements in row-major order. Writes to the buffer leave `x` as it is.
template <ArrayLike X>
Buffer<detail::ElementOf<X>> to_buffer(const X& x) {
  return Buffer<detail::ElementOf<X>>::from_part(detail::untyped::to_buffer(x));
}

}  // namespace skel
