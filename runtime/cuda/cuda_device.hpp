#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::runtime::cuda {

class Context;

/// Loads the driver and lists its devices. Throws `DeviceError` if it is absent or cannot start.
std::vector<std::unique_ptr<Device>> find_devices();

/// That of a plain or logical CUDA device.
Context& context_of(Device& device);

}  // namespace skel::runtime::cuda
