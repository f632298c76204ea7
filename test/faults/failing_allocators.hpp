#pragma once

#include <cstdint>

namespace skel::test {

enum class Allocator : std::uint8_t {
  /// `operator new`, for skel's own records.
  Objects,
  /// `aligned_alloc`, for the CPU's small arrays. The pool tries again, so all later ones fail too.
  Arrays,
};

/// While it lives, this thread's allocation of that number fails.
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
  std::int64_t remaining_;
};

}  // namespace skel::test
