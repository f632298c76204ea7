#include "runtime/cpu/host_device.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "runtime/cpu/cpu_device.hpp"
#include "runtime/cpu/host_copy.hpp"
#include "runtime/memory/guard.hpp"
#include "runtime/memory/host_memory.hpp"
#include "runtime/support/parse.hpp"
#include "skel/device_info.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

struct Tickets {
  alignas(buffer_alignment) std::array<std::uint32_t, ticket_count> words{};
  Buffer buffer = Buffer::wrap(std::as_bytes(std::span(words)));
};

/// Unlike a `thread_local`, the main thread's value survives for static destructors that still evaluate.
pthread_key_t make_tickets_key() {
  pthread_key_t key{};
  if (pthread_key_create(&key, [](void* tickets) { delete static_cast<Tickets*>(tickets); }) != 0)
    throw DeviceError("cpu: the process has used up its thread-specific keys");
  return key;
}

class HostStream final : public Stream {
 public:
  void write(const Buffer& to, std::span<const std::byte> from, const Rows& rows, Blocking) override {
    copy_rows(to.host_bytes(), from, rows);
  }
  void read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Blocking) override {
    copy_rows(to, from.host_bytes(), rows);
  }
  void copy(const Buffer& to, const Buffer& from, const Rows& rows) override {
    copy_rows(to.host_bytes(), from.host_bytes(), rows);
  }
  void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
            std::span<const std::byte> pattern) override {
    const std::span<std::byte> filled = to.host_bytes().subspan(offset, bytes);
    if (std::ranges::count(pattern, pattern.front()) == std::ssize(pattern)) {
      std::memset(filled.data(), static_cast<int>(pattern.front()), bytes);
      return;
    }
    std::ranges::copy(pattern, filled.begin());
    for (std::size_t done = pattern.size(); done < bytes; done *= 2)
      copy_rows(filled, filled, {.length = std::min(done, bytes - done), .to = {done}});
  }

  Event mark() override { return {}; }
  void await(const Event& event) override { event.wait(); }
  void synchronize() override {}
};

class LogicalHostDevice final : public HostDevice {
 public:
  LogicalHostDevice(std::string name, Device& hardware, std::size_t cap)
      : HostDevice(std::move(name), hardware, cap) {}

  std::shared_ptr<LoadedKernel> load(const KernelImage& image) override { return hardware().load(image); }
};

class ReferenceDevice final : public HostDevice {
 public:
  ReferenceDevice() : HostDevice("unfused interpreter", {.backend = Backend::Reference}) {}

  std::shared_ptr<LoadedKernel> load(const KernelImage&) override {
    throw CompileError("the reference device interprets programs, and runs no kernels");
  }
};

/// A buffer that ends on a guard page may start anywhere.
Target on_host_memory(Target target) {
  target.has_aligned_buffers = configured_guard() != Guard::After;
  return target;
}

}  // namespace

HostDevice::HostDevice(std::string description, const Target& target)
    : Device(std::string(name_of(target.backend)), std::move(description), on_host_memory(target),
             make_host_memory()) {}

HostDevice::HostDevice(std::string name, Device& hardware, std::size_t cap)
    : Device(std::move(name), hardware, make_host_memory(), cap) {}

const Buffer& HostDevice::tickets() {
  static const pthread_key_t key = make_tickets_key();
  auto* own = static_cast<Tickets*>(pthread_getspecific(key));
  if (!own) {
    own = new Tickets;
    pthread_setspecific(key, own);
  }
  return own->buffer;
}

Stream& HostDevice::stream(Channel) {
  static auto* const stream = new HostStream;
  return *stream;
}

std::unique_ptr<Device> HostDevice::make_logical(std::string name, std::size_t cap) {
  return std::make_unique<LogicalHostDevice>(std::move(name), *this, cap);
}

void HostDevice::describe(DeviceInfo& info) const {
  static const auto* const vendor = new std::string(processor_fact("vendor_id").value_or("unknown"));
  static const unsigned megahertz = [] {
    const std::string text = processor_fact("cpu MHz").value_or("");
    return parse_unsigned(text.substr(0, text.find('.'))).value_or(0);
  }();
  info.vendor = *vendor;
  info.clock_megahertz = static_cast<int>(megahertz);
  info.local_memory_bytes = cpu_local_memory_bytes;
  info.largest_group = cpu_largest_group;
  info.largest_group_extents.fill(cpu_largest_group);
}

std::optional<std::string> processor_fact(std::string_view heading) {
  std::ifstream report("/proc/cpuinfo");
  for (std::string line; std::getline(report, line);)
    if (const std::size_t colon = line.find(": "); line.starts_with(heading) && colon != line.npos)
      return line.substr(colon + 2);
  return std::nullopt;
}

Device& reference_device() {
  static auto* const device = new ReferenceDevice;
  return *device;
}

}  // namespace skel::runtime
