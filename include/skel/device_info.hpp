#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "skel/device.hpp"

namespace skel {

struct DeviceInfo {
  /// The text that opens it.
  std::string id;
  /// The hardware's own name.
  std::string name;
  std::string vendor;
  DeviceClass device_class = DeviceClass::cpu;
  /// False in a child of `fork`, for a device that the parent had started.
  bool is_available = true;
  std::size_t memory_bytes = 0;
  /// The most that one buffer may take.
  std::size_t largest_buffer_bytes = 0;
  /// What the work-items of a group can share.
  std::size_t local_memory_bytes = 0;
  /// Threads on the CPU, multiprocessors on a GPU.
  int processing_elements = 1;
  int clock_megahertz = 0;
  bool has_double = true;
  int dimensions = 3;
  /// The most work-items in a group, in all and along each dimension.
  std::size_t largest_group = 0;
  std::array<std::size_t, 3> largest_group_extents{};
};

}  // namespace skel
