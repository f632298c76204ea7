#include "skel/runtime/future.hpp"

#include "runtime/api/device_access.hpp"
#include "runtime/buffers/completion.hpp"
#include "skel/error.hpp"

namespace skel {

bool Future::is_ready() const { return !completion_ || completion_->is_over(); }

void Future::wait() const {
  if (!completion_) return;
  completion_->wait();
  if (completion_->error()) std::rethrow_exception(completion_->error());
}

Device Future::device() const {
  wait();
  if (!completion_) throw ArgumentError("device: this future is of no task");
  return api::public_device(*completion_->device());
}

void Future::then(std::function<void(std::exception_ptr)> function) const {
  if (completion_)
    completion_->then(std::move(function));
  else
    function(nullptr);
}

}  // namespace skel
