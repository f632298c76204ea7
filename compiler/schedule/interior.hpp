#pragma once

#include <set>
#include <vector>

#include "compiler/fusion/kernel.hpp"

namespace skel::schedule {

/// A kernel as it is away from its borders, where a clamped or padded read is a plain one. Without it,
/// every such read would be a gather.
struct Interior {
  fusion::Kernel kernel;
  /// Where it is valid. Each position is linear along the axis, and does not involve later axes.
  std::vector<fusion::Bound> bounds;
};

Interior find_interior(const fusion::Kernel& kernel, int axis);

/// Of bounds that differ only by a constant, the lowest and the highest, which imply the rest.
std::vector<fusion::Bound> outermost(const std::set<fusion::Bound>& bounds);

}  // namespace skel::schedule
