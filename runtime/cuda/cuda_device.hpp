#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::runtime::cuda {

/// Loads the driver and lists its devices. Throws `DeviceError` if it is absent or cannot start.
std::vector<std::unique_ptr<Device>> find_devices();

}  // namespace skel::runtime::cuda
