#pragma once

#include <optional>
#include <set>

#include "compiler/fusion/groups.hpp"
#include "compiler/fusion/kernel.hpp"

namespace skel::fusion {

/// Builds a group's kernel by pushing its position down through the program, so that views become index
/// arithmetic. `stored` holds the nodes that are in memory: the group loads those of others, and writes its
/// own. The kernel's axes are the group's, in the group's order.
Kernel inline_group(const Program& program, const Group& group, const std::set<NodeId>& stored,
                    symbolic::Algebra& algebra, symbolic::Facts& facts);

/// For a group that only stacks a few arrays along its last axis, as the channels of an image are: a kernel
/// without that axis, which stores all of a row at each point. The arrays then share their work, and lanes
/// are not spent on so short an axis.
std::optional<Kernel> inline_stack(const Program& program, const Group& group, const std::set<NodeId>& stored,
                                   symbolic::Algebra& algebra, symbolic::Facts& facts);

}  // namespace skel::fusion
