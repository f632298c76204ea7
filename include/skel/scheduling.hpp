#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace skel {

/// Which device a task takes, among those that it may run on and that have the memory.
enum class Placement : std::uint8_t {
  /// The one that holds its data, else the least loaded. It waits for a saturated device that holds its data
  /// only as long as moving the data would take.
  balanced,
  /// The first, whatever its load.
  first_fit,
  /// The next in turn that is not saturated.
  round_robin,
  /// As `balanced`, but it waits `longest_wait` for the device that holds its data.
  near_data,
};

/// Which waiting task is placed next.
enum class TaskOrder : std::uint8_t {
  /// The oldest, so that none overtakes another.
  fifo,
  /// The oldest that fits.
  first_that_fits,
};

struct SchedulingPolicy {
  Placement placement = Placement::balanced;
  TaskOrder order = TaskOrder::fifo;
  /// A device with this many unfinished tasks is saturated.
  int saturation = 4;
  std::chrono::milliseconds longest_wait{100};
};

/// How tasks get their devices. If skel-sched is listening it decides, by its own policy.
struct Scheduling {
  SchedulingPolicy policy;
  /// Where skel-sched listens, if not at `SKEL_SCHED_SOCKET` or the usual place. Empty text means: use none.
  std::optional<std::string> socket;
};

}  // namespace skel
