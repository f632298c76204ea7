#include "compiler/reference/outline.hpp"

#include <algorithm>
#include <unordered_set>

namespace skel::reference {
namespace {

using graph::Kind;
using graph::Node;

bool gives_part_of_tuple(const Node& node) {
  const bool combines = node.kind == Kind::Reduce || node.kind == Kind::Scan;
  return node.kind == Kind::Loop || node.kind == Kind::Call ||
         (combines && (node.reducer == graph::Reducer::Custom || node.reducer == graph::Reducer::Binned));
}

bool is_larger_than_its_operands(const Node& node) {
  return std::ranges::all_of(
      node.operands, [&](const Handle& operand) { return element_count(*operand) < element_count(node); });
}

}  // namespace

Outline::Outline(std::span<Node* const> nodes, std::span<Node* const> outputs) {
  for (const Node* node : nodes) {
    Entry& entry = entries_.emplace(node, Entry{entries_.size()}).first->second;
    if (!gives_part_of_tuple(*node)) continue;
    NodeList operands;
    for (const Handle& operand : node->operands) operands.push_back(operand.get());
    const graph::Callee* callee = node->kind == Kind::Call ? node->callee : nullptr;
    NodeList& family = families_[{node->kind, node->reduced, callee, std::move(operands)}];
    family.push_back(node);
    entry.siblings = &family;
  }
  choose_streamed(nodes, outputs);
}

void Outline::choose_streamed(std::span<Node* const> nodes, std::span<Node* const> outputs) {
  struct Use {
    bool needs_array = false;
    std::unordered_set<const Node*> reductions;
  };
  std::unordered_map<const Node*, Use> uses;
  for (const Node* output : outputs) uses[output].needs_array = true;
  for (std::size_t k = nodes.size(); k-- > 0;) {
    const Node& node = *nodes[k];
    const Use& use = uses[&node];
    // Each reduction computes a streamed node anew: a long chain must not be streamed into many.
    const bool is_lone_call = node.kind == Kind::Call && siblings(node).size() == 1;
    const bool is_streamed = (node.kind == Kind::Map || node.kind == Kind::Check || is_lone_call) &&
                             node.free_scopes == 0 && !use.needs_array &&
                             (use.reductions.size() == 1 || is_larger_than_its_operands(node));
    entries_.at(&node).is_streamed = is_streamed;
    for (const Handle& operand : node.operands) {
      Use& operand_use = uses[operand.get()];
      if (node.kind == Kind::Reduce && operand->shape.rank() > 0) {
        operand_use.reductions.insert(siblings(node).front());
      } else if (is_streamed && element_count(*operand) == element_count(node)) {
        operand_use.reductions.insert(use.reductions.begin(), use.reductions.end());
      } else {
        operand_use.needs_array = true;
      }
    }
  }
}

NodeList Outline::siblings(const Node& node) const {
  const NodeList* family = entries_.at(&node).siblings;
  return family ? *family : NodeList{&node};
}

template <class Predicate>
NodeList Outline::reach(std::span<const Handle> roots, Predicate is_entered) const {
  NodeList reached;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](std::span<const Handle> nodes) {
    for (const Handle& node : nodes)
      if (seen.insert(node.get()).second) reached.push_back(node.get());
  };
  visit(roots);
  for (std::size_t visited = 0; visited < reached.size();) {
    const Node& node = *reached[visited++];
    if (is_entered(node)) visit(node.operands);
  }
  std::ranges::sort(reached, {}, [&](const Node* node) { return entries_.at(node).position; });
  return reached;
}

NodeList Outline::inputs(const Node& node) const {
  NodeList nodes = reach(node.operands, [&](const Node& other) { return !is_array(other); });
  std::erase_if(nodes, [&](const Node* other) { return !is_array(*other); });
  return nodes;
}

NodeList Outline::streamed_beneath(std::span<const Handle> roots) const {
  NodeList nodes = reach(roots, [&](const Node& node) { return !is_array(node); });
  std::erase_if(nodes, [&](const Node* node) { return is_array(*node); });
  return nodes;
}

NodeList Outline::body(std::span<const Handle> roots, int level) const {
  // Inner loops are entered too, for what they capture from this scope.
  NodeList nodes = reach(roots, [&](const Node& node) { return node.free_scopes >> level != 0; });
  std::unordered_set<const Node*> computed;
  std::erase_if(nodes, [&](const Node* node) {
    return node->free_scopes >> level != 1 || !computed.insert(siblings(*node).front()).second;
  });
  return nodes;
}

}  // namespace skel::reference
