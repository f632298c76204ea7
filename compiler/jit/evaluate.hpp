#pragma once

#include <cstddef>
#include <span>

#include "compiler/graph/node.hpp"
#include "compiler/split/phases.hpp"

namespace skel::jit {

/// Starts computing the nodes together and makes them `Kind::Stored`. They may be on several devices.
void evaluate(std::span<graph::Node* const> roots);

/// Evaluates a node that is not on a group, and returns its memory, on which work may still be queued. This
/// and `copy_out` throw `IndexError` if a bad index has spoiled it.
runtime::Buffer memory_of(graph::Node& root);
/// The same, but always the device's memory: a node that `is_on_host` is copied there.
runtime::Buffer buffer_of(graph::Node& root);

/// These are for nodes on one group, which are not empty. The first evaluates.
split::SharedParts parts_of(graph::Node& root);
split::Loan lend(std::span<graph::Node* const> roots, const split::Loan::Choice& choose);

/// Starts computing a pending node straight into memory of its size on its device, which runs kernels and is
/// no group. Fails if the memory is not aligned to an element, or if storing the node is worth more.
bool compute_into(graph::Node& root, const runtime::Buffer& destination);

/// Puts the node's values in host memory of exactly their size, and waits. On the CPU a pending node is
/// computed straight into it. Arrays that borrow any of that memory keep their values.
void copy_out(graph::Node& root, std::span<std::byte> destination);

}  // namespace skel::jit
