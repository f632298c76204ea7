#pragma once

#include <immintrin.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>
#include <thread>

namespace skel::runtime {

/// A counter that threads wait on. They spin before they sleep, because waking one takes tens of
/// microseconds, and in a loop of launches the next signal comes sooner than that.
class Signal {
 public:
  std::uint32_t count() const { return count_.load(std::memory_order_acquire); }

  void raise() {
    ++count_;
    if (sleepers_ != 0) futex(FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  /// Returns once the count is no longer `seen`.
  void await(std::uint32_t seen) {
    if (spin(seen)) return;
    ++sleepers_;
    while (count_ == seen) futex(FUTEX_WAIT_PRIVATE, seen);
    --sleepers_;
  }

 private:
  static constexpr std::chrono::microseconds spin_time{200};
  static constexpr int pauses_between_yields = 128;

  bool spin(std::uint32_t seen) const {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    do {
      for (int i = 0; i < pauses_between_yields; ++i) {
        if (count() != seen) return true;
        _mm_pause();
      }
      // With more threads than cores, the one that would raise the signal may need this core.
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
  }

  void futex(int operation, std::uint32_t value) {
    syscall(SYS_futex, &count_, operation, value, nullptr, nullptr, 0);
  }

  std::atomic<std::uint32_t> count_ = 0;
  std::atomic<std::uint32_t> sleepers_ = 0;
};

}  // namespace skel::runtime
