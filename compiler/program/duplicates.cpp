#include <algorithm>
#include <map>

#include "compiler/program/passes.hpp"
#include "compiler/program/rebuild.hpp"

namespace skel::program {
namespace {

using symbolic::Facts;

/// Finds earlier nodes that are equal, or would be if their scalars stayed equal.
class Duplicates {
 public:
  Duplicates(Facts& facts, bool merges_scalars) : facts_(facts), merges_scalars_(merges_scalars) {}

  NodeId place(Program& program, Node node) {
    const auto id = static_cast<NodeId>(program.nodes.size());
    const auto [exact, is_new] = exact_.try_emplace(node, id);
    if (!is_new) return exact->second;
    const NodeId twin = alike_.try_emplace(likeness(program, node), id).first->second;
    if (merges_scalars_ && node.kind == Kind::Constant && twin != id &&
        facts_.holds(equal(node.value, program[twin].value)))
      return exact->second = twin;
    // Otherwise equal scalars are assumed to stay so only where that saves an operation.
    if (node.kind == Kind::Constant)
      twins_[id] = twin;
    else if (twin != id && stays_equal(program, node, program[twin]))
      return exact->second = twin;
    return append_node(program, std::move(node));
  }

 private:
  /// The node with its scalars replaced by their present values.
  Node likeness(const Program& program, Node node) const {
    if (node.kind == Kind::Constant || node.kind == Kind::Iota) node.value = node.value.hint();
    for (NodeId& operand : node.operands)
      if (program[operand].kind == Kind::Constant) operand = twins_.at(operand);
    return node;
  }

  bool stays_equal(const Program& program, const Node& a, const Node& b) {
    Expr all = equal(a.value, b.value);
    for (std::size_t i = 0; i < a.operands.size(); ++i)
      all *= equal(program[a.operands[i]].value, program[b.operands[i]].value);
    return facts_.guesses(all);
  }

  Facts& facts_;
  bool merges_scalars_;
  std::map<Node, NodeId> exact_;
  std::map<Node, NodeId> alike_;
  /// For each constant, the first that has the same value now.
  std::map<NodeId, NodeId> twins_;
};

}  // namespace

void merge_duplicates(Program& program, Facts& facts) {
  // A user's loop or combiner cannot be cut into kernels, and each of its scalars takes one of a kernel's few
  // arguments.
  constexpr int many_scalars = 200;
  const bool is_crowded = std::ranges::count(program.nodes, Kind::Variable, &Node::kind) > 0 &&
                          std::ranges::count(program.nodes, Kind::Constant, &Node::kind) > many_scalars;
  Duplicates duplicates(facts, is_crowded);
  rebuild(program, [&](Program& result, Node node) { return duplicates.place(result, std::move(node)); });
}

}  // namespace skel::program
