#pragma once

#include "compiler/graph/node.hpp"

// A loop that never reads its arrays would record for ever, and keep every array that it touched alive.
// So a node whose pending work has grown too large is evaluated when it is next used. The test looks at
// structure alone, so such a loop repeats the same few graphs.
namespace skel::graph {

/// Appends `handle` to the operands of a new node, first evaluating it if its backlog is too large.
void attach(Node& reader, Handle handle);

/// While one lives, this thread's `attach` evaluates nothing. It is for rewriting a graph that is already
/// within the limits.
class Unflushed {
 public:
  Unflushed();
  ~Unflushed();
  Unflushed(const Unflushed&) = delete;
  Unflushed& operator=(const Unflushed&) = delete;
};

/// Evaluates the node, and stores the held nodes beneath it too. The just-in-time stage supplies this.
void flush(Node& node);

/// Whether storing the node would leave most of its device's memory to the user.
bool fits_easily(const Node& node);

/// The number of elements, if the node is one that a graph starts from and that could be stored; otherwise 0.
std::int64_t source_size(const Node& node);

inline constexpr std::int64_t always_modest = 1 << 24;

/// Whether storing that many elements is in proportion to a graph whose largest source is as given.
/// All pairs of two large arrays are not.
constexpr bool is_modest(std::int64_t elements, std::int64_t largest_source) {
  return elements <= always_modest || elements / 2 <= largest_source;
}

}  // namespace skel::graph
