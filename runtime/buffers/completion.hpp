#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <vector>

#include "runtime/cpu/signal.hpp"
#include "runtime/support/origin.hpp"
#include "runtime/support/spin_lock.hpp"

namespace skel::runtime {

class Device;

/// Names a queue whose tasks run, and end, in the order in which they were put there.
enum class QueueId : std::uintptr_t { none };

/// The end of a task, for futures and for the tasks and host accesses that come after it.
class Completion {
 public:
  using Continuation = std::function<void(std::exception_ptr)>;

  bool is_over() const { return over_.count() != 0; }
  /// Throws `DeviceError` in a child of `fork`, where an unfinished task never ends.
  void wait();

  /// These two are set once it is over. The device is null if it never had one.
  const std::exception_ptr& error() const { return error_; }
  Device* device() const { return device_; }

  /// Runs `next` on the thread that calls `end`, or now if one has. For work that will go on the queue
  /// `behind`, it is enough that the task is there already.
  void then(Continuation next, QueueId behind = QueueId::none);

  /// All that the task does to memory is now on that queue.
  void note_queued(QueueId queue) noexcept;
  void end(std::exception_ptr error, Device* device) noexcept;

 private:
  struct Follower {
    Continuation next;
    QueueId behind;
  };

  Origin origin_;
  Signal over_;
  SpinLock lock_;
  bool has_ended_ = false;
  QueueId queue_ = QueueId::none;
  std::exception_ptr error_;
  Device* device_ = nullptr;
  std::vector<Follower> followers_;
};

}  // namespace skel::runtime
