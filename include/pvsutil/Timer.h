#pragma once

#include <chrono>

namespace pvsutil {

/// Starts when it is made.
class Timer {
 public:
  using time_type = std::chrono::milliseconds::rep;

  void restart() { start_ = Clock::now(); }
  /// The whole milliseconds since the start.
  time_type stop() const {
    return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace pvsutil
