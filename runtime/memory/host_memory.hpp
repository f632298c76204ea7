#pragma once

#include <memory>

#include "runtime/memory/pool.hpp"

namespace skel::runtime {

/// The host's memory. Large blocks are on huge pages, and are refused unless the system can back them.
std::unique_ptr<MemorySource> make_host_memory();

}  // namespace skel::runtime
