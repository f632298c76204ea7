#include "compiler/program/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/graph/callee.hpp"

namespace skel::program {

NodeId append_node(Program& program, Node node) {
  const auto own_scope = static_cast<graph::ScopeSet>(1 << node.scope);
  node.free_scopes = node.kind == Kind::Variable ? own_scope : 0;
  for (const NodeId operand : node.operands) node.free_scopes |= program[operand].free_scopes;
  if (node.kind == Kind::Loop || node.reducer == Reducer::Custom) node.free_scopes &= ~own_scope;
  return append<NodeId>(program.nodes, std::move(node));
}

std::vector<Expr> broadcast_shape(const Program& program, std::span<const NodeId> ids) {
  std::vector<Expr> shape;
  for (const NodeId id : ids) {
    const std::vector<Expr>& extents = program[id].shape;
    if (extents.size() > shape.size()) shape.insert(shape.begin(), extents.size() - shape.size(), 1);
    for (auto own = shape.end() - std::ssize(extents); const Expr extent : extents) {
      if (*own == 1) *own = extent;
      ++own;
    }
  }
  return shape;
}

std::size_t tuple_size(const Node& node) {
  if (node.kind == Kind::Loop) return node.operands.size() / 2;
  if (node.reducer == Reducer::Binned) return node.operands.size();
  if (node.kind == Kind::Call) return node.callee->results.size();
  return node.reducer == Reducer::Custom ? node.operands.size() / 3 : 1;
}

bool takes_whole(const Node& node, std::size_t operand) {
  return node.kind == Kind::Call && node.callee->parameters[operand].is_array;
}

std::optional<NodeId> scatter_base(const Node& node) {
  if (node.kind != Kind::Scatter || node.reducer == Reducer::Place) return std::nullopt;
  return node.operands[2];
}

void transform_expressions(Program& program, const std::function<Expr(Expr)>& change) {
  for (Node& node : program.nodes) {
    node.value = change(node.value);
    for (Expr& extent : node.shape) extent = change(extent);
    for (AxisMap& map : node.axes) {
      map.offset = change(map.offset);
      map.step = change(map.step);
    }
  }
}

std::vector<Expr> squeeze(std::span<const Expr> shape) {
  std::vector<Expr> squeezed(shape.begin(), shape.end());
  std::erase(squeezed, Expr(1));
  return squeezed;
}

std::optional<std::string> find_defect(const Program& program) {
  for (std::size_t i = 0; i < program.nodes.size(); ++i) {
    const Node& node = program.nodes[i];
    if (std::ranges::any_of(node.operands, [&](NodeId operand) { return index_of(operand) >= i; }))
      return fmt::format("%{} comes before an operand", i);
    if (node.kind != Kind::Map) continue;
    if (std::ssize(node.operands) != info(node.op).arity ||
        !accepts(node.op, program[node.operands.back()].type))
      return fmt::format("%{} has the wrong operands", i);
  }
  return std::nullopt;
}

}  // namespace skel::program
