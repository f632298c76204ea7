#pragma once

#include <optional>

#include "SkelCL/layer/devices.h"
#include "skel/device_info.hpp"

namespace skelcl::detail {

struct Hardware {
  skel::Device device;
  skel::DeviceInfo info;
  /// Whether it is the first that `init` may choose.
  bool is_default;
  /// That of `SKEL_DEVICE`, if all its members are in this process.
  std::optional<skel::Device> group;
};

inline skel::Device device_of(const Device& device) { return device.hardware().device; }
/// The one device of the list, or else the group of them all.
skel::Device device_of(const DeviceList& devices);

}  // namespace skelcl::detail
