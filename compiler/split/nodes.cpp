#include "compiler/split/nodes.hpp"

#include <bit>
#include <limits>
#include <vector>

#include "compiler/graph/backlog.hpp"
#include "compiler/graph/callee.hpp"
#include "compiler/graph/record.hpp"

namespace skel::split {
namespace {

using graph::Kind;
using graph::Node;
using graph::Reducer;

Handle map_of(Op op, ScalarType type, std::vector<Handle> operands) {
  std::vector<TapeEntry> entries;
  Shape shape = std::ranges::max(operands, {}, [](const Handle& x) { return x->shape.rank(); })->shape;
  for (const Handle& operand : operands) {
    entries.push_back({Op::Array, operand->type});
    for (int back = 1; back <= operand->shape.rank(); ++back)
      shape[-back] = std::max(shape[-back].hint(), operand->shape[-back].hint());
  }
  entries.push_back({op, type});
  return graph::map(graph::intern(entries), shape, operands, {});
}

}  // namespace

Handle copy_of(const Node& model, const Shape& shape, runtime::Device& device,
               std::span<const Handle> operands) {
  Handle node = graph::make_node(model.kind, model.type, shape, device);
  node->math = model.math;
  node->border = model.border;
  node->reducer = model.reducer;
  node->reduced = model.reduced;
  node->axis = model.axis;
  node->component = model.component;
  node->scope = model.scope;
  node->is_serial = model.is_serial;
  node->is_sequential = model.is_sequential;
  if (model.kind == Kind::Map) node->tape = model.tape;
  if (model.kind == Kind::Call) node->callee = model.callee;
  node->scalars = model.scalars;
  node->axes = model.axes;
  for (const Handle& operand : operands) graph::attach(*node, operand);
  node->free_scopes = model.free_scopes;
  return node;
}

Handle apply(Op op, std::initializer_list<Handle> operands) {
  return map_of(op, result_type(op, std::rbegin(operands)[0]->type), operands);
}

Handle cast(const Handle& x, ScalarType type, Op op) { return x->type == type ? x : map_of(op, type, {x}); }

Handle like(const Handle& x, std::int64_t bits) {
  return graph::constant(x->type, static_cast<Bits>(bits) & ~Bits{0} >> (64 - 8 * size_of(x->type)), {},
                         *x->device);
}

Handle counted_within(const Handle& index, Range range) {
  if (range.begin == 0) return index;
  const bool is_narrow = size_of(index->type) <= 4 && range.end <= std::numeric_limits<std::int32_t>::max();
  const Handle converted = cast(index, is_narrow ? ScalarType::I32 : ScalarType::I64);
  // A very negative index must not wrap.
  const Handle tamed = apply(Op::Maximum, {converted, like(converted, -1)});
  return apply(Op::Sub, {tamed, like(tamed, range.begin)});
}

Handle slice(const Handle& x, const Box& box) {
  if (box == Box(x->shape)) return x;
  std::array<graph::AxisMap, max_rank> axes;
  for (int axis = 0; axis < box.rank(); ++axis) axes[axis] = {.axis = axis, .offset = box[axis].begin};
  return graph::view(x, box.shape(), std::span(axes).first(box.rank()));
}

Handle fold(Reducer reducer, const Handle& x, int axis) {
  if (x->shape[axis] == 1) return x;
  Handle node = graph::make_node(Kind::Reduce, x->type, x->shape, *x->device);
  node->shape[axis] = 1;
  node->reducer = reducer;
  node->reduced = static_cast<graph::AxisSet>(1 << axis);
  node->is_serial = true;
  graph::attach(*node, x);
  return node;
}

Op op_of(Reducer reducer) {
  if (reducer == Reducer::Sum) return Op::Add;
  if (reducer == Reducer::Prod) return Op::Mul;
  return reducer == Reducer::Min ? Op::Minimum : Op::Maximum;
}

std::size_t tuple_size(const Node& node) {
  if (node.reducer == Reducer::Custom) return node.operands.size() / 3;
  return node.reducer == Reducer::Binned ? node.operands.size() : 1;
}

bool takes_whole(const Node& node, std::size_t k) {
  return node.kind == Kind::Call && node.callee->parameters[k].is_array;
}

std::size_t index_operand(const Node& gather, int source_axis) {
  return 1 +
         std::ranges::count(std::span(gather.axes).first(source_axis), graph::no_axis, &graph::AxisMap::axis);
}

int axis_of(const Node& node) { return std::countr_zero(node.reduced); }

}  // namespace skel::split
