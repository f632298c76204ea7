#pragma once

#include <memory>
#include <vector>

#include "runtime/placement/demand.hpp"
#include "skel/scheduling.hpp"

namespace skel::runtime::placement {

/// Gives one process's tasks their devices: through skel-sched while that answers, and otherwise by itself.
///
/// Any thread may call it. `Decisions` are called under its lock, from within any of these calls or from a
/// thread of its own, so they should only queue work, and must not call back.
class Placer {
 public:
  /// Throws `ArgumentError` for a bad policy or too many devices.
  Placer(const std::vector<DeviceOffer>& devices, const Scheduling& scheduling, Decisions& decisions);
  ~Placer();

  /// Asks for a device for a task that is ready to run. Throws `MemoryError` if it could never fit.
  void request(TaskId task, Demand demand);
  /// A task that was placed has ended, well or badly.
  void finish(TaskId task);
  /// The data's copies on those devices were freed, or will be when the running tasks that use them end.
  void drop(DataId data, DeviceSet devices = every_device);
  /// Answers `Decisions::evict`.
  void evicted(DataId data, std::size_t device);

  /// Whether skel-sched is deciding.
  bool uses_daemon() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace skel::runtime::placement
