#include "skel/stats.hpp"

#include "runtime/device/counters.hpp"

namespace skel {

RuntimeStats stats() {
  const runtime::Counters& counters = runtime::counters();
  return {.launches = counters.launches,
          .compiles = counters.compiles,
          .allocations = counters.allocations,
          .bytes_copied = counters.bytes_copied,
          .transfers = counters.transfers,
          .peak_bytes = runtime::peak_bytes()};
}

void reset_stats() { runtime::reset_counters(); }

}  // namespace skel
