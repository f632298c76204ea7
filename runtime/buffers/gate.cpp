#include "runtime/buffers/gate.hpp"

#include "runtime/cpu/cpu_device.hpp"

namespace skel::runtime {
namespace {

constinit std::atomic<WriteGate> write_gate = nullptr;

}  // namespace

void set_write_gate(WriteGate gate) { write_gate = gate; }

void before_write(Device& device, NativeMemory memory, std::size_t bytes) {
  if (const WriteGate gate = write_gate.load(std::memory_order_acquire); gate && bytes != 0)
    gate(device, memory, bytes);
}

void before_write(std::span<const std::byte> host_memory) {
  before_write(cpu_device(), NativeMemory{reinterpret_cast<std::uintptr_t>(host_memory.data())},
               host_memory.size());
}

}  // namespace skel::runtime
