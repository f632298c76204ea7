#pragma once

#include <string_view>

#include "runtime/cache/disk_cache.hpp"
#include "runtime/device/target.hpp"

namespace skel::jit {

/// The place on disk for what this build of the compiler makes of `input`, whatever the target. `kind` says
/// what that is.
runtime::CacheSlot cache_slot(std::string_view kind, std::string_view input);

/// The same for one target, which on the CPU includes the host's processor.
runtime::CacheSlot cache_slot(std::string_view kind, std::string_view input, const runtime::Target& target);

}  // namespace skel::jit
