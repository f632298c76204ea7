#include "compiler/split/placement.hpp"

#include <tuple>

#include "compiler/split/nodes.hpp"

namespace skel::split {
namespace {

using graph::Kind;
using graph::Node;
using Spread = Partition::Kind;

/// A slice or a border that changes an extent by less than this share keeps the blocks in proportion. So the
/// parts of a stencil's result do not drift from step to step.
constexpr std::int64_t slight_change = 8;

bool is_nearly(std::int64_t extent, std::int64_t other) {
  return std::abs(extent - other) <= other / slight_change;
}

Partition on_axis(Partition partition, int axis) {
  partition.axis = partition.kind == Spread::Block ? axis : 0;
  partition.halo = 0;
  return partition;
}

Partition through_view(const Node& view, const Partition& from, Strengths strengths) {
  if (from.kind != Spread::Block) return from;
  const graph::AxisMap& map = view.axes[from.axis];
  const std::int64_t offset = map.offset;
  const std::int64_t step = map.step;
  if (map.axis == graph::no_axis || view.shape[map.axis] == 1)
    return Partition::single(from.owner_of(std::clamp<std::int64_t>(offset, 0, from.bounds.back() - 1)));
  const std::int64_t extent = view.shape[map.axis];
  if (step < 0 || view.border != graph::Border::None || is_nearly(extent, from.bounds.back()))
    return from.rescaled(map.axis, extent, strengths);
  std::vector<std::int64_t> bounds = from.bounds;
  for (std::int64_t& bound : bounds)
    bound = std::clamp<std::int64_t>(ceil_divide(bound - offset, step), 0, extent);
  return Partition::block(map.axis, std::move(bounds));
}

Partition through_reshape(const Node& node, const Partition& from, Strengths strengths) {
  if (from.kind != Spread::Block) return from;
  for (const ReshapedAxes& axes : reshaped_axes(node.operands[0]->shape, node.shape)) {
    if (axes.from.begin != from.axis) continue;
    std::vector<std::int64_t> bounds = from.bounds;
    for (std::int64_t& bound : bounds) bound = (bound * axes.from_row + axes.to_row / 2) / axes.to_row;
    const Partition to = Partition::block(static_cast<int>(axes.to.begin), std::move(bounds));
    if (to.is_balanced(strengths) || axes.from_row % axes.to_row == 0) return to;
  }
  return {};
}

/// For an operand that is most of the result, on the same axes.
Partition stretched(const Node& node, const Partition& from, Strengths strengths) {
  if (from.kind != Spread::Block) return from;
  const std::int64_t extent = node.shape[from.axis];
  return is_nearly(from.bounds.back(), extent) ? from.rescaled(from.axis, extent, strengths) : Partition();
}

/// The partition of the result in which operand `k` would not move.
Partition suggestion(const Node& node, std::size_t k, const Step& operand, Strengths strengths) {
  const Partition& from = operand.partition;
  if (takes_whole(node, k)) return {};
  switch (node.kind) {
    case Kind::View: return through_view(node, from, strengths);
    case Kind::Reshape: return through_reshape(node, from, strengths);
    case Kind::Concat:
    case Kind::Overlay: return stretched(node, from, strengths);
    case Kind::Scatter: return k == 2 ? on_axis(from, from.axis) : Partition();
    case Kind::Gather:
      if (k > 0) break;
      if (from.kind != Spread::Block || node.axes[from.axis].axis == graph::no_axis) return {};
      return on_axis(from, node.axes[from.axis].axis);
    default: break;
  }
  if (from.kind == Spread::Block && operand->shape[from.axis] == 1)
    return Partition::single(from.owner_of(0));
  return on_axis(from, from.axis + node.shape.rank() - operand->shape.rank());
}

}  // namespace

void place(Step& step, const Steps& steps) {
  const Node& node = *step.node;
  const double bytes = count_of(node) * size_of(node.type);
  if (step.is_stored()) {
    step.partition = step.parts->partition;
    step.bulk = step.partition.kind == Spread::Copy ? 0 : bytes;
    return;
  }
  const double count = count_of(node.reduced != 0 ? *node.operands[0] : node);
  // Between equals, the outer axis is the one least likely to be reduced.
  std::tuple<double, bool, int> best{-1, false, 0};
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const Step& operand = steps[node.operands[k]];
    step.bulk = std::max(step.bulk, operand.bulk);
    Partition offer = suggestion(node, k, operand, steps.strengths());
    const bool is_repeated = count_of(*operand.node) * 2 <= count;
    if (offer.kind == Spread::Open || (is_repeated && !offer.is_balanced(steps.strengths()))) continue;
    const std::tuple merit{offer.kind == Spread::Copy ? -0.5 : operand.bulk, offer.kind == Spread::Block,
                           -offer.axis};
    if (merit <= best) continue;
    best = merit;
    step.partition = std::move(offer);
  }
  // A fold across blocks leaves none. Lowering gives an anchored step its partition.
  if (!step.is_anchored() && step.partition.kind == Spread::Block &&
      graph::contains(node.reduced, step.partition.axis))
    step.partition = {};
  if (node.kind == Kind::View) step.bulk = std::min(step.bulk, bytes);
}

std::vector<ReshapedAxes> reshaped_axes(const Shape& from, const Shape& to) {
  std::vector<ReshapedAxes> all;
  int a = 0;
  int b = 0;
  while (true) {
    while (a < from.rank() && from[a] == 1) ++a;
    while (b < to.rank() && to[b] == 1) ++b;
    if (a == from.rank()) return all;
    const int first_a = a++;
    const int first_b = b++;
    std::int64_t taken = from[first_a];
    std::int64_t given = to[first_b];
    while (taken != given) taken < given ? taken *= from[a++].hint() : given *= to[b++].hint();
    all.push_back({{first_a, a}, {first_b, b}, taken / from[first_a].hint(), given / to[first_b].hint()});
  }
}

}  // namespace skel::split
