#pragma once

#include <vector>

#include "compiler/fusion/groups.hpp"
#include "compiler/fusion/kernel.hpp"

namespace skel::fusion {

/// A program's kernels, in the order in which they run, each with the group that it was made from.
struct Fused {
  std::vector<Group> groups;
  std::vector<Kernel> kernels;
};

/// All that fusion knows of the device.
struct Room {
  /// The most buffers and values that a kernel should take. The count is an estimate until it is scheduled.
  int arguments;
  bool is_gpu;
};

Fused fuse(const Program& program, const Room& room, symbolic::Algebra& algebra, symbolic::Facts& facts);

}  // namespace skel::fusion
