#pragma once

#include <vector>

#include "compiler/fusion/fuse.hpp"

namespace skel::fusion {

/// For each node, at how many positions slices, shifts and pads read it. One with several may be a stage.
std::vector<int> count_shifted_reads(const Program& program);

/// Replaces each run of kernels that can be a chain by one kernel, and notes in the boundaries why others
/// cannot. Their axes must not have been arranged yet.
void form_chains(Fused& fused, const Program& program, const Room& room, symbolic::Algebra& algebra,
                 symbolic::Facts& facts);

}  // namespace skel::fusion
