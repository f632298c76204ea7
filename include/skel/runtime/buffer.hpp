#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "skel/detail/buffer_part.hpp"
#include "skel/runtime/plain.hpp"

namespace skel {

template <Plain T>
class RegisteredBuffer;

template <Plain T>
struct BufferOptions {
  /// Without it, the current device.
  std::optional<Device> device = {};
  /// Needed unless there are `values`.
  std::optional<std::size_t> size = {};
  BufferAccess access = BufferAccess::read_write;
  /// At most one of these two. With neither, the elements are zero.
  std::optional<std::span<const T>> values = {};
  std::optional<T> fill = {};
};

/// A counted handle to elements on a device, which kernels and tasks may change. Copies refer to the same
/// elements; see `clone`. Every access comes after the kernels and tasks that were started before it.
template <Plain T>
class Buffer {
 public:
  using value_type = T;

  /// No buffer yet: its kind is `none`, and a kernel sees a null pointer.
  Buffer() = default;
  /// Zeros.
  Buffer(Device device, std::size_t size) : Buffer(BufferOptions<T>{.device = device, .size = size}) {}
  Buffer(Device device, std::span<const T> values)
      : Buffer(BufferOptions<T>{.device = device, .values = values}) {}
  Buffer(Device device, std::initializer_list<T> values) : Buffer(device, std::span(values)) {}
  /// On the CPU.
  explicit Buffer(std::span<const T> values) : Buffer(detail::buffers::host_device(), values) {}
  Buffer(std::initializer_list<T> values) : Buffer(std::span(values)) {}

  Buffer(const Buffer&) = default;
  Buffer(Buffer&& other) noexcept : part_(std::exchange(other.part_, {})) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(part_, other.part_);
    return *this;
  }
  ~Buffer() = default;

  static Buffer make(const BufferOptions<T>& options) { return Buffer(options); }
  /// A buffer on the CPU that is the caller's own memory. It keeps `owner` for as long as it needs that.
  static Buffer wrap(std::span<T> memory, std::shared_ptr<void> owner = {}) {
    return wrap(detail::buffers::host_device(), memory.data(), memory.size(), std::move(owner));
  }
  /// The same for a CUDA pointer, or a `cl_mem` from the context of `native_queue(device)`.
  static Buffer wrap(Device device, NativeHandle memory, std::size_t size, std::shared_ptr<void> owner = {}) {
    return from_part(detail::buffers::wrap(device, memory, sizeof(T), size, std::move(owner)));
  }
  /// One value on the CPU.
  static Buffer single(const T& value) {
    return from_part(detail::buffers::make({.device = detail::buffers::host_device(),
                                            .unit = sizeof(T),
                                            .values = bytes_of(value),
                                            .ownership = Ownership::single_value}));
  }

  std::size_t size() const { return part_.bytes / sizeof(T); }
  bool empty() const { return part_.bytes == 0; }
  /// Where a sub-buffer starts in the buffer from which it was first cut.
  std::size_t offset() const { return part_.offset / sizeof(T); }
  /// Throws `DeviceError` if the kind is `none`.
  Device device() const { return detail::buffers::device_of(part_); }
  DeviceKind kind() const { return part_.storage ? device().kind() : DeviceKind::none; }
  Ownership ownership() const { return detail::buffers::ownership_of(part_); }
  BufferAccess access() const { return detail::buffers::access_of(part_); }
  /// The memory, ready to be read or written on the device's queue. For a sub-buffer, add `offset()`.
  NativeHandle native() const { return detail::buffers::native(part_); }

  /// Sets every byte to zero.
  void clear() { detail::buffers::fill(part_, {}); }
  void fill(const T& value) { detail::buffers::fill(part_, bytes_of(value)); }

  /// Ranges must have the buffer's size.
  void write(std::span<const T> values) { detail::buffers::write(part_, sizeof(T), std::as_bytes(values)); }
  void write(std::initializer_list<T> values) { write(std::span(values)); }
  void read(std::span<T> values) const {
    detail::buffers::read(part_, sizeof(T), std::as_writable_bytes(values));
  }
  /// Need not wait: the values are there after `device().synchronize()`.
  void start_read(std::span<T> values) const {
    detail::buffers::start_read(part_, sizeof(T), std::as_writable_bytes(values));
  }
  std::vector<T> read() const {
    if constexpr (std::same_as<T, bool>) {
      const std::vector<unsigned char> bytes = as<unsigned char>().read();
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> values(size());
      read(values);
      return values;
    }
  }
  /// The value of a buffer of one element.
  T item() const {
    T value{};
    read({&value, 1});
    return value;
  }

