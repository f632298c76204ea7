#pragma once

#include "runtime/device/stream.hpp"

namespace skel::runtime {

/// Copies within the host's memory, on all of the CPU's threads if there is enough to share.
void copy_rows(std::span<std::byte> to, std::span<const std::byte> from, const Rows& rows);

}  // namespace skel::runtime
