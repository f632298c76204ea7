#pragma once

#include <cstddef>
#include <span>

#include "compiler/graph/node.hpp"

namespace skel::jit {

// Hands out the values of a node. All of these throw `IndexError` if a bad index has spoiled it.

/// Evaluates a node that is not on a group, and returns its memory, on which work may still be queued.
runtime::Buffer memory_of(graph::Node& root);
/// The same, but always the device's memory: a node that `is_on_host` is copied there.
runtime::Buffer buffer_of(graph::Node& root);

/// Puts the node's values in host memory of exactly their size, and waits. On the CPU a pending node is
/// computed straight into it. Arrays that borrow any of that memory keep their values.
void copy_out(graph::Node& root, std::span<std::byte> destination);

}  // namespace skel::jit