  /// Independent copies.
  Buffer clone() const { return part_.storage ? to(device()) : Buffer(); }
  Buffer to(Device device) const { return from_part(detail::buffers::copy(part_, device)); }

  /// Elements [begin, end), as a sub-buffer that shares this one's memory.
  Buffer slice(std::size_t begin, std::size_t end) const {
    return from_part(detail::buffers::slice(part_, sizeof(T), begin, end));
  }
  /// The same memory as elements of another type.
  template <Plain Other>
  Buffer<Other> as() const {
    return Buffer<Other>::from_part(detail::buffers::reinterpret(part_, sizeof(Other)));
  }

  /// The elements of a buffer on the CPU, and otherwise a `WrongDeviceError`. Ask again after a task has used
  /// the buffer, or an array has been made of it.
  std::span<T> host() {
    return {reinterpret_cast<T*>(detail::buffers::writable_host_bytes(part_).data()), size()};
  }
  std::span<const T> host() const {
    return {reinterpret_cast<const T*>(detail::buffers::host_bytes(part_).data()), size()};
  }
  T& operator[](std::size_t index) { return slice(index, index + 1).host().front(); }
  const T& operator[](std::size_t index) const {
    const Buffer element = slice(index, index + 1);
    return element.host().front();
  }
  T* begin() { return host().data(); }
  T* end() { return begin() + size(); }
  const T* begin() const { return host().data(); }
  const T* end() const { return begin() + size(); }

  /// For the library's own headers.
  const detail::BufferPart& part() const { return part_; }
  static Buffer from_part(detail::BufferPart part) {
    Buffer buffer;
    buffer.part_ = std::move(part);
    return buffer;
  }

 private:
  template <Plain>
  friend class RegisteredBuffer;

  /// Not public, because g++ 12 also matches a designated list to the other constructors, by position.
  explicit Buffer(const BufferOptions<T>& options) : part_(detail::buffers::make(request_for(options))) {}

  static std::span<const std::byte> bytes_of(const T& value) { return std::as_bytes(std::span(&value, 1)); }

  static detail::buffers::Request request_for(const BufferOptions<T>& options) {
    detail::buffers::Request request{.device = options.device ? *options.device : current_device(),
                                     .unit = sizeof(T),
                                     .count = options.size,
                                     .access = options.access};
    if (options.values) request.values = std::as_bytes(*options.values);
    if (options.fill) request.fill = bytes_of(*options.fill);
    return request;
  }

  detail::BufferPart part_;
};

template <class Range>
Buffer(Device, const Range&) -> Buffer<typename Range::value_type>;
template <class T>
Buffer(const std::vector<T>&) -> Buffer<T>;

/// Host memory that stays on the devices whose tasks use it. Copies and sub-buffers are handles to it, and
/// the last handle frees the devices' memory.
template <Plain T>
class RegisteredBuffer : public Buffer<T> {
 public:
  RegisteredBuffer() = default;
  explicit RegisteredBuffer(detail::BufferPart part) : Buffer<T>(Buffer<T>::from_part(std::move(part))) {}

  /// These two wait for the buffer's tasks. They do nothing, and give false, if there is another handle.
  /// Frees the devices' copies, and leaves this handle with no buffer.
  bool unregister() { return detail::buffers::unregister(this->part_); }
  /// Makes the next task upload the host's values again.
  bool invalidate() { return detail::buffers::invalidate(this->part_); }
};

/// As the members of these names, but a `WrongDeviceError` unless the buffer is on that device.
template <Plain T>
void clear(Device device, Buffer<T> buffer) {
  detail::buffers::require_on("clear", device, buffer.part());
  buffer.clear();
}
template <Plain T>
std::vector<T> read(Device device, const Buffer<T>& buffer) {
  detail::buffers::require_on("read", device, buffer.part());
  return buffer.read();
}
template <Plain T>
void write(Device device, Buffer<T> buffer, std::span<const std::type_identity_t<T>> values) {
  detail::buffers::require_on("write", device, buffer.part());
  buffer.write(values);
}

}  // namespace skel
