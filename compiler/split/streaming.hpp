#pragma once

#include <string>
#include <vector>

#include "compiler/split/phases.hpp"

namespace skel::split {

/// Evaluates a job that does not fit its one device, and gives a stored node for each output.
///
/// This is the rewrite for groups, with *chunks* for members. They take turns on the device, and every array
/// that is stored lies whole, on the device or on the host. Throws `MemoryError` if a chunk needs more than
/// there is. With a `report`, nothing is allocated, moved or run, and that text says what would be.
std::vector<Handle> stream(const Job& job, runtime::Device& device, std::string* report = nullptr);

}  // namespace skel::split
