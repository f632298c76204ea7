#pragma once

#include <string_view>
#include <vector>

#include "runtime/device/device.hpp"

namespace skel::runtime {

/// Opens "cpu", "cuda[:n]", "opencl[:n]" or "reference", or a logical device or a group: see device_text.hpp.
/// Equal text gives the same device. A `DeviceError` says why one is absent.
Device& open_device(std::string_view text);

/// Every plain device present: CUDA devices, the CPU, OpenCL devices, then `reference`.
std::vector<Device*> all_devices();

/// `SKEL_DEVICE`, else the first CUDA device, else the CPU.
Device& default_device();

/// The members of a group that are this process's. Any other device is its own one member.
std::vector<Device*> local_members(Device& device);

/// For programs that use many devices: the members of `SKEL_DEVICE`, else each piece of hardware once.
std::vector<Device*> default_devices();

/// Waits for every device that has been used.
void synchronize_all();

}  // namespace skel::runtime
