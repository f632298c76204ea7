#pragma once

#include <chrono>
#include <span>

#include "runtime/placement/ledger.hpp"
#include "skel/scheduling.hpp"

namespace skel::runtime::placement {

/// What a policy makes of a task's prospects.
struct Choice {
  /// Null if the task must wait.
  const Prospect* best = nullptr;
  /// How long it is worth waiting for a device that holds more of the task's data, before taking `best`.
  std::chrono::nanoseconds patience{0};
  /// Whether it waits for the load on all its devices to fall, as later tasks for those then should.
  bool is_saturated = false;
};

/// `prospects` are in the order of the process's devices. `turn` is the one after the last that it was given.
Choice choose(const SchedulingPolicy& policy, std::span<const Prospect> prospects, std::size_t turn);

/// Throws `ArgumentError`.
void validate(const SchedulingPolicy& policy);

}  // namespace skel::runtime::placement
