#pragma once

#include <cstddef>
#include <span>

#include "compiler/graph/node.hpp"

// Nodes are pure, but a borrowed one rests on memory that the user may ask skel to overwrite.
namespace skel::graph {

/// Borrowers have their own lock, because nodes die both under the graph's lock and outside it. It comes
/// second.
std::mutex& borrowers_mutex();

void note_borrowed(Node& node);
void forget_borrowed(Node& node);

/// The gate before a write to the user's memory: arrays that borrow any of it get copies of their own.
void detach_borrowers(std::span<const std::byte> memory);

}  // namespace skel::graph
