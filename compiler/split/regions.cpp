#include "compiler/split/regions.hpp"

#include <limits>

#include "compiler/graph/record.hpp"
#include "compiler/split/nodes.hpp"
#include "compiler/split/reads.hpp"

namespace skel::split {
namespace {

using graph::AxisMap;
using graph::Border;
using graph::Kind;
using graph::Node;
using graph::Reducer;

/// The box, widened to the whole rows that a reshape regroups.
Box regrouped(const Node& node, Box box) {
  for (const ReshapedAxes& axes : reshaped_axes(node.operands[0]->shape, node.shape))
    for (auto axis = static_cast<int>(axes.to.begin) + 1; axis < axes.to.end; ++axis)
      box[axis] = all_of(node.shape, axis);
  return box;
}

Bits identity_of(Reducer reducer, ScalarType type) {
  return with_type(type, [&]<class T>(T zero) {
    if (reducer == Reducer::Min) return to_bits(std::numeric_limits<T>::max());
    if (reducer == Reducer::Max) return to_bits(std::numeric_limits<T>::lowest());
    return to_bits(static_cast<T>(is_float(type) ? -0.0 : zero));
  });
}

}  // namespace

Handle Regions::exactly(const Handle& node, const Box& box) {
  std::vector<Region>& known = regions_[node->position];
  // Sharing the slice keeps a tuple's operands the same.
  if (const auto same = std::ranges::find(known, box, &Region::box); same != known.end()) return same->node;
  const Region& outer =
      *std::ranges::find_if(known, [&](const Region& one) { return one.box.contains(box); });
  Handle part = slice(outer.node, box.within(outer.box));
  known.push_back({box, part});
  return part;
}

Region Regions::around(const Handle& node, const Box& box) {
  const Region& outer = *std::ranges::find_if(regions_[node->position],
                                              [&](const Region& one) { return one.box.contains(box); });
  Box chosen = outer.box;
  for (int axis = 0; axis < box.rank(); ++axis)
    if (const Range whole = all_of(node->shape, axis); whole.contains(box[axis]))
      chosen[axis] = chosen[axis] & whole;
  return {chosen, exactly(node, chosen)};
}

std::vector<Handle> Regions::operands_of(const Step& step, const Box& box) {
  std::vector<Handle> operands;
  for (std::size_t k = 0; k < step->operands.size(); ++k) {
    const std::optional<Box> read = box_read(step, k, member_, box);
    if (read) operands.push_back(exactly(step->operands[k], *read));
    if (takes_whole(*step.node, k)) prerequisites_.push_back(operands.back());
  }
  return operands;
}

void Regions::compute(const Step& step, const Box& box) { add(step, {box, node_for(step, box)}); }

Handle Regions::node_for(const Step& step, const Box& box) {
  switch (step.role) {
    case Role::Partial: return partial(step, box);
    case Role::Carried: return carried(step, box);
    case Role::Sorted:
    case Role::Lent: return operands_of(step, box).front();
    case Role::Plain: break;
  }
  switch (step->kind) {
    case Kind::View: return view(step, box);
    case Kind::Reshape: return reshape(step, box);
    case Kind::Concat: return graph::concat(operands_of(step, box), step->axis);
    case Kind::Overlay: return overlay(step, box);
    case Kind::Gather: return gather(step, box);
    case Kind::Scatter: return scatter(step, box);
    default: break;
  }
  Handle node = copy_of(*step.node, box.shape(), *device_, operands_of(step, box));
  if (node->kind == Kind::Iota && box.rank() > 0) node->axes[0].offset += box[0].begin;
  return node;
}

Handle Regions::view(const Step& step, const Box& box) {
  const Node& node = *step.node;
  Region source = around(node.operands[0], *box_read(step, 0, member_, box));
  std::vector<AxisMap> axes = node.axes;
  Border border = Border::None;
  Box inside = source.box;
  for (int axis = 0; axis < inside.rank(); ++axis) {
    const Reach reach = reach_of(node, axis, box);
    axes[axis].offset = reach.first;
    if (reach.meets_border)
      border = node.border;
    else
      inside[axis] = reach.read;
  }
  // A stencil chain takes a wrap border to act on every axis that is not whole.
  if (border == Border::Wrap) source = {inside, exactly(node.operands[0], inside)};
  for (int axis = 0; axis < inside.rank(); ++axis) axes[axis].offset -= source.box[axis].begin;
  return graph::view(source.node, box.shape(), axes, border);
}

Handle Regions::reshape(const Step& step, const Box& box) {
  const Box read = *box_read(step, 0, member_, box);
  Handle result = exactly(step->operands[0], read);
  Shape flat;
  std::vector<Range> wanted;
  for (const ReshapedAxes& axes : reshaped_axes(step->operands[0]->shape, step->shape)) {
    const Range rows = read[static_cast<int>(axes.from.begin)];
    flat.push_back(rows.size() * axes.from_row);
    wanted.push_back(flat_range(axes, box) - rows.begin * axes.from_row);
  }
  Box kept(flat);
  for (int axis = 0; axis < kept.rank(); ++axis) kept[axis] = wanted[axis];
  if (kept != Box(flat)) result = slice(graph::reshape(result, flat), kept);
  const Box rows = regrouped(*step.node, box);
  return slice(graph::reshape(result, rows.shape()), box.within(rows));
}

Handle Regions::overlay(const Step& step, const Box& box) {
  Handle base = exactly(step->operands[0], box);
  const std::optional<Box> read = overlaid(*step.node, box);
  if (!read) return base;
  const Region part = around(step->operands[1], *read);
  std::vector<AxisMap> axes = step->axes;
  for (int axis = 0; axis < box.rank(); ++axis)
    axes[axis].offset += axes[axis].step * part.box[axis].begin - box[axis].begin;
  return graph::overlay(base, part.node, axes);
}

Handle Regions::gather(const Step& step, const Box& box) {
  std::vector<Handle> operands = operands_of(step, box);
  if (const int axis = step.footprint.source_axis; step.footprint.survey) {
    Handle& index = operands[index_operand(*step.node, axis)];
    index = counted_within(index, (*box_read(step, 0, member_, box))[axis]);
  }
  return copy_of(*step.node, box.shape(), *device_, operands);
}

Handle Regions::scatter(const Step& step, const Box& box) {
  std::vector<Handle> operands = operands_of(step, box);
  operands[0] = counted_within(operands[0], box[0]);
  return copy_of(*step.node, box.shape(), *device_, operands);
}

Handle Regions::partial(const Step& step, const Box& box) {
  const Node& node = *step.node;
  const int axis = step.source.axis;
  const Range block = step.source.range_of(member_);
  std::vector<Handle> operands = operands_of(step, box);
  if (node.kind == Kind::Scan)
    return slice(copy_of(node, operands[0]->shape, *device_, operands), axis,
                 {block.size() - 1, block.size()});
  if (node.kind == Kind::Scatter)
    operands.push_back(
        graph::constant(node.type, identity_of(node.reducer, node.type), box.shape(), *device_));
  Handle result = copy_of(node, box.shape(), *device_, operands);
  if (node.reducer != Reducer::ArgMin && node.reducer != Reducer::ArgMax) return result;

  // Positions count within the whole array.
  const Shape& shape = node.operands[0]->shape;
  std::int64_t inner = 1;
  for (int later = axis + 1; later < shape.rank(); ++later)
    if (graph::contains(node.reduced, later)) inner *= shape[later].hint();
  if (axis_of(node) != axis) {
    const Handle outer = apply(Op::Div, {result, like(result, block.size() * inner)});
    const std::int64_t skipped = (shape[axis].hint() - block.size()) * inner;
    result = apply(Op::Add, {result, apply(Op::Mul, {outer, like(result, skipped)})});
  }
  return apply(Op::Add, {result, like(result, block.begin * inner)});
}

Handle Regions::carried(const Step& step, const Box& box) {
  const Node& node = *step.node;
  const int axis = step.source.axis;
  std::vector<Handle> operands = operands_of(step, box);
  const std::vector totals(operands.begin() + static_cast<std::ptrdiff_t>(scan_operands(node)),
                           operands.end());
  operands.resize(scan_operands(node));
  const auto scan = [&](std::span<const Handle> over) {
    return copy_of(node, over[0]->shape, *device_, over);
  };
  if (totals.empty()) return scan(operands);
  if (node.reducer != Reducer::Custom)
    return apply(op_of(node.reducer), {fold(node.reducer, totals[0], axis), scan(operands)});

  // The block's first elements take in all that came before them.
  std::vector<Handle>& started = carried_operands_[node.operands.back().get()];
  if (!started.empty()) return scan(started);
  started = operands;
  for (std::size_t k = 0; k < totals.size(); ++k)
    operands[k] = graph::concat(std::array{totals[k], slice(operands[k], axis, {0, 1})}, axis);
  std::vector<AxisMap> corner(box.rank());
  for (int k = 0; k < box.rank(); ++k) corner[k].axis = k;
  for (std::size_t k = 0; k < totals.size(); ++k) {
    const Handle prefixes = scan(operands);
    prefixes->component = static_cast<std::uint8_t>(k);
    prefixes->type = operands[k]->type;
    const std::int64_t last = totals[k]->shape[axis];
    started[k] = graph::overlay(started[k], slice(prefixes, axis, {last, last + 1}), corner);
  }
  return scan(started);
}

}  // namespace skel::split
