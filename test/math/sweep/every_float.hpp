#pragma once

#include <cstdint>

#include "test/math/samples.hpp"

namespace skel::test {

struct Sweep {
  /// In ulps, against the `double` function. Infinite for a wrong sign, NaN or infinity.
  double worst_error;
  float worst_argument;
  /// Of all results, with NaNs alike: devices that agree give the same.
  std::uint64_t digest;
};

/// Runs a function of one argument, on the current device, on each `float` whose bits `stride` divides.
Sweep sweep_floats(Op op, std::uint32_t stride);

}  // namespace skel::test
