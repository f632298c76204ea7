#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/cpu/signal.hpp"
#include "runtime/support/spin_lock.hpp"

namespace skel::runtime {

class Device;

/// The end of a task, for futures and for the tasks and host accesses that come after it.
class Completion {
 public:
  using Continuation = std::function<void(std::exception_ptr)>;

  bool is_over() const { return over_.count() != 0; }
  void wait() { over_.await(0); }

  /// These two are set once it is over. The device is null if it never had one.
  const std::exception_ptr& error() const { return error_; }
  Device* device() const { return device_; }

  /// Runs `next` on the thread that calls `end`, or now if one has.
  void then(Continuation next) {
    {
      const std::lock_guard lock(lock_);
      if (!has_ended_) return continuations_.push_back(std::move(next));
    }
    next(error_);
  }

  void end(std::exception_ptr error, Device* device) noexcept {
    {
      const std::lock_guard lock(lock_);
      error_ = std::move(error);
      device_ = device;
      has_ended_ = true;
    }
    over_.raise();
    for (const Continuation& next : std::exchange(continuations_, {})) next(error_);
  }

 private:
  Signal over_;
  SpinLock lock_;
  bool has_ended_ = false;
  std::exception_ptr error_;
  Device* device_ = nullptr;
  std::vector<Continuation> continuations_;
};

}  // namespace skel::runtime
