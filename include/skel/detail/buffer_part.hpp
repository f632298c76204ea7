#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "skel/device.hpp"
#include "skel/runtime/memory.hpp"

namespace skel {

namespace runtime {
class Storage;
}

namespace detail {

/// Some of the bytes of one allocation. With no storage it stands for a null pointer.
struct BufferPart {
  std::shared_ptr<runtime::Storage> storage;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// The library's side of `Buffer`. Functions that take a `unit`, the size of an element, count in those.
namespace buffers {

struct Request {
  Device device;
  std::size_t unit;
  std::optional<std::size_t> count = {};
  BufferAccess access = BufferAccess::read_write;
  std::optional<std::span<const std::byte>> values = {};
  std::span<const std::byte> fill = {};
  Ownership ownership = Ownership::owned;
};

Device host_device();
BufferPart make(const Request& request);
BufferPart wrap(Device device, NativeHandle memory, std::size_t unit, std::size_t count,
                std::shared_ptr<void> owner);
BufferPart slice(const BufferPart& part, std::size_t unit, std::size_t begin, std::size_t end);
BufferPart reinterpret(const BufferPart& part, std::size_t unit);
BufferPart copy(const BufferPart& part, Device device);

Device device_of(const BufferPart& part);
Ownership ownership_of(const BufferPart& part);
BufferAccess access_of(const BufferPart& part);
/// Throws `WrongDeviceError` unless the buffer is on the device.
void require_on(const char* operation, Device device, const BufferPart& part);

NativeHandle native(const BufferPart& part);
std::span<const std::byte> host_bytes(const BufferPart& part);
std::span<std::byte> writable_host_bytes(const BufferPart& part);
/// An empty pattern is zero.
void fill(const BufferPart& part, std::span<const std::byte> pattern);
void write(const BufferPart& part, std::size_t unit, std::span<const std::byte> values);
void read(const BufferPart& part, std::size_t unit, std::span<std::byte> values);
void start_read(const BufferPart& part, std::size_t unit, std::span<std::byte> values);

bool unregister(BufferPart& part);
bool invalidate(const BufferPart& part);

}  // namespace buffers
}  // namespace detail
}  // namespace skel
