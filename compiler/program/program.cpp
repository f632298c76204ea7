#include "compiler/program/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/graph/callee.hpp"
#include "skel/shape.hpp"

namespace skel::program {
namespace {

std::string to_string(const AxisMap& map) {
  if (map.axis == graph::no_axis) return symbolic::to_string(map.offset);
  std::string text = fmt::format("i{}", map.axis);
  if (map.step != 1) text = fmt::format("({})*{}", symbolic::to_string(map.step), text);
  return map.offset == 0 ? text : fmt::format("{} + ({})", text, symbolic::to_string(map.offset));
}

template <class Range, class Describe>
std::string list(const Range& range, Describe describe) {
  std::vector<std::string> words;
  std::ranges::transform(range, std::back_inserter(words), describe);
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string list(const std::vector<NodeId>& ids) {
  return list(ids, [](NodeId id) { return fmt::format("%{}", index_of(id)); });
}

std::string details(const Node& node) {
  switch (node.kind) {
    case Kind::Stored:
    case Kind::Constant:
    case Kind::Iota: return symbolic::to_string(node.value);
    case Kind::Map: return node.math == Math::fast ? " fast" : "";
    case Kind::View:
    case Kind::Overlay:
      return fmt::format(" at [{}]", list(node.axes, [](const AxisMap& map) { return to_string(map); }));
    case Kind::Concat: return fmt::format(" along {}", node.axis);
    case Kind::Gather:
      return fmt::format(" at [{}]", list(node.axes, [](const AxisMap& map) {
                           return map.is_whole ? to_string(map) : "?";
                         }));
    case Kind::Variable: return fmt::format("{} of scope {}", node.component, node.scope);
    case Kind::Loop: return fmt::format(" in scope {}, value {}", node.scope, node.component);
    case Kind::Call: return fmt::format(" called, value {}", node.component);
    case Kind::Scatter: return fmt::format(" by {}", name_of(node.reducer));
    case Kind::Sort:
    case Kind::Scan:
    case Kind::Reduce: {
      std::vector<int> axes;
      for (int axis = 0; axis < max_rank; ++axis)
        if (graph::contains(node.reduced, axis)) axes.push_back(axis);
      return fmt::format(" over {}{}{}", fmt::join(axes, ", "), node.is_serial ? " serial" : "",
                         tuple_size(node) > 1 || node.reducer == Reducer::Binned
                             ? fmt::format(", value {}", node.component)
                             : "");
    }
    case Kind::Reshape:
    case Kind::Check: break;
  }
  return "";
}

}  // namespace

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

std::string_view name_of(Reducer reducer) {
  static constexpr std::array names{"sum",    "prod",   "min",   "max",       "argmin",
                                    "argmax", "reduce", "place", "binned_sum"};
  return names[index_of(reducer)];
}

std::string_view operation_name(const Node& node) {
  static constexpr std::array kinds{"input",   "constant", "iota",     "",     "",     "reshape",
                                    "concat",  "overlay",  "",         "scan", "sort", "gather",
                                    "scatter", "check",    "variable", "loop"};
  static constexpr std::array views{"view", "clamped view", "wrapped view", "mirrored view"};
  switch (node.kind) {
    case Kind::Map: return info(node.op).name;
    case Kind::Call: return node.callee->name;
    case Kind::View: return views[index_of(node.border)];
    case Kind::Reduce: return name_of(node.reducer);
    default: return kinds[index_of(node.kind)];
  }
}

std::string to_string(const Program& program) {
  std::string text;
  for (std::size_t i = 0; const Node& node : program.nodes) {
    text +=
        fmt::format("%{}: {}[{}] = {} {}{}\n", i++, name_of(node.type), list(node.shape, symbolic::to_string),
                    operation_name(node), list(node.operands), details(node));
  }
  return text + fmt::format("return {}\n", list(program.outputs));
}

}  // namespace skel::program
