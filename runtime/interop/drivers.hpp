#pragma once

#include <cstddef>
#include <optional>

#include "runtime/device/device.hpp"
#include "skel/runtime/memory.hpp"

// What skel asks of CUDA and OpenCL about the memory and the streams of other libraries. On the host, where
// work is over when its call returns, none of these does anything.
namespace skel::runtime {

/// A `CUstream` or a `cl_command_queue` of the caller's, if there is one.
using CallersStream = std::optional<NativeHandle>;

/// Throws `ArgumentError` if the device cannot reach the memory, or on OpenCL if it has fewer bytes.
void check_with_driver(Device& device, NativeMemory memory, std::size_t bytes);

/// Holds the device's later work back until the work now on the stream is over.
void take_over_from(const CallersStream& stream, Device& device);

/// Holds the stream's later work back until the work now on the device is over. With no stream, it waits.
void hand_over_to(const CallersStream& stream, Device& device);

}  // namespace skel::runtime
