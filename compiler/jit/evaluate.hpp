#pragma once

#include <cstddef>
#include <span>

#include "compiler/graph/node.hpp"

namespace skel::jit {

/// Starts computing the nodes together and makes them `Kind::Stored`. They may be on several devices.
void evaluate(std::span<graph::Node* const> roots);

/// Evaluates the node and returns its memory, on which work may still be queued. This and `copy_out` throw
/// `IndexError` if a bad index has spoiled it.
runtime::Buffer buffer_of(graph::Node& root);

/// Puts the node's values in host memory of exactly their size, and waits. On the CPU a pending node is
/// computed straight into it. Arrays that borrow any of that memory keep their values.
void copy_out(graph::Node& root, std::span<std::byte> destination);

}  // namespace skel::jit
