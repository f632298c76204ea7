#pragma once

#include <span>
#include <vector>

#include "compiler/graph/node.hpp"

namespace skel::reference {

/// Interprets the recorded graph, unfused and one element at a time, as the standard for the other devices.
///
/// `nodes` lists every operand before its readers, and starts from stored nodes on the reference device.
/// Returns the values of `outputs`, which are among `nodes`. Then follows a status for each of them that
/// `is_fallible`. Changes no node.
std::vector<runtime::Buffer> interpret(std::span<graph::Node* const> nodes,
                                       std::span<graph::Node* const> outputs);

}  // namespace skel::reference
