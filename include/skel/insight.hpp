#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "skel/array.hpp"
#include "skel/detail/ranges.hpp"

// Shows what the compiler makes of a program, and what running it has cost.
namespace skel {

namespace detail::untyped {

std::string explain(const std::vector<Handle>& roots);
std::string emit(std::string_view stage, std::string_view target, const std::vector<Handle>& roots);

}  // namespace detail::untyped

/// The kernels that `eval(arrays...)` would run, what each fuses and moves, and why each boundary exists.
template <detail::ArrayOrRange... X>
std::string explain(X&&... arrays) {
  return detail::untyped::explain(detail::handles_of(arrays...));
}

/// The "graph", "kernel", "llvm" or "code" for "cpu", "cuda:sm_NN" or "opencl". It needs no such device.
template <detail::ArrayOrRange... X>
std::string emit(std::string_view stage, std::string_view target, X&&... arrays) {
  return detail::untyped::emit(stage, target, detail::handles_of(arrays...));
}

/// Totals over all threads and devices since the last `reset_stats`.
struct RuntimeStats {
  std::int64_t launches = 0;
  /// Kernels compiled.
  std::int64_t compiles = 0;
  /// Those that reached the system or the driver, not those that the pool served.
  std::int64_t allocations = 0;
  /// Between memories.
  std::int64_t bytes_copied = 0;
  /// The most that live arrays and scratch took, on the fullest device.
  std::int64_t peak_bytes = 0;
};

RuntimeStats stats();

/// Zeroes the counts, and lowers `peak_bytes` to what is live.
void reset_stats();

}  // namespace skel
