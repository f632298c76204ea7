#pragma once

#include "runtime/api/device_access.hpp"

namespace skel::api {

/// Where a buffer or a program goes: the device, or this process's first member of a group.
runtime::Device& single_device(Device device);

}  // namespace skel::api
