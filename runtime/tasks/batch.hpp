#pragma once

#include <span>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/tasks/job.hpp"

namespace skel::runtime::tasks {

/// Jobs that start together on one device, and share one wait. No two of them conflict.
///
/// A small copy costs the driver as much as a launch. So the small ranges of all the jobs are packed in one
/// parcel, as inputs, in-outs and then outputs, and it takes one copy to send the first two and one to bring
/// back the last two. OpenCL cannot point into the parcel, so there each range has a buffer and its own
/// copies.
class Batch {
 public:
  Batch(Device& device, std::size_t device_position) : position(device_position), device_(device) {}

  /// Queues the copies and the kernels. These two leave failures in the jobs.
  void start() noexcept;
  /// Those of the started jobs for which `finish` has no memory left to change.
  Claims::Tasks wholly_queued() const;
  /// Waits, brings the outputs to the host, and lets go of the memory.
  void finish() noexcept;

  /// That of the device, among the environment's.
  std::size_t position;
  std::vector<Job*> jobs;
  bool is_second_try = false;

 private:
  /// An argument that is host memory, and not resident.
  struct Slice {
    Job* job;
    std::size_t index;
    std::span<std::byte> host;
    bool is_sent;
    bool is_returned;
    bool is_packed;
    std::size_t offset = 0;
    /// Unless the kernel finds it in the parcel, or in the host's memory itself.
    Buffer memory = {};
  };

  void list_slices();
  void pack();
  void launch(Job& job, std::span<Slice> slices);
  NativeMemory place(Slice& slice, const Parameter* parameter);
  bool may_stay_on_host(const Slice& slice, const Parameter& parameter) const;
  std::span<std::byte> in_parcel(const Slice& slice) const;
  void deliver(Job& job, std::span<Slice> slices);
  template <class Step>
  void for_each_job(const Step& step) noexcept;
  void fail_all() noexcept;

  Device& device_;
  /// In the order of their jobs.
  std::vector<Slice> slices_;
  Buffer host_parcel_;
  Buffer device_parcel_;
  Range returned_;
  Event end_;
};

}  // namespace skel::runtime::tasks
