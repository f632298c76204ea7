#pragma once

#include <atomic>
#include <thread>

namespace skel::runtime {

/// For sections of a few instructions: it takes one atomic operation where a mutex takes two.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) std::this_thread::yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace skel::runtime
