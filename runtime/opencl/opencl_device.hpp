#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::runtime::opencl {

/// The devices of all platforms, in order. Throws `DeviceError` if there is no loader or no platform.
std::vector<std::unique_ptr<Device>> find_devices();

}  // namespace skel::runtime::opencl
