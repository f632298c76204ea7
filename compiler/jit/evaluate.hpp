#pragma once

#include <span>

#include "compiler/graph/node.hpp"
#include "compiler/split/members.hpp"
#include "compiler/split/phases.hpp"

namespace skel::jit {

/// Throws `Error` while this thread traces a function. All that evaluates does so first.
void forbid_in_trace();

/// Starts computing the nodes together and makes them `Kind::Stored`. They may be on several devices.
void evaluate(std::span<graph::Node* const> roots);

/// Evaluates a node that is not on a group. Its status may say that a bad index has spoiled it.
split::Memory unchecked_memory_of(graph::Node& root);

/// These are for nodes on one group, which are not empty. The first evaluates.
split::SharedParts parts_of(graph::Node& root);
split::Loan lend(std::span<graph::Node* const> roots, const split::Loan::Choice& choose);

/// Starts computing a pending node straight into memory of its size on its device, which runs kernels and is
/// no group. Fails if the memory is not aligned to an element, or if storing the node is worth more.
bool compute_into(graph::Node& root, const runtime::Buffer& destination);

}  // namespace skel::jit
