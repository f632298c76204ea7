#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/plan/plan.hpp"

namespace skel::runtime {

/// A plan with its kernels loaded on a device. Any number of threads may run it at once.
class Executable {
 public:
  /// Loads the plan's kernels. Throws `DeviceError` if the plan is for another kind of device.
  Executable(Plan plan, Device& device);
  /// Takes kernels that are already loaded, one for each of the plan's.
  Executable(Plan plan, Device& device, std::vector<std::shared_ptr<LoadedKernel>> kernels);

  const Plan& plan() const { return plan_; }
  Device& device() const { return *device_; }

  /// Queues the steps on a device with the same hardware. `values` are the evaluated formulas, and `slots`
  /// has `slot_count` entries, of which the inputs are filled, and any outputs that the caller provides.
  /// `expendable` marks the inputs that may be overwritten. Afterwards the outputs are filled. Allocates no
  /// host memory once warm.
  ///
  /// No input is overwritten while an allocation can still fail, so a `MemoryError` leaves them intact.
  void run(Device& device, std::span<const std::int64_t> values, std::span<Buffer> slots,
           const std::vector<bool>& expendable) const;

 private:
  class Run;

  Plan plan_;
  Device* device_;
  std::vector<std::shared_ptr<LoadedKernel>> kernels_;
  /// The first step that may take a donor: from here on, every allocation precedes every launch.
  std::size_t first_donating_step_;
};

}  // namespace skel::runtime
