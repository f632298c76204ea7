#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/graph/callee.hpp"
#include "compiler/program/program.hpp"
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
