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

/// Aims for kernels of at most `argument_limit` buffers and values. The count is an estimate until they are
/// scheduled.
Fused fuse(const Program& program, int argument_limit, symbolic::Algebra& algebra, symbolic::Facts& facts);

}  // namespace skel::fusion
