#pragma once

#include "runtime/device/device.hpp"

namespace skel::runtime {

/// Runs native kernels on skel's thread pool. Throws `DeviceError` if `SKEL_THREADS` is bad.
Device& cpu_device();

}  // namespace skel::runtime
