#include "runtime/buffers/completion.hpp"

#include <mutex>
#include <utility>

#include "skel/error.hpp"

namespace skel::runtime {
namespace {

DeviceError left_in_parent() {
  return DeviceError("the task was unfinished at fork, and runs only in the parent");
}

}  // namespace

void Completion::wait() {
  if (is_over()) return;
  if (origin_.is_inherited()) throw left_in_parent();
  over_.await(0);
}

void Completion::then(Continuation next, QueueId behind) {
  if (is_over()) return next(error_);
  if (origin_.is_inherited()) return next(std::make_exception_ptr(left_in_parent()));
  std::unique_lock lock(lock_);
  if (!has_ended_ && (behind == QueueId::none || behind != queue_))
    return followers_.push_back({std::move(next), behind});
  std::exception_ptr error = error_;
  lock.unlock();
  next(std::move(error));
}

void Completion::note_queued(QueueId queue) noexcept {
  std::vector<Follower> ready;
  {
    const std::lock_guard lock(lock_);
    if (has_ended_) return;
    queue_ = queue;
    for (Follower& follower : std::exchange(followers_, {}))
      (follower.behind == queue ? ready : followers_).push_back(std::move(follower));
  }
  for (const Follower& follower : ready) follower.next(nullptr);
}

void Completion::end(std::exception_ptr error, Device* device) noexcept {
  {
    const std::lock_guard lock(lock_);
    error_ = std::move(error);
    device_ = device;
    has_ended_ = true;
  }
  over_.raise();
  for (const Follower& follower : std::exchange(followers_, {})) follower.next(error_);
}

}  // namespace skel::runtime
