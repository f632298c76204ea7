#pragma once

#include <optional>

#include "compiler/graph/node.hpp"

namespace skel::api {

/// `segment_sum` on a group, or nothing where that gains nothing or the offsets are bad.
///
/// Each member takes a block of the segments, and just their rows. A loop that could read any row would need
/// all of them on every member, which only a small array can afford.
std::optional<Handle> sum_in_blocks(const Handle& x, const Handle& offsets);

}  // namespace skel::api
