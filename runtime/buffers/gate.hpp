#pragma once

#include <cstddef>
#include <span>

#include "runtime/memory/buffer.hpp"

// Arrays never change, but some rest on memory that the runtime is asked to write.
namespace skel::runtime {

/// Gives the arrays that rest on any of `bytes` bytes at `memory` copies of their own.
using WriteGate = void (*)(Device& device, NativeMemory memory, std::size_t bytes);

/// libskel calls this as it loads. Without it there are no arrays.
void set_write_gate(WriteGate gate);

void before_write(Device& device, NativeMemory memory, std::size_t bytes);
void before_write(std::span<const std::byte> host_memory);

}  // namespace skel::runtime
