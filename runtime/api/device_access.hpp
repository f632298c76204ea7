#pragma once

#include "skel/device.hpp"

namespace skel {

/// Converts between the user's `Device` and the runtime's, which users cannot reach.
struct detail::DeviceAccess {
  static Device wrap(runtime::Device& device) { return Device(device); }
  static runtime::Device& unwrap(Device device) { return *device.implementation_; }
};

namespace api {

inline Device public_device(runtime::Device& device) { return detail::DeviceAccess::wrap(device); }
inline runtime::Device& runtime_device(Device device = current_device()) {
  return detail::DeviceAccess::unwrap(device);
}

}  // namespace api
}  // namespace skel
