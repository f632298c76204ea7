#pragma once

#include <cstdint>
#include <memory>

#include "runtime/memory/pool.hpp"

namespace skel::runtime {

/// `SKEL_GUARD`: the end of each host buffer that touches memory which cannot be read or written. With
/// either, buffers on every device have exactly their size and are never reused, so other checkers see their
/// bounds too.
enum class Guard : std::uint8_t { None, Before, After };

Guard configured_guard();

std::unique_ptr<MemorySource> make_guarded_memory(Guard guard, MemoryLimits limits);

}  // namespace skel::runtime
