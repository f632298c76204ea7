#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::runtime {

/// Elements at regular distances in a device's memory, as other libraries describe their arrays.
struct Region {
  Device* device;
  ScalarType type;
  NativeMemory memory;
  /// From `memory` to the element whose indices are all 0.
  std::int64_t byte_offset = 0;
  std::vector<std::int64_t> extents;
  /// In elements. They may be negative or zero.
  std::vector<std::int64_t> strides;

  bool is_empty() const;
  /// Whether it is compact and in row-major order.
  bool is_row_major() const;
  /// Its axes of more than one element, from the longest stride to the shortest.
  std::vector<int> axes_by_stride() const;
};

std::vector<std::int64_t> row_major_strides(std::span<const std::int64_t> extents);

/// A region's memory in the form that kernels take: from an aligned start to the end of its last element.
struct Footprint {
  NativeMemory start;
  std::size_t bytes;
  /// Counted in elements from `start`: the one whose indices are all 0, and the one at the lowest address.
  std::int64_t origin;
  std::int64_t lowest;
};

/// Throws `ShapeError` or `ArgumentError` if it cannot be a region, or its driver knows it not to be one.
void check(const Region& region);

/// It has passed `check`, and is not empty.
Footprint footprint_of(const Region& region);

}  // namespace skel::runtime
