#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/plan/executable.hpp"

namespace skel::runtime {

/// An array as a program with no compiler holds it: row-major values on one device.
struct DeviceArray {
  ScalarType type;
  std::vector<std::int64_t> extents;
  Buffer buffer;
};

/// Starts a plan whose parameters are its inputs' extents, in order, and returns its outputs.
/// The inputs keep their values.
///
/// Throws `ShapeError` for a wrong rank, a failed guard or a buffer that is too small, `DeviceError` for
/// a buffer on another device, and `Error` for a wrong type or number of inputs.
std::vector<DeviceArray> call(const Executable& executable, std::span<const DeviceArray> inputs);

}  // namespace skel::runtime
