#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/buffers/ranges.hpp"

namespace skel::runtime {

class Completion;

/// `Overwrite` needs none of the old values.
enum class Use : std::uint8_t { Read, Update, Overwrite };

/// The tasks that use one buffer: for each of its ranges, the last that writes it and those that read it
/// since. Earlier ones need no record, because the last writer waits for them.
class Claims {
 public:
  using Tasks = std::vector<std::shared_ptr<Completion>>;

  /// One lock for all buffers. A task makes all its claims under it, so no two can wait for each other.
  static std::mutex& mutex();

  /// Adds the unfinished tasks that must come before this one to `earlier`. Needs the lock.
  void add(Range range, Use use, const std::shared_ptr<Completion>& task, Tasks& earlier);

  /// Waits for the tasks that must come before such a use by this thread.
  void wait(Range range, Use use) {
    if (has_any_.load(std::memory_order_acquire)) wait_for_some(range, use);
  }

 private:
  struct Segment {
    std::shared_ptr<Completion> writer;
    Tasks readers;

    bool operator==(const Segment&) const = default;
  };
  using Segments = std::map<std::size_t, Segment>;

  void wait_for_some(Range range, Use use);
  /// Forgets finished tasks and joins equal segments, so that small uses do not slow the large ones after
  /// them.
  void tidy(Range range);
  Segments::iterator split_at(std::size_t position);
  void find_conflicts(Range range, Use use, Tasks& found) const;

  /// Each runs from its key to the next.
  Segments segments_;
  std::atomic<bool> has_any_ = false;
};

}  // namespace skel::runtime
