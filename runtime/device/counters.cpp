#include "runtime/device/counters.hpp"

#include "runtime/memory/pool.hpp"

namespace skel::runtime {

Counters& counters() {
  static constinit Counters totals{};
  return totals;
}

std::int64_t peak_bytes() { return static_cast<std::int64_t>(Pool::highest_peak()); }

void reset_counters() {
  Counters& totals = counters();
  totals.launches = totals.compiles = totals.allocations = totals.bytes_copied = totals.transfers = 0;
  Pool::reset_peaks();
}

}  // namespace skel::runtime
