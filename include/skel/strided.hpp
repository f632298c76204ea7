#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "skel/array.hpp"
#include "skel/runtime/memory.hpp"

// Shares memory with other libraries. See docs/interop.md.
namespace skel {

/// A host or CUDA pointer to `T`, or a `NativeHandle` that holds a `CUdeviceptr` or a `cl_mem`.
template <class T>
class Address : public NativeHandle {
 public:
  Address() = default;
  Address(T* pointer) : NativeHandle(pointer), is_pointer_(true) {}
  Address(NativeHandle handle) : NativeHandle(handle) {}

  T* get() const { return as<T*>(); }
  /// Whether it was made from a pointer, and so is no `cl_mem`.
  bool is_pointer() const { return is_pointer_; }

 private:
  bool is_pointer_ = false;
};

/// Says where elements lie in memory. Element (i, j) is `i * strides[0] + j * strides[1]` elements from the
/// first, which is `byte_offset` bytes from `data`.
template <class T>
struct Strided {
  Address<T> data;
  Shape shape;
  /// One an axis, of any sign. With none, the elements are compact and in row-major order.
  std::vector<Extent> strides = {};
  std::size_t byte_offset = 0;
  /// Whose memory it is. With none, the host's.
  std::optional<Device> device = {};
  /// The `cudaStream_t` or `cl_command_queue` on which the caller uses it. Neither side then waits on the
  /// host.
  std::optional<NativeHandle> stream = {};
  /// Keeps the memory alive.
  std::shared_ptr<void> owner = {};
};

namespace detail {

template <class To, class From>
Strided<To> retyped(const Strided<From>& memory) {
  return {memory.data.is_pointer() ? Address<To>(memory.data.template as<To*>())
                                   : Address<To>(NativeHandle(memory.data)),
          memory.shape,
          memory.strides,
          memory.byte_offset,
          memory.device,
          memory.stream,
          memory.owner};
}

namespace untyped {

Handle borrow(ScalarType type, const Strided<void>& memory);
void copy_to(const Argument& x, const Strided<void>& destination);
Strided<void> lend(const Argument& x, std::optional<NativeHandle> stream);

}  // namespace untyped
}  // namespace detail

/// An array that rests on the memory, and holds its owner for as long as anything needs that. skel reads it
/// after the work now on its stream, and never writes it. With no device, it is as `borrow(range)`.
template <class T>
  requires Element<std::remove_const_t<T>>
auto borrow(const Strided<T>& memory) {
  using Value = std::remove_const_t<T>;
  return detail::wrap<Value>(
      detail::untyped::borrow(detail::scalar_type_of<Value>, detail::retyped<void>(memory)));
}

/// Writes `x` to memory of its shape, in the order of the memory's stream. With no stream, it waits.
template <ArrayLike X, class T>
void copy_to(const X& x, const Strided<T>& destination) {
  static_assert(!std::is_const_v<T>, "skel: copy_to needs memory that is not const.");
  static_assert(detail::SameElement<detail::ElementOf<X>, std::remove_const_t<T>>,
                "skel: copy_to needs memory of the array's element type; convert with cast<T>(x).");
  detail::untyped::copy_to(x, detail::retyped<void>(destination));
}

/// The memory of `x`, which lasts as long as the result's owner. It is ready for later work on `stream`, or
/// with none, on return. A view of stored values keeps its strides, and anything else is evaluated.
template <ArrayLike X>
Strided<const detail::ElementOf<X>> lend(const X& x, std::optional<NativeHandle> stream = {}) {
  return detail::retyped<const detail::ElementOf<X>>(detail::untyped::lend(x, stream));
}

}  // namespace skel
