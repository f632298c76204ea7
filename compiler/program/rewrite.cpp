#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "compiler/program/passes.hpp"
#include "compiler/program/reads.hpp"

namespace skel::program {
namespace {

using symbolic::Facts;

/// Builds the program anew. `place` is given each node, with its operands already placed, and returns the
/// node of `result` that stands for it, which it may add.
template <class Place>
void rebuild(Program& program, Place place) {
  Program result;
  std::vector<NodeId> placed;
  const auto rename = [&](std::vector<NodeId> ids) {
    for (NodeId& id : ids) id = placed[index_of(id)];
    return ids;
  };
  for (Node& node : program.nodes) {
    node.operands = rename(std::move(node.operands));
    placed.push_back(place(result, std::move(node)));
  }
  result.inputs = rename(program.inputs);
  result.outputs = rename(program.outputs);
  program = std::move(result);
}

NodeId add_copy(Program& program, NodeId source) {
  Node copy{Kind::View, program[source].type, program[source].shape, {source}};
  for (int axis = 0; axis < std::ssize(copy.shape); ++axis)
    copy.axes.push_back({.axis = axis, .is_whole = true});
  return append_node(program, std::move(copy));
}

bool has_long_reduced_axis(const Node& node, const Node& operand) {
  for (int axis = 0; axis < std::ssize(operand.shape); ++axis)
    if (graph::contains(node.reduced, axis) && operand.shape[axis] != 1) return true;
  return false;
}

/// Combines a lone tuple with the identity, as every longer row is: adding +0 changes -0.
NodeId combine_with_identity(Program& program, Node node) {
  const int axis = std::countr_zero(node.reduced);
  const std::vector<Expr> shape = node.shape;
  std::vector<Expr> doubled = shape;
  doubled[axis] = 2;
  for (std::size_t k = 0, count = tuple_size(node); k < count; ++k) {
    const ScalarType type = program[node.operands[k]].type;
    const NodeId identity = append_node(
        program, node.reducer == Reducer::Binned ? Node{Kind::Constant, type, shape}
                                                 : Node{Kind::View, type, shape, {node.operands[count + k]}});
    node.operands[k] = append_node(program, {.kind = Kind::Concat,
                                             .type = type,
                                             .shape = doubled,
                                             .operands = {identity, node.operands[k]},
                                             .axis = axis});
  }
  node.kind = Kind::Reduce;
  return append_node(program, std::move(node));
}

/// A reduction, a scan or a sort whose axes all have extent 1.
NodeId reduce_nothing(Program& program, const Node& node) {
  const auto zeros = [&] { return append_node(program, {Kind::Constant, node.type, node.shape}); };
  switch (node.reducer) {
    case Reducer::ArgMin:
    case Reducer::ArgMax: return zeros();
    // Every sum starts from +0, so none gives -0.
    case Reducer::Sum:
      return append_node(program, {Kind::Map, node.type, node.shape, {node.operands[0], zeros()}, Op::Add});
    case Reducer::Binned:
    case Reducer::Custom: return combine_with_identity(program, node);
    default: return node.operands[0];
  }
}

bool is_two(const Node& node) {
  const Bits two = is_integer(node.type) ? 2 : format_of(node.type).from_integer(2, /*is_signed=*/false);
  return node.kind == Kind::Constant && node.shape.empty() && node.value == static_cast<std::int64_t>(two);
}

NodeId place_simplified(Program& program, Node node) {
  if (node.operands.empty()) return append_node(program, std::move(node));
  const NodeId first = node.operands[0];
  const Node& operand = program[first];
  const bool keeps_shape = operand.shape == node.shape;
  switch (node.kind) {
    case Kind::View:
    case Kind::Reshape:
      if (operand.kind == Kind::Constant)
        return append_node(
            program,
            {.kind = Kind::Constant, .type = node.type, .shape = node.shape, .value = operand.value});
      if (keeps_shape && (node.kind == Kind::Reshape || reads_in_place(program, node, 0))) return first;
      if (node.kind == Kind::Reshape && operand.kind == Kind::Reshape) node.operands = operand.operands;
      break;
    case Kind::Map:
      if ((node.op == Op::Cast || node.op == Op::BitCast) && operand.type == node.type) return first;
      if (node.op == Op::Pow && is_two(program[node.operands[1]])) {
        node.op = Op::Mul;
        node.operands[1] = first;
      }
      if ((node.op == Op::Neg || node.op == Op::Not) && operand.op == node.op) return operand.operands[0];
      break;
    case Kind::Overlay:
      if (std::ranges::all_of(node.axes, &AxisMap::is_whole)) return node.operands[1];
      break;
    case Kind::Reduce:
    case Kind::Scan:
    case Kind::Sort:
      if (!node.is_sequential && !has_long_reduced_axis(node, operand)) return reduce_nothing(program, node);
      break;
    default: break;
  }
  return append_node(program, std::move(node));
}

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

void simplify(Program& program, Facts& /*facts*/) { rebuild(program, place_simplified); }

void merge_duplicates(Program& program, Facts& facts) {
  // A user's loop or combiner cannot be cut into kernels, and each of its scalars takes one of a kernel's few
  // arguments.
  constexpr int many_scalars = 200;
  const bool is_crowded = std::ranges::count(program.nodes, Kind::Variable, &Node::kind) > 0 &&
                          std::ranges::count(program.nodes, Kind::Constant, &Node::kind) > many_scalars;
  Duplicates duplicates(facts, is_crowded);
  rebuild(program, [&](Program& result, Node node) { return duplicates.place(result, std::move(node)); });
}

void drop_dead_nodes(Program& program, Facts& /*facts*/) {
  std::vector<bool> is_live(program.nodes.size());
  for (const NodeId id : program.inputs) is_live[index_of(id)] = true;
  for (const NodeId id : program.outputs) is_live[index_of(id)] = true;
  for (std::size_t i = program.nodes.size(); i-- > 0;)
    if (is_live[i])
      for (const NodeId operand : program.nodes[i].operands) is_live[index_of(operand)] = true;
  rebuild(program, [&, i = std::size_t{0}](Program& result, Node node) mutable {
    return is_live[i++] ? append_node(result, std::move(node)) : NodeId{};
  });
}

void separate_outputs(Program& program, Facts& /*facts*/) {
  std::set<NodeId> taken(program.inputs.begin(), program.inputs.end());
  for (NodeId& output : program.outputs)
    if (!taken.insert(output).second) output = add_copy(program, output);
}

void separate_scatter_bases(Program& program, Facts& /*facts*/) {
  std::map<NodeId, int> uses;
  for (const auto* ids : {&program.inputs, &program.outputs})
    for (const NodeId id : *ids) ++uses[id];
  for (const Node& node : program.nodes)
    for (const NodeId operand : node.operands) ++uses[operand];
  std::vector<bool> needs_copy;
  needs_copy.reserve(program.nodes.size());
  for (const Node& node : program.nodes)
    needs_copy.push_back(scatter_base(node) && uses[node.operands[2]] > 1);
  rebuild(program, [&, i = std::size_t{0}](Program& result, Node node) mutable {
    if (needs_copy[i++]) node.operands[2] = add_copy(result, node.operands[2]);
    return append_node(result, std::move(node));
  });
}

}  // namespace skel::program
