#include "runtime/cpu/host_device.hpp"

#include <pthread.h>

#include <array>
#include <cstring>

#include "runtime/memory/host_memory.hpp"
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

class ReferenceDevice final : public HostDevice {
 public:
  ReferenceDevice() : HostDevice("unfused interpreter", {.backend = Backend::Reference}) {}

  std::shared_ptr<LoadedKernel> load(const KernelImage&) override {
    throw CompileError("the reference device interprets programs, and runs no kernels");
  }
};

}  // namespace

HostDevice::HostDevice(std::string description, const Target& target)
    : Device(std::string(name_of(target.backend)), std::move(description), target, make_host_memory()) {}

const Buffer& HostDevice::tickets() {
  static const pthread_key_t key = make_tickets_key();
  auto* own = static_cast<Tickets*>(pthread_getspecific(key));
  if (!own) {
    own = new Tickets;
    pthread_setspecific(key, own);
  }
  return own->buffer;
}

void HostDevice::clear(const Buffer& buffer) {
  if (buffer.size() != 0) std::memset(buffer.host_bytes().data(), 0, buffer.size());
}

void HostDevice::write(const Buffer& to, std::span<const std::byte> from) {
  if (!from.empty()) std::memmove(to.host_bytes().data(), from.data(), from.size());
}

void HostDevice::read(const Buffer& from, std::span<std::byte> to) {
  if (!to.empty()) std::memmove(to.data(), from.host_bytes().data(), to.size());
}

Device& reference_device() {
  static auto* const device = new ReferenceDevice;
  return *device;
}

}  // namespace skel::runtime
