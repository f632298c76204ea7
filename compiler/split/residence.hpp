#pragma once

#include <cstddef>

#include "compiler/graph/node.hpp"

// Where an array on one device lies: in that device's memory if there is room, and otherwise in the host's.
namespace skel::split {

/// Whether the device has less memory than its arrays could have on the host.
bool can_stream(runtime::Device& device);

/// What the device's arrays and buffers have left of its memory.
std::size_t free_bytes(runtime::Device& device);

/// Whether that many more bytes would still leave the device enough to stream through, and `spare_bytes`.
bool has_room(runtime::Device& device, std::size_t bytes, std::size_t spare_bytes = 0);

/// A stored array that is not empty, with uninitialised elements. It lies on the host unless the device
/// `has_room`. Throws `MemoryError` if it fits in neither.
Handle allocate_array(ScalarType type, const Shape& shape, runtime::Device& device,
                      std::size_t spare_bytes = 0);

/// The size of its elements. It saturates far beyond any memory, so that sums of it cannot overflow.
std::size_t bytes_of(const graph::Node& node);

}  // namespace skel::split
