#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/graph/node.hpp"

namespace skel::graph {

/// The pending graph beneath some roots, with operands before their readers. It is valid while the graph's
/// lock is held. Reusing one object allocates nothing.
class Walk {
 public:
  /// Sets each node's `position` and `is_fallible`.
  void start_from(std::span<Node* const> roots);

  std::span<Node* const> nodes() const { return nodes_; }
  /// Whether anything outside this graph refers to the node: an array, or a pending node elsewhere.
  bool is_held(const Node& node) const {
    return node.references.load(std::memory_order_acquire) > readers_[node.position];
  }

 private:
  struct Visit {
    Node* node;
    std::size_t next_operand;
  };

  bool has_reached(const Node& node) const {
    return node.position < nodes_.size() && nodes_[node.position] == &node;
  }

  std::vector<Node*> nodes_;
  std::vector<std::uint32_t> readers_;
  std::vector<Visit> stack_;
};

}  // namespace skel::graph
