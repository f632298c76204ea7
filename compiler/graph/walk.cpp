#include "compiler/graph/walk.hpp"

namespace skel::graph {

void Walk::start_from(std::span<Node* const> roots) {
  nodes_.clear();
  readers_.clear();
  stack_.clear();
  for (Node* root : roots) {
    if (!has_reached(*root)) stack_.push_back({root, 0});
    while (!stack_.empty()) {
      Node& node = *stack_.back().node;
      if (const std::size_t next = stack_.back().next_operand++; next < node.operands.size()) {
        if (!has_reached(*node.operands[next])) stack_.push_back({node.operands[next].get(), 0});
        continue;
      }
      node.is_fallible = node.kind == Kind::Check || node.status.size() != 0 || node.has_fallible_parts;
      for (const Handle& operand : node.operands) {
        ++readers_[operand->position];
        node.is_fallible |= operand->is_fallible;
      }
      node.position = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back(&node);
      readers_.push_back(0);
      stack_.pop_back();
    }
  }
}

}  // namespace skel::graph
