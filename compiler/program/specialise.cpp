#include <algorithm>
#include <map>

#include "compiler/math/expand.hpp"
#include "compiler/program/passes.hpp"

namespace skel::program {
namespace {

using symbolic::Facts;

/// Colour channels and coordinates: a known stride this short is read by shuffles rather than gathers.
constexpr std::int64_t short_extent = 4;
constexpr std::int64_t stencil_reach = 32;

/// Replacements for parameters.
using Values = std::map<Expr, Expr>;

void fix_short_extents(const Program& program, Facts& facts, Values& values) {
  for (const Node& node : program.nodes) {
    if ((node.kind != Kind::Stored && node.kind != Kind::Reshape) || squeeze(node.shape).size() < 2) continue;
    const Expr extent = node.shape.back();
    if (facts.holds(less(extent, short_extent + 1)) && facts.holds(equal(extent, extent.hint())))
      values.emplace(extent, extent.hint());
  }
}

void fix_short_steps(const Program& program, Facts& facts, Values& values) {
  for (const Node& node : program.nodes) {
    if (node.kind != Kind::View || node.axes.empty()) continue;
    const Expr step = node.axes.back().step;
    const Expr is_short = less(1, max(step, 0 - step)) * less(max(step, 0 - step), short_extent + 1);
    if (!step.is_constant() && facts.holds(is_short) && facts.holds(equal(step, step.hint())))
      values.emplace(step, step.hint());
  }
}

void fix_cheap_exponents(const Program& program, Facts& facts, Values& values) {
  for (const Node& node : program.nodes) {
    if (node.op != Op::Pow || program[node.operands[1]].kind != Kind::Constant) continue;
    const Expr bits = program[node.operands[1]].value;
    if (math::is_cheap_exponent(node.type, bits.hint()) && facts.holds(equal(bits, bits.hint())))
      values.emplace(bits, bits.hint());
  }
}

/// Writes the offsets at which one axis of one array is read as a few anchors plus constants. The anchors
/// stay parameters, so a window that slides along the array keeps its kernel.
void relate_offsets(const Program& program, Facts& facts, Values& values) {
  struct Reads {
    std::vector<Expr> offsets;
    bool is_shifted = false;
  };
  std::map<std::tuple<NodeId, Kind, std::size_t>, Reads> reads;
  for (const Node& node : program.nodes) {
    if (node.kind == Kind::Gather) continue;
    for (std::size_t axis = 0; axis < node.axes.size(); ++axis) {
      Reads& entry = reads[{node.operands.back(), node.kind, axis}];
      if (node.axes[axis].axis == graph::no_axis) continue;
      entry.offsets.push_back(node.axes[axis].offset);
      entry.is_shifted |=
          node.axes[axis].is_whole || node.border != Border::None || node.kind == Kind::Overlay;
    }
  }
  for (const auto& [key, entry] : reads) {
    if (entry.offsets.size() < 2) continue;
    const Expr anchor = entry.is_shifted ? 0 : entry.offsets.front();
    for (const Expr offset : entry.offsets) {
      if (offset.is_constant()) continue;
      const std::int64_t distance = (offset - anchor).hint();
      const bool is_near = -stencil_reach <= distance && distance <= stencil_reach;
      if (is_near && facts.guesses(equal(offset, anchor + distance)))
        values.emplace(offset, anchor + distance);
    }
  }
}

}  // namespace

void specialise(Program& program, Facts& facts) {
  Values values;
  fix_short_extents(program, facts, values);
  fix_short_steps(program, facts, values);
  fix_cheap_exponents(program, facts, values);
  relate_offsets(program, facts, values);
  transform_expressions(program, [&](Expr expr) {
    const auto found = values.find(expr);
    return found == values.end() ? expr : found->second;
  });
}

}  // namespace skel::program
