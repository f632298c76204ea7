#pragma once

#include <xmmintrin.h>

namespace skel::runtime {

/// While it lives, this thread rounds to nearest, keeps denormals and traps nothing. It then restores the
/// caller's environment, exception flags included.
///
/// The C++ compiler may move arithmetic on local values across it: guard calls, or work on memory.
class DefaultFloatEnvironment {
 public:
  // Writing the register stalls the pipeline, and is seldom needed.
  DefaultFloatEnvironment() : callers_(_mm_getcsr()) {
    if ((callers_ & ~exception_flags) != default_controls) _mm_setcsr(default_controls);
  }
  ~DefaultFloatEnvironment() {
    if (_mm_getcsr() != callers_) _mm_setcsr(callers_);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  static constexpr unsigned exception_flags = _MM_EXCEPT_MASK;
  static constexpr unsigned default_controls = _MM_MASK_MASK;

  unsigned callers_;
};

}  // namespace skel::runtime
