#pragma once

#include <cstdint>

namespace skel {

/// Totals over all threads and devices since the last `reset_stats`.
struct RuntimeStats {
  std::int64_t launches = 0;
  /// Kernels compiled.
  std::int64_t compiles = 0;
  /// Those that reached the system or the driver, not those that the pool served.
  std::int64_t allocations = 0;
  /// Between memories.
  std::int64_t bytes_copied = 0;
  /// The copies that moved those bytes.
  std::int64_t transfers = 0;
  /// The most that live arrays and scratch took, on the fullest device.
  std::int64_t peak_bytes = 0;
};

RuntimeStats stats();

/// Zeroes the counts, and lowers `peak_bytes` to what is live.
void reset_stats();

}  // namespace skel
