#include "runtime/interop/owners.hpp"

#include <pthread.h>

#include <atomic>
#include <list>
#include <mutex>

#include "skel/error.hpp"

namespace skel::runtime {
namespace {

struct Retiree {
  std::shared_ptr<void> owner;
  Event last_use = {};
};

struct Retirees {
  Retirees() {
    const auto unlock = [] { instance().mutex.unlock(); };
    pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
  }

  static Retirees& instance() {
    static auto* const retirees = new Retirees;
    return *retirees;
  }

  std::mutex mutex;
  std::list<Retiree> waiting;
};

/// Made as the library loads, so that `fork` takes this lock after the graph's.
[[maybe_unused]] const Retirees& loaded = Retirees::instance();
constinit std::atomic<bool> has_retirees = false;
thread_local int keeping_scopes = 0;

/// A device that has failed runs nothing more.
bool is_over(const Event& event) noexcept {
  try {
    return event.has_passed();
  } catch (const std::exception&) {
    return true;
  }
}

Event end_of_queued_work(Device& device) noexcept {
  try {
    return device.is_started() ? device.mark() : Event();
  } catch (const std::exception&) {
    return {};
  }
}

class Lease {
 public:
  Lease(Device& device, std::shared_ptr<void> owner) : device_(device) {
    entry_.push_back({std::move(owner)});
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    entry_.front().last_use = end_of_queued_work(device_);
    const bool is_ready = is_over(entry_.front().last_use);
    {
      Retirees& retirees = Retirees::instance();
      const std::lock_guard lock(retirees.mutex);
      retirees.waiting.splice(is_ready ? retirees.waiting.begin() : retirees.waiting.end(), entry_);
      has_retirees = true;
    }
    release_owners();
  }

 private:
  Device& device_;
  /// A list of one, so that retiring allocates nothing.
  std::list<Retiree> entry_;
};

class Loan {
 public:
  Loan(Device& device, const Buffer& buffer, const CallersStream& stream)
      : device_(device),
        stream_(stream),
        // The gate takes another reference to borrowed memory for a running kernel, and would wait for it.
        buffer_(buffer.is_wrapped() ? Buffer() : buffer),
        owner_(buffer.owner()) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    try {
      if (device_.is_started()) take_over_from(stream_, device_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The device has failed or the process is ending, so nothing will reuse the memory.
    }
  }

 private:
  Device& device_;
  CallersStream stream_;
  Buffer buffer_;
  std::shared_ptr<void> owner_;
};

}  // namespace

std::shared_ptr<void> outlast_queued_work(Device& device, std::shared_ptr<void> owner) {
  if (owner.use_count() == 0) return nullptr;
  return std::make_shared<Lease>(device, std::move(owner));
}

void release_owners() noexcept {
  if (!has_retirees.load(std::memory_order_relaxed) || keeping_scopes != 0) return;
  std::list<Retiree> released;
  Retirees& retirees = Retirees::instance();
  const std::lock_guard lock(retirees.mutex);
  // In order, so that a long queue costs one question.
  while (!retirees.waiting.empty() && is_over(retirees.waiting.front().last_use))
    released.splice(released.end(), retirees.waiting, retirees.waiting.begin());
  has_retirees = !retirees.waiting.empty();
}

OwnersKept::OwnersKept() { ++keeping_scopes; }

OwnersKept::~OwnersKept() {
  --keeping_scopes;
  release_owners();
}

std::shared_ptr<void> lend_out(Device& device, const Buffer& buffer, const CallersStream& stream) {
  hand_over_to(stream, device);
  return std::make_shared<Loan>(device, buffer, stream);
}

}  // namespace skel::runtime
