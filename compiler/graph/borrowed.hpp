#pragma once

#include <cstddef>

#include "compiler/graph/node.hpp"

// Nodes are pure, but a borrowed one rests on memory that may be overwritten: the user's, or a buffer's.
namespace skel::graph {

/// Borrowers have their own lock, because nodes die both under the graph's lock and outside it. It comes
/// second.
std::mutex& borrowers_mutex();

void note_borrowed(Node& node);
void forget_borrowed(Node& node);

/// The gate before a write from outside: arrays that rest on any of the memory get copies of their own.
void detach_borrowers(runtime::Device& device, runtime::NativeMemory memory, std::size_t bytes);

}  // namespace skel::graph
