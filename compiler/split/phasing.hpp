#pragma once

#include <optional>
#include <vector>

#include "compiler/split/demand.hpp"

// Cuts the steps into phases. Within one, no member waits for another.
namespace skel::split {

struct Phase {
  Demand demand;
  /// The positions of the steps that it stores.
  std::vector<std::size_t> targets;
};

/// All that is to be stored and waits for no cut. There is none once the outputs are stored.
std::optional<Phase> next_phase(Steps& steps);

/// Notes what the phase computes, and lets go of the stored steps that no later one reads.
void retire(Steps& steps, const Phase& phase);

/// Stands for parts that nothing will read.
inline SharedParts spent() { return std::make_shared<const Parts>(); }

}  // namespace skel::split
