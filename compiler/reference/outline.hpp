#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/graph/node.hpp"

namespace skel::reference {

/// Operands come before their readers.
using NodeList = std::vector<const graph::Node*>;

/// Says which nodes are arrays in memory, and which are computed point by point where they are needed.
///
/// The second kind are those that depend on variables, and element-wise nodes that only reductions read, so
/// that all pairs need no memory.
class Outline {
 public:
  Outline(std::span<graph::Node* const> nodes, std::span<graph::Node* const> outputs);

  bool is_array(const graph::Node& node) const {
    return node.free_scopes == 0 && !entries_.at(&node).is_streamed;
  }
  /// The nodes that give elements of the same tuple, and so are computed together. The node is among them.
  NodeList siblings(const graph::Node& node) const;

  /// The arrays that computing the node reads.
  NodeList inputs(const graph::Node& node) const;
  /// What must be computed at a point to know the roots there, given the arrays.
  NodeList streamed_beneath(std::span<const Handle> roots) const;
  /// What must be computed to know the roots, each time that the variables of scope `level` change.
  NodeList body(std::span<const Handle> roots, int level) const;

 private:
  struct Entry {
    std::size_t position;
    bool is_streamed = false;
    /// For an element of a tuple, its family.
    const NodeList* siblings = nullptr;
  };

  void choose_streamed(std::span<graph::Node* const> nodes, std::span<graph::Node* const> outputs);
  /// The roots and all that they reach by way of the nodes that `is_entered` accepts.
  template <class Predicate>
  NodeList reach(std::span<const Handle> roots, Predicate is_entered) const;

  std::unordered_map<const graph::Node*, Entry> entries_;
  std::map<std::tuple<graph::Kind, graph::AxisSet, const graph::Callee*, NodeList>, NodeList> families_;
};

}  // namespace skel::reference
