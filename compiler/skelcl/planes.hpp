#pragma once

#include <span>
#include <vector>

#include "compiler/skelcl/device_data.hpp"
#include "skel/device.hpp"

// A container's array has the words of a struct or a vector along its last axis. A function takes and gives
// them apart, as one *plane* for each word.
namespace skelcl::detail {

using Planes = std::vector<Handle>;

std::size_t word_count(const ElementType& type);

Planes planes_of(const Handle& packed, const ElementType& type);
Handle packed(const Planes& planes, const ElementType& type);

/// One value of the host's, as planes of rank 0.
Planes constant_planes(const ElementType& type, const std::byte* bytes, skel::Device device);

}  // namespace skelcl::detail
