#include "compiler/program/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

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
    case Kind::Reduce: {
      std::vector<int> axes;
      for (int axis = 0; axis < max_rank; ++axis)
        if (graph::contains(node.reduced, axis)) axes.push_back(axis);
      return fmt::format(" over {}", fmt::join(axes, ", "));
    }
    case Kind::Reshape: break;
  }
  return "";
}

}  // namespace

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

bool reads_in_place(const Program& program, const Node& reader, std::size_t operand) {
  const Node& source = program[reader.operands[operand]];
  switch (reader.kind) {
    case Kind::Map: return squeeze(source.shape).size() == squeeze(reader.shape).size();
    case Kind::Overlay: return operand == 0;
    case Kind::Reduce: return true;
    case Kind::View: {
      int previous = graph::no_axis;
      for (std::size_t axis = 0; axis < source.shape.size(); ++axis) {
        const AxisMap& map = reader.axes[axis];
        if (source.shape[axis] != 1 && (!map.is_whole || std::exchange(previous, map.axis) > map.axis))
          return false;
      }
      return squeeze(source.shape).size() == squeeze(reader.shape).size();
    }
    default: return false;
  }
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
  static constexpr std::array names{"sum", "prod", "min", "max", "argmin", "argmax"};
  return names[index_of(reducer)];
}

std::string_view operation_name(const Node& node) {
  static constexpr std::array kinds{"input", "constant", "iota", "", "", "reshape", "concat", "overlay"};
  static constexpr std::array views{"view", "clamped view", "wrapped view", "mirrored view"};
  switch (node.kind) {
    case Kind::Map: return info(node.op).name;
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
