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

/// Throws `ShapeError` if no array can have these extents.
std::size_t bytes_of(ScalarType type, std::span<const std::int64_t> extents);

/// Starts a plan whose parameters are its inputs' extents, in order, and returns its outputs.
/// The inputs keep their values. The extents of the last `constant_count` are no parameters.
///
/// Throws `ShapeError` for a wrong rank, a failed guard or a buffer that is too small, `DeviceError` for
/// a buffer on another device, and `Error` for a wrong type or number of inputs.
std::vector<DeviceArray> call(const Executable& executable, std::span<const DeviceArray> inputs,
                              std::size_t constant_count = 0);

}  // namespace skel::runtime
