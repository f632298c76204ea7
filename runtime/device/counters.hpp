#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace skel::runtime {

/// What `skel::stats` reports, but for `peak_bytes`, which the pools keep.
struct Counters {
  std::atomic<std::int64_t> launches;
  std::atomic<std::int64_t> compiles;
  std::atomic<std::int64_t> allocations;
  std::atomic<std::int64_t> bytes_copied;
  std::atomic<std::int64_t> transfers;

  /// Notes one copy between memories.
  void count_transfer(std::size_t bytes) {
    bytes_copied.fetch_add(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
    transfers.fetch_add(1, std::memory_order_relaxed);
  }
};

Counters& counters();

/// The most bytes that buffers have held at once on any one device.
std::int64_t peak_bytes();

/// Zeroes the counters, and lowers `peak_bytes` to what is live.
void reset_counters();

}  // namespace skel::runtime
