#pragma once

#include <atomic>
#include <cstdint>

namespace skel::test {

enum class Allocator : std::uint8_t {
  /// `operator new`, on this thread.
  Objects,
  /// Either function on other threads, such as the compiler's.
  OthersObjects,
  /// `aligned_alloc`, on this thread, for the CPU's small arrays. The pool tries again, so all later ones
  /// fail too.
  Arrays,
};

/// While it lives, the allocation of that number fails.
class FailingAllocation {
 public:
  FailingAllocation(Allocator allocator, std::int64_t number);
  ~FailingAllocation();
  FailingAllocation(const FailingAllocation&) = delete;
  FailingAllocation& operator=(const FailingAllocation&) = delete;

  bool has_failed() const { return remaining_ < 0; }
  /// Counts an allocation.
  bool refuses(Allocator allocator);

 private:
  Allocator allocator_;
  std::atomic<std::int64_t> remaining_;
};

}  // namespace skel::test
