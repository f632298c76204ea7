#pragma once

#include <string>
#include <vector>

#include "compiler/split/phasing.hpp"

namespace skel::split {

/// Runs a phase on one device, a chunk at a time, and waits for it. While one chunk is computed, the next is
/// copied in and the last copied out. Stored steps, and the results for the targets, have one whole node.
std::vector<SharedParts> run_in_turn(runtime::Device& device, const Steps& steps, const Phase& phase,
                                     std::string* report);

}  // namespace skel::split
