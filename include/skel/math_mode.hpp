#pragma once

#include <cstdint>

namespace skel {

/// How freely floating-point operations may be computed.
enum class Math : std::uint8_t {
  precise,       ///< IEEE 754 operations as written, with the same bits on every device.
  fast,          ///< Also allows contraction, flushed denormals and hardware approximations.
  reproducible,  ///< As `precise`, and sums have the same bits too, however they are divided.
};

/// Sets the mode of everything that this thread records while the scope lives.
class MathScope {
 public:
  [[nodiscard]] explicit MathScope(Math mode);
  ~MathScope();
  MathScope(const MathScope&) = delete;
  MathScope& operator=(const MathScope&) = delete;

 private:
  Math outer_;
};

/// The mode of this thread's innermost `MathScope`, else `SKEL_MATH`, else `precise`.
Math current_math();

}  // namespace skel
