#pragma once

#include <set>

#include "compiler/fusion/groups.hpp"
#include "compiler/fusion/kernel.hpp"

namespace skel::fusion {

/// Builds a group's kernel by pushing its position down through the program, so that views become index
/// arithmetic. `stored` holds the nodes that are in memory: the group loads those of others, and writes its
/// own. The kernel's axes are the group's, in the group's order.
Kernel inline_group(const Program& program, const Group& group, const std::set<NodeId>& stored,
                    symbolic::Algebra& algebra, symbolic::Facts& facts);

}  // namespace skel::fusion
