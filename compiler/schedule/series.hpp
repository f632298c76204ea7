#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/fusion/chain.hpp"

namespace skel::schedule {

/// Consecutive stages of a chain that can share one copy of their code, as time steps can. They differ only
/// in their scalars, and in numbers that grow evenly: their extents, their places in the layout, the ages and
/// offsets of their taps, and where their windows start in memory.
struct Series {
  std::size_t first;
  int length = 1;
};

/// Every stage is in one series, if need be alone.
std::vector<Series> find_series(std::span<const fusion::Stage> stages, const fusion::ChainLayout& layout,
                                const std::map<NodeId, int>& window_starts, symbolic::Algebra& algebra);

}  // namespace skel::schedule
