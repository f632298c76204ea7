#include <fmt/core.h>

#include <array>

#include "runtime/api/single_device.hpp"
#include "runtime/buffers/gate.hpp"
#include "runtime/buffers/storage.hpp"
#include "runtime/cpu/cpu_device.hpp"
#include "runtime/device/copy.hpp"
#include "skel/detail/buffer_part.hpp"
#include "skel/error.hpp"

namespace skel::detail::buffers {
namespace {

using runtime::range_of;
using runtime::Storage;
using runtime::Use;

std::size_t checked_bytes(std::size_t unit, std::size_t count) {
  if (count > PTRDIFF_MAX / unit)
    throw MemoryError(fmt::format("a buffer cannot have {} elements of {} bytes", count, unit));
  return unit * count;
}

BufferPart whole(runtime::Device& home, runtime::Buffer memory, Storage::Traits traits) {
  const std::size_t bytes = memory.size();
  return {.storage = std::make_shared<Storage>(home, std::move(memory), bytes, std::move(traits)),
          .bytes = bytes};
}

/// The home copy, once the tasks that come first are over.
runtime::Buffer at_home(const BufferPart& part, Use use) {
  part.storage->claims().wait(range_of(part), use);
  return part.storage->acquire_home(range_of(part), use);
}

void require_size(const char* operation, const BufferPart& part, std::size_t unit, std::size_t bytes) {
  if (bytes != part.bytes)
    throw ArgumentError(fmt::format("{}: the buffer has {} elements, but the host's range has {}", operation,
                                    part.bytes / unit, bytes / unit));
}

std::span<std::byte> on_host(const BufferPart& part, Use use) {
  if (!part.storage) return {};
  if (const runtime::Device& home = part.storage->home(); !home.has_host_memory())
    throw WrongDeviceError(
        fmt::format("a buffer on {} cannot be indexed or iterated; use read", home.name()));
  return at_home(part, use).host_bytes().subspan(part.offset, part.bytes);
}

/// Tasks hold handles until they are over.
bool is_last_handle(const BufferPart& part) {
  if (!part.storage) return false;
  part.storage->claims().wait(part.storage->all(), Use::Update);
  return part.storage.use_count() == 1;
}

}  // namespace

Device host_device() { return api::public_device(runtime::cpu_device()); }

BufferPart make(const Request& request) {
  const auto& [device, unit, count, access, values, pattern, ownership] = request;
  if (values && !pattern.empty())
    throw ArgumentError("a buffer takes values to copy or a fill value, not both");
  if (!values && !count) throw ArgumentError("a buffer needs a size, or values to copy");
  if (values && count && *count != values->size() / unit)
    throw ArgumentError(
        fmt::format("a buffer of size {} cannot take {} values", *count, values->size() / unit));

  runtime::Device& home = api::single_device(device);
  BufferPart part = whole(home, home.allocate(values ? values->size() : checked_bytes(unit, *count)),
                          {.ownership = ownership, .access = access});
  if (values)
    write(part, unit, *values);
  else
    fill(part, pattern);
  return part;
}

BufferPart wrap(Device device, NativeHandle memory, std::size_t unit, std::size_t count,
                std::shared_ptr<void> owner) {
  if (memory == NativeHandle() && count != 0)
    throw ArgumentError(fmt::format("wrap: a null handle cannot hold {} elements", count));
  return whole(api::single_device(device),
               runtime::Buffer::wrap(memory.as<runtime::NativeMemory>(), checked_bytes(unit, count)),
               {.ownership = Ownership::wrapped, .owner = std::move(owner)});
}

BufferPart slice(const BufferPart& part, std::size_t unit, std::size_t begin, std::size_t end) {
  if (begin > end || end > part.bytes / unit)
    throw IndexError(
        fmt::format("[{}, {}) is not within a buffer of {} elements", begin, end, part.bytes / unit));
  return {.storage = part.storage, .offset = part.offset + begin * unit, .bytes = (end - begin) * unit};
}

BufferPart reinterpret(const BufferPart& part, std::size_t unit) {
  if (part.offset % unit != 0 || part.bytes % unit != 0)
    throw ArgumentError(fmt::format("as: {} bytes from byte {} are not whole elements of {} bytes",
                                    part.bytes, part.offset, unit));
  return part;
}

BufferPart copy(const BufferPart& part, Device device) {
  runtime::Device& home = api::single_device(device);
  runtime::Buffer memory = home.allocate(part.bytes);
  if (part.bytes != 0)
    runtime::copy({.from_device = &part.storage->home(),
                   .from = at_home(part, Use::Read),
                   .to_device = &home,
                   .to = memory,
                   .rows = {.length = part.bytes, .from = {part.offset}}});
  return whole(home, std::move(memory), {.access = access_of(part)});
}

Device device_of(const BufferPart& part) {
  if (!part.storage) throw DeviceError("this buffer is on no device: it is a placeholder, or was moved from");
  return api::public_device(part.storage->home());
}

Ownership ownership_of(const BufferPart& part) {
  return part.storage ? part.storage->traits().ownership : Ownership::owned;
}

BufferAccess access_of(const BufferPart& part) {
  return part.storage ? part.storage->traits().access : BufferAccess::read_write;
}

void require_on(const char* operation, Device device, const BufferPart& part) {
  if (const Device home = device_of(part); &api::runtime_device(home) != &api::single_device(device))
    throw WrongDeviceError(fmt::format("{}: the buffer is on {}, not on {}; copy it there with to", operation,
                                       home.name(), device.name()));
}

NativeHandle native(const BufferPart& part) {
  if (!part.storage) return {};
  return NativeHandle(static_cast<std::uintptr_t>(at_home(part, Use::Update).native()));
}

std::span<const std::byte> host_bytes(const BufferPart& part) { return on_host(part, Use::Read); }

std::span<std::byte> writable_host_bytes(const BufferPart& part) { return on_host(part, Use::Update); }

void fill(const BufferPart& part, std::span<const std::byte> pattern) {
  if (part.bytes == 0) return;
  constexpr std::array<std::byte, 1> zero{};
  part.storage->home().fill(at_home(part, Use::Overwrite), part.offset, part.bytes,
                            pattern.empty() ? std::span<const std::byte>(zero) : pattern);
}

void write(const BufferPart& part, std::size_t unit, std::span<const std::byte> values) {
  require_size("write", part, unit, values.size());
  if (part.bytes != 0) part.storage->home().write(at_home(part, Use::Overwrite), values, part.offset);
}

void read(const BufferPart& part, std::size_t unit, std::span<std::byte> values) {
  require_size("read", part, unit, values.size());
  if (part.bytes == 0) return;
  runtime::before_write(values);
  part.storage->home().read(at_home(part, Use::Read), values, part.offset);
}

void start_read(const BufferPart& part, std::size_t unit, std::span<std::byte> values) {
  require_size("start_read", part, unit, values.size());
  if (part.bytes == 0) return;
  runtime::before_write(values);
  part.storage->home().start_read(at_home(part, Use::Read), values,
                                  {.length = part.bytes, .from = {part.offset}});
}

bool unregister(BufferPart& part) {
  if (!is_last_handle(part)) return false;
  part = {};
  return true;
}

bool invalidate(const BufferPart& part) {
  if (!is_last_handle(part)) return false;
  part.storage->invalidate(part.storage->all());
  return true;
}

}  // namespace skel::detail::buffers
