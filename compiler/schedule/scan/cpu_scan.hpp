#pragma once

#include "compiler/schedule/strategies.hpp"

// The constants of the CPU's scans fix the order of float sums, so none depends on the processor or on its
// threads.
namespace skel::schedule {

/// The lanes share a row.
Schedule cpu_scan_along(const Kernel& kernel, const Context& context);
/// Each lane has rows of its own.
Schedule cpu_scan_across(const Kernel& kernel, const Context& context);

}  // namespace skel::schedule
