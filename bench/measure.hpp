#pragma once

#include <cstdint>
#include <optional>

#include "bench/workloads.hpp"

namespace skel::bench {

struct Measurement {
  /// The median over batches of one call: recording, evaluating and allocating the results.
  double milliseconds = 0;
  /// The call that compiles. Making the inputs has already started the device, and usually the compiler.
  double first_call_milliseconds = 0;
  std::int64_t input_bytes = 0;
  std::int64_t output_bytes = 0;
  std::int64_t peak_bytes = 0;
  /// Over all the timed calls, which follow three passes.
  std::int64_t warm_allocations = 0;
  std::int64_t launches_per_call = 0;
};

struct Method {
  /// Without it, a batch has as many as make it long enough to time.
  std::optional<int> calls;
  /// Whether the inputs are copied from the host, so that the first call is the process's first kernel.
  bool has_host_inputs = false;
};

/// Times the workload on the current device and in the current math mode. Throws if its values are wrong.
Measurement measure(const Workload& workload, Scale scale, const Method& method);

/// How fast the current device takes a large copy from pinned memory, at best, while it copies that share of
/// as many bytes back.
double pinned_bytes_per_millisecond(double returned_share);

}  // namespace skel::bench
