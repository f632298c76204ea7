#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <utility>

#include "skel/device.hpp"

namespace skel {

namespace runtime {
class Completion;
}

/// The end of a task or a transfer. Copies refer to the same one, any thread may use it, and it may outlive
/// its environment. Dropping it neither waits nor cancels.
class Future {
 public:
  /// One that is over.
  Future() = default;
  explicit Future(std::shared_ptr<runtime::Completion> completion) : completion_(std::move(completion)) {}

  /// Whether it is over, well or badly.
  bool is_ready() const;
  /// Returns when the outputs are valid, or throws what the task did.
  void wait() const;
  /// Waits, and tells where the task ran.
  Device device() const;

  /// Calls `function` with the task's error, or with null, once it is over: on one of the environment's
  /// threads, or now if it is over already. It must not throw, nor wait for a task.
  void then(std::function<void(std::exception_ptr)> function) const;

 private:
  std::shared_ptr<runtime::Completion> completion_;
};

}  // namespace skel
