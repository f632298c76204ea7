#pragma once

#include <fpu_control.h>
#include <xmmintrin.h>

#include <cfenv>
#include <cstdint>

namespace skel::runtime {

/// While it lives, this thread rounds to nearest, keeps denormals and traps nothing. It then restores the
/// caller's environment, exception flags included. That covers the x87 unit, which drivers may use.
///
/// The C++ compiler may move arithmetic on local values across it: guard calls, or work on memory.
class DefaultFloatEnvironment {
 public:
  // Writing the registers stalls the pipeline, and is seldom needed.
  DefaultFloatEnvironment() : callers_(Registers::read()) {
    if ((callers_.sse & ~exception_flags) != default_controls) _mm_setcsr(default_controls);
    if (const fpu_control_t controls = _FPU_DEFAULT; callers_.x87_controls != controls) _FPU_SETCW(controls);
  }
  ~DefaultFloatEnvironment() {
    const Registers now = Registers::read();
    if (now.x87_controls != callers_.x87_controls || now.x87_flags != callers_.x87_flags) restore_x87();
    if (now.sse != callers_.sse) _mm_setcsr(callers_.sse);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  static constexpr unsigned exception_flags = _MM_EXCEPT_MASK;
  static constexpr unsigned default_controls = _MM_MASK_MASK;

  struct Registers {
    static Registers read() {
      Registers registers{.sse = _mm_getcsr()};
      _FPU_GETCW(registers.x87_controls);
      asm volatile("fnstsw %0" : "=a"(registers.x87_flags));
      registers.x87_flags &= exception_flags;
      return registers;
    }

    unsigned sse;
    fpu_control_t x87_controls;
    std::uint16_t x87_flags;
  };

  void restore_x87() const {
    std::fenv_t environment;
    std::fegetenv(&environment);
    environment.__control_word = callers_.x87_controls;
    environment.__status_word = callers_.x87_flags;
    std::fesetenv(&environment);
  }

  Registers callers_;
};

}  // namespace skel::runtime
