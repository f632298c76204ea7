#include <algorithm>
#include <bit>

#include "compiler/program/passes.hpp"
#include "compiler/program/reads.hpp"
#include "compiler/program/rebuild.hpp"

namespace skel::program {
namespace {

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

}  // namespace

void simplify(Program& program, symbolic::Facts& /*facts*/) { rebuild(program, place_simplified); }

}  // namespace skel::program
