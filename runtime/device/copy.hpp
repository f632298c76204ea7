#pragma once

#include "runtime/device/device.hpp"

namespace skel::runtime {

/// A copy between buffers of any two devices, which may be the same one. Neither is a group.
struct Copy {
  Device* from_device;
  Buffer from;
  Device* to_device;
  Buffer to;
  Rows rows;
};

/// Queues the copies after the work now queued on their devices, and before later work. They may overlap
/// each other, so none may write what another reads or writes. Each that changes device is one transfer.
void copy(std::span<const Copy> copies);
inline void copy(const Copy& one) { copy({&one, 1}); }

/// Starts a copy after the work now queued on both devices, but lets later work overlap it. Both devices must
/// `await` the result before they use those bytes or release the buffers.
[[nodiscard]] Event start_copy(const Copy& copy);

}  // namespace skel::runtime
