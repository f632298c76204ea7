#include "compiler/program/decode.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/symbolic/analysis.hpp"

namespace skel::program {
namespace {

using graph::Signature;

/// Reads what `Signature::describe` wrote. Until the end, variable k stands for parameter k.
class Decoder {
 public:
  Decoder(std::span<const std::uint64_t> words, std::size_t parameter_count, symbolic::Algebra& algebra)
      : words_(words), algebra_(algebra), leaders_(parameter_count) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  Program run(std::span<const Expr> arguments) {
    for (auto count = next<std::uint64_t>(); count > 0; --count) recorded_.push_back(read_node());
    while (!words_.empty()) {
      const auto code = next<Signature::OutputCode>();
      if (code.is_fallible != 0) program_.fallible_outputs.push_back(program_.outputs.size());
      program_.outputs.push_back(recorded_[code.position]);
    }
    std::vector<Expr> values(arguments.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = arguments[leader(k)];
    transform_expressions(program_, symbolic::Substitution::of_variables(std::move(values)));
    return std::move(program_);
  }

 private:
  template <class T>
  T next() {
    return std::bit_cast<T>(std::exchange(words_, words_.subspan(1)).front());
  }
  NodeId next_node() { return recorded_[next<std::uint64_t>()]; }
  Expr next_parameter() { return algebra_.variable(parameters_read_++); }
  NodeId add(Node node) { return append_node(program_, std::move(node)); }

  std::size_t leader(std::size_t k) {
    while (leaders_[k] != k) k = leaders_[k] = leaders_[leaders_[k]];
    return k;
  }

  void unify(Expr a, Expr b) {
    if (a.is_constant() || b.is_constant()) return;
    const auto leader_of = [&](Expr extent) { return leader(atoms_of(extent).front()->a.constant_term()); };
    const auto [first, second] = std::minmax({leader_of(a), leader_of(b)});
    leaders_[second] = first;
  }

  /// Fills in the extents that are still 1 but should not be.
  void read_extents(Node& node, AxisSet units) {
    for (int axis = 0; Expr & extent : node.shape)
      if (!graph::contains(units, axis++) && extent == 1) extent = next_parameter();
  }

  void read_axes(Node& node, std::size_t count) {
    while (node.axes.size() < count) {
      const auto code = next<Signature::AxisCode>();
      AxisMap& map = node.axes.emplace_back(AxisMap{.axis = code.axis, .is_whole = code.is_whole});
      map.offset = code.has_offset ? next_parameter() : 0;
      map.step = code.step == 0 ? next_parameter() : code.step;
    }
  }

  std::vector<Expr> broadcast(std::span<const NodeId> operands) {
    std::vector<Expr> shape = broadcast_shape(program_, operands);
    for (const NodeId operand : operands) {
      const std::vector<Expr>& extents = program_[operand].shape;
      for (auto own = shape.end() - std::ssize(extents); const Expr extent : extents) unify(*own++, extent);
    }
    return shape;
  }

  NodeId read_tape(std::span<const NodeId> arrays, Math math) {
    std::vector<NodeId> stack;
    auto next_array = arrays.begin();
    for (const auto [op, type] : next<const graph::Tape*>()->entries) {
      if (op == Op::Array) {
        stack.push_back(*next_array++);
      } else if (op == Op::Scalar) {
        stack.push_back(add({.kind = Kind::Constant, .type = type, .value = next_parameter()}));
      } else {
        const std::vector<NodeId> operands(stack.end() - info(op).arity, stack.end());
        stack.resize(stack.size() - operands.size());
        stack.push_back(add({Kind::Map, type, broadcast(operands), operands, op, math}));
      }
    }
    return stack.back();
  }

  void read_view(Node& node, const Signature::NodeCode& code) {
    const std::vector<Expr>& source = program_[node.operands[0]].shape;
    node.border = static_cast<Border>(code.variety);
    read_axes(node, source.size());
    for (std::size_t axis = 0; axis < source.size(); ++axis)
      if (node.axes[axis].is_whole) node.shape[node.axes[axis].axis] = source[axis];
    read_extents(node, code.units);
  }

  void read_role(Node& node) {
    const auto code = next<Signature::RoleCode>();
    node.component = code.component;
    node.scope = code.scope;
    node.is_serial = code.is_serial != 0;
    node.is_sequential = code.is_sequential != 0;
  }

  void read_reducer(Node& node, const Signature::NodeCode& code) {
    node.reducer = static_cast<Reducer>(code.variety);
    node.reduced = code.reduced;
    node.math = code.math;
  }

  void read_gather(Node& node) {
    const std::vector<Expr> indexed = broadcast(std::span(node.operands).subspan(1));
    std::ranges::copy_backward(indexed, node.shape.end());
    const std::vector<Expr>& source = program_[node.operands[0]].shape;
    read_axes(node, source.size());
    for (std::size_t axis = 0; axis < source.size(); ++axis)
      if (node.axes[axis].is_whole) node.shape[node.axes[axis].axis] = source[axis];
  }

  void read_scatter(Node& node, const Signature::NodeCode& code) {
    read_reducer(node, code);
    read_extents(node, code.units);
    const std::vector<Expr> rows = broadcast(std::span(node.operands).first(2));
    for (int axis = 0; axis < code.rank; ++axis) {
      if (axis > 0) unify(node.shape[axis], rows[axis]);
      if (node.operands.size() == 3) unify(node.shape[axis], program_[node.operands[2]].shape[axis]);
    }
  }

  void read_call(Node& node, const Signature::NodeCode& code) {
    node.math = code.math;
    node.callee = next<const graph::Callee*>();
    read_role(node);
    std::vector<NodeId> elements;
    for (std::size_t k = 0; k < node.operands.size(); ++k)
      if (!takes_whole(node, k)) elements.push_back(node.operands[k]);
    node.shape = broadcast(elements);
  }

  NodeId read_node() {
    const auto code = next<Signature::NodeCode>();
    Node node{.kind = code.kind, .type = code.type, .shape = std::vector<Expr>(code.rank, 1)};
    while (node.operands.size() < code.operand_count) node.operands.push_back(next_node());
    const auto operand_shape = [&](int operand) { return program_[node.operands[operand]].shape; };
    switch (code.kind) {
      case Kind::Stored:
        node.value = std::ssize(program_.inputs);
        node.has_status = code.variety != 0;
        read_extents(node, code.units);
        return program_.inputs.emplace_back(add(std::move(node)));
      case Kind::Constant:
      case Kind::Iota: node.value = next_parameter(); [[fallthrough]];
      case Kind::Reshape: read_extents(node, code.units); break;
      case Kind::Map: return read_tape(node.operands, code.math);
      case Kind::View: read_view(node, code); break;
      case Kind::Concat:
        node.axis = code.variety;
        read_extents(node, code.units);
        for (int axis = 0; axis < code.rank; ++axis)
          for (const int operand : {0, 1})
            if (axis != node.axis) unify(node.shape[axis], operand_shape(operand)[axis]);
        break;
      case Kind::Overlay:
        node.shape = operand_shape(0);
        read_axes(node, code.rank);
        for (const AxisMap& map : node.axes)
          if (map.is_whole) unify(node.shape[map.axis], operand_shape(1)[map.axis]);
        break;
      case Kind::Reduce:
      case Kind::Scan: read_role(node); [[fallthrough]];
      case Kind::Sort:
        read_reducer(node, code);
        node.shape = broadcast(node.operands);
        for (int axis = 0; axis < code.rank; ++axis)
          if (code.kind == Kind::Reduce && graph::contains(code.reduced, axis)) node.shape[axis] = 1;
        break;
      case Kind::Gather: read_gather(node); break;
      case Kind::Scatter: read_scatter(node, code); break;
      case Kind::Call: read_call(node, code); break;
      case Kind::Variable:
      case Kind::Loop: read_role(node); [[fallthrough]];
      case Kind::Check: node.shape = broadcast(node.operands); break;
    }
    return add(std::move(node));
  }

  std::span<const std::uint64_t> words_;
  symbolic::Algebra& algebra_;
  /// A union-find forest over the parameters.
  std::vector<std::size_t> leaders_;
  std::int64_t parameters_read_ = 0;
  std::vector<NodeId> recorded_;
  Program program_;
};

}  // namespace

Program decode(std::span<const std::uint64_t> words, std::span<const Expr> arguments,
               symbolic::Algebra& algebra) {
  return Decoder(words, arguments.size(), algebra).run(arguments);
}

}  // namespace skel::program
