#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::runtime::opencl {

class Queue;

/// The GPUs of all platforms, then their accelerators, then their CPUs, with OpenCL 1.2 or later. Throws
/// `DeviceError` if there is no loader or no platform.
std::vector<std::unique_ptr<Device>> find_devices();

/// That of a plain or logical OpenCL device.
Queue& queue_of(Device& device);

}  // namespace skel::runtime::opencl
