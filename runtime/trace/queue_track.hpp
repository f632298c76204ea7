#pragma once

#include <deque>
#include <mutex>

#include "runtime/device/device.hpp"
#include "runtime/trace/trace_file.hpp"

namespace skel::runtime::trace {

/// The track of one queue of a CUDA or OpenCL device. Work is timed by an event on either side of it, and is
/// written once both have passed, so tracing makes no thread wait for the device.
class QueueTrack {
 public:
  QueueTrack(TraceFile& file, Device& device, Channel channel);

  /// A thread holds it from `mark` to `add`, so that no other's work comes between. All below need it.
  std::mutex& mutex() { return mutex_; }

  Event mark() { return device_.mark(channel_); }
  /// The slice begins when the host began to queue the work, and `start` is from then.
  void add(Slice slice, Event start);
  void write_finished();
  void wait();

 private:
  struct Queued {
    Slice slice;
    Event start;
    Event end;
  };

  TraceFile& file_;
  Device& device_;
  Channel channel_;
  Track track_;
  std::mutex mutex_;
  std::deque<Queued> queued_;
  /// The last event that was placed on the host's clock, and its time there.
  Event anchor_;
  Clock::time_point anchor_time_;
};

}  // namespace skel::runtime::trace
