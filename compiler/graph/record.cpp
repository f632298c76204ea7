#include "compiler/graph/record.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "compiler/graph/all_pairs.hpp"
#include "compiler/graph/backlog.hpp"
#include "compiler/graph/bins.hpp"
#include "compiler/graph/borrowed.hpp"
#include "compiler/graph/callee.hpp"
#include "compiler/graph/trace.hpp"

// Empty results are stored at once and empty operands are dropped, so that no kernel is compiled for them.
namespace skel::graph {
namespace {

bool is_empty(const Shape& shape) {
  return std::ranges::any_of(shape, [](Extent extent) { return identical(extent, 0); });
}

Handle filled(ScalarType type, Bits value, const Shape& shape, runtime::Device& device) {
  Handle node = make_node(Kind::Constant, type, shape, device);
  node->scalars.push_back(value);
  return node;
}

/// Whether the next operand of this node broadcasts to its shape.
bool next_broadcasts(const Node& node) {
  switch (node.kind) {
    case Kind::Map:
    case Kind::Loop:
    case Kind::Check: return true;
    case Kind::Gather: return !node.operands.empty();
    case Kind::Call: return !node.callee->parameters[node.operands.size()].is_array;
    default: return false;
  }
}

/// The compiler knows which operands broadcast by their extents of 1. For an extent that a general trace
/// leaves open, a view does it, with a step of 0 or 1.
void attach_stretched(Node& node, Handle operand) {
  if (Trace::is_general() && next_broadcasts(node)) {
    Shape shape = operand->shape;
    std::vector<AxisMap> axes;
    bool is_needed = false;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      axes.push_back({.axis = axis});
      const Extent wanted = node.shape[axis - shape.rank()];
      if (!may_stretch(shape[axis], wanted)) continue;
      axes.back().step = 1 - is_equal(std::exchange(shape[axis], wanted), 1);
      is_needed = true;
    }
    if (is_needed) operand = view(operand, shape, axes);
  }
  attach(node, std::move(operand));
}

/// A node of `kind` over the operands, unless it is empty; `finish` fills in what is particular to it.
template <class Handles, class Finish>
Handle record(Kind kind, ScalarType type, const Shape& shape, Handles operands, Finish finish) {
  runtime::Device& device = *operands.front()->device;
  if (is_empty(shape)) return stored(type, shape, device, {});
  Handle node = make_node(kind, type, shape, device);
  finish(*node);
  for (Handle& operand : operands) attach_stretched(*node, std::move(operand));
  return node;
}

/// The axes of `from` in the order that `to` has them, if the shapes differ only by axes of extent 1.
std::optional<std::vector<AxisMap>> match_long_axes(const Shape& from, const Shape& to) {
  std::vector<AxisMap> axes;
  int next = 0;
  for (const Extent extent : from) {
    while (next < to.rank() && identical(to[next], 1)) ++next;
    if (identical(extent, 1))
      axes.emplace_back();
    else if (next < to.rank() && identical(to[next], extent))
      axes.push_back({.axis = next++});
    else
      return std::nullopt;
  }
  return axes;
}

Handle join(std::span<Node* const> parts, int axis) {
  if (parts.size() == 1) return share(*parts.front());
  // A balanced tree takes the fewest tests to find an element.
  const Handle left = join(parts.first(parts.size() / 2), axis);
  const Handle right = join(parts.subspan(parts.size() / 2), axis);
  Shape shape = left->shape;
  shape[axis] += right->shape[axis];
  return record(Kind::Concat, left->type, shape, std::array{left, right},
                [&](Node& node) { node.axis = static_cast<std::uint8_t>(axis); });
}

AxisSet only(int axis) { return static_cast<AxisSet>(1 << axis); }

Shape collapsed(Shape shape, AxisSet axes) {
  for (int axis = 0; axis < shape.rank(); ++axis)
    if (contains(axes, axis)) shape[axis] = 1;
  return shape;
}

ScalarType type_from(Reducer reducer, const Handle& operand) {
  return reducer == Reducer::ArgMin || reducer == Reducer::ArgMax ? ScalarType::I64 : operand->type;
}

/// Sibling reductions share what the coordinates have in common, and spend no lanes on so short an axis.
Handle reduce_each_coordinate(Reducer reducer, const Handle& operand, AxisSet reduced, int coordinate_axis) {
  Shape shape = operand->shape;
  const Extent count = std::exchange(shape[coordinate_axis], 1);
  std::vector<AxisMap> axes(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) axes[axis].axis = axis;
  std::vector<Handle> parts;
  for (std::int64_t k = 0; k < count; ++k) {
    axes[coordinate_axis] = {.offset = k};
    parts.push_back(reduce(reducer, view(operand, shape, axes), reduced));
  }
  return concat(parts, coordinate_axis);
}

/// A node for each element of a tuple, all over the same operands. They close `scope`.
template <class Finish>
std::vector<Handle> record_tuple(Kind kind, const Scope& scope, const Shape& shape,
                                 std::initializer_list<std::span<const Handle>> parts, Finish finish) {
  std::vector<Handle> operands;
  for (const std::span<const Handle> part : parts) operands.insert(operands.end(), part.begin(), part.end());
  std::vector<Handle> nodes;
  for (const Handle& model : *parts.begin()) {
    Handle node = record(kind, model->type, shape, operands, [&](Node& fresh) {
      fresh.component = static_cast<std::uint8_t>(nodes.size());
      fresh.scope = scope.level();
      finish(fresh);
    });
    node->free_scopes &= ~(1 << scope.level());
    nodes.push_back(std::move(node));
  }
  return nodes;
}

std::uint32_t position_limit(Reducer reducer, const Node& operand, AxisSet axes) {
  if ((reducer != Reducer::ArgMin && reducer != Reducer::ArgMax) || Trace::active()) return 0;
  std::uint64_t count = 1;
  for (int axis = 0; axis < operand.shape.rank(); ++axis)
    if (contains(axes, axis)) count *= operand.shape[axis].hint();
  return std::in_range<std::uint32_t>(count) ? static_cast<std::uint32_t>(count) : 0;
}

Handle along(Kind kind, Reducer reducer, const Handle& operand, int axis) {
  return record(kind, type_from(reducer, operand), operand->shape, std::array{operand}, [&](Node& node) {
    node.reducer = reducer;
    node.reduced = only(axis);
    node.position_limit = position_limit(reducer, *operand, node.reduced);
  });
}

}  // namespace

const Tape& intern(std::span<const TapeEntry> entries) {
  static auto& tapes = *new std::map<std::string, Tape>;
  const std::lock_guard lock(graph_mutex());
  Tape& tape = tapes[std::string(reinterpret_cast<const char*>(entries.data()), entries.size_bytes())];
  if (tape.entries.empty()) {
    tape.entries.assign(entries.begin(), entries.end());
    for (const TapeEntry entry : entries) tape.operation_count += info(entry.op).arity > 0 ? 1 : 0;
  }
  return tape;
}

Handle stored(ScalarType type, const Shape& shape, runtime::Device& device, runtime::Buffer buffer) {
  // A traced function stores its constants, and an empty one would have no memory.
  if (is_empty(shape) && Trace::active()) return filled(type, 0, shape, device);
  Handle node = make_node(Kind::Stored, type, shape, device);
  node->buffer = std::move(buffer);
  if (node->buffer.is_wrapped()) note_borrowed(*node);
  return node;
}

Handle constant(ScalarType type, Bits value, const Shape& shape, runtime::Device& device) {
  return is_empty(shape) ? stored(type, shape, device, {}) : filled(type, value, shape, device);
}

Handle iota(ScalarType type, Extent first, const Shape& shape, runtime::Device& device) {
  if (is_empty(shape)) return stored(type, shape, device, {});
  Handle node = make_node(Kind::Iota, type, shape, device);
  node->axes.push_back({.offset = first});
  return node;
}

Handle map(const Tape& tape, const Shape& shape, std::span<Handle> arrays, std::span<const Bits> scalars) {
  return record(Kind::Map, tape.entries.back().type, shape, arrays, [&](Node& node) {
    node.tape = &tape;
    for (const Bits scalar : scalars) node.scalars.push_back(scalar);
  });
}

Handle view(const Handle& operand, const Shape& shape, std::span<const AxisMap> axes, Border border) {
  return record(Kind::View, operand->type, shape, std::array{operand}, [&](Node& node) {
    node.axes.assign(axes.begin(), axes.end());
    node.border = border;
    node.position_limit = operand->position_limit;
  });
}

Handle reshape(const Handle& operand, const Shape& shape) {
  if (!operand->is_borrowed && !Trace::active()) {
    std::unique_lock lock(graph_mutex());
    if (operand->kind == Kind::Stored && operand->status.size() == 0 && !operand->parts) {
      runtime::Buffer buffer = operand->buffer;
      lock.unlock();
      Handle same = stored(operand->type, shape, *operand->device, std::move(buffer));
      same->is_on_host = operand->is_on_host;
      same->position_limit = operand->position_limit;
      return same;
    }
  }
  if (const auto axes = match_long_axes(operand->shape, shape)) return view(operand, shape, *axes);
  return record(Kind::Reshape, operand->type, shape, std::array{operand},
                [&](Node& node) { node.position_limit = operand->position_limit; });
}

Handle concat(std::span<const Handle> parts, int axis) {
  std::vector<Node*> kept;
  for (const Handle& part : parts)
    if (!identical(part->shape[axis], 0)) kept.push_back(part.get());
  return kept.empty() ? parts.front() : join(kept, axis);
}

Handle overlay(const Handle& base, const Handle& part, std::span<const AxisMap> placement) {
  if (is_empty(part->shape)) return base;
  return record(Kind::Overlay, base->type, base->shape, std::array{base, part},
                [&](Node& node) { node.axes.assign(placement.begin(), placement.end()); });
}

Handle reduce(Reducer reducer, const Handle& operand, AxisSet axes) {
  const ScalarType type = type_from(reducer, operand);
  const Shape shape = collapsed(operand->shape, axes);
  if (is_empty(operand->shape)) {
    const bool is_one = reducer == Reducer::Prod || reducer == Reducer::Min;
    const Bits identity = with_type(type, [&]<class T>(T) { return to_bits(static_cast<T>(is_one)); });
    return constant(type, identity, shape, *operand->device);
  }
  if (const std::optional<int> axis = find_coordinate_axis(operand, axes))
    return reduce_each_coordinate(reducer, operand, axes, *axis);
  return record(Kind::Reduce, type, shape, std::array{operand}, [&](Node& node) {
    node.reducer = reducer;
    node.reduced = axes;
    node.position_limit = position_limit(reducer, *operand, axes);
    node.is_serial = suits_serial_order({&operand, 1}, shape);
  });
}

Handle scan(Reducer reducer, const Handle& operand, int axis) {
  return along(Kind::Scan, reducer, operand, axis);
}

std::vector<Handle> binned_sum(std::span<const Handle> operands, AxisSet axes) {
  const Node& first = *operands.front();
  const Shape shape = collapsed(first.shape, axes);
  std::vector<Handle> words(is_float(first.type) ? bins::Format(first.type).words() : operands.size());
  if (is_empty(first.shape)) {
    std::ranges::fill(words, constant(ScalarType::I64, 0, shape, *first.device));
    return words;
  }
  const bool is_serial = suits_serial_order(operands, shape);
  for (std::uint8_t component = 0; Handle & word : words)
    word = record(Kind::Reduce, ScalarType::I64, shape, std::vector(operands.begin(), operands.end()),
                  [&](Node& node) {
                    node.reducer = Reducer::Binned;
                    node.reduced = axes;
                    node.component = component++;
                    node.is_serial = is_serial;
                  });
  return words;
}

std::vector<Handle> reduce(const Combiner& combiner, std::span<const Handle> operands, AxisSet axes) {
  if (axes == 0) return {operands.begin(), operands.end()};
  const Shape shape = collapsed(operands.front()->shape, axes);
  if (is_empty(operands.front()->shape)) {
    std::vector<Handle> identities;
    for (const Handle& identity : combiner.identities) identities.push_back(view(identity, shape, {}));
    return identities;
  }
  const bool is_serial = combiner.is_sequential || suits_serial_order(operands, shape);
  return record_tuple(Kind::Reduce, combiner.scope, shape, {operands, combiner.identities, combiner.combined},
                      [&](Node& node) {
                        node.reducer = Reducer::Custom;
                        node.reduced = axes;
                        node.is_serial = is_serial;
                        node.is_sequential = combiner.is_sequential;
                      });
}

std::vector<Handle> scan(const Combiner& combiner, std::span<const Handle> operands, int axis) {
  return record_tuple(Kind::Scan, combiner.scope, operands.front()->shape,
                      {operands, combiner.identities, combiner.combined}, [&](Node& node) {
                        node.reducer = Reducer::Custom;
                        node.reduced = only(axis);
                      });
}

Handle sort(Reducer reducer, const Handle& operand, int axis) {
  return along(Kind::Sort, reducer, operand, axis);
}

Handle gather(const Handle& source, const Shape& shape, std::span<const int> axes,
              std::span<const Handle> indices) {
  std::vector<Handle> operands{source};
  operands.insert(operands.end(), indices.begin(), indices.end());
  return record(Kind::Gather, source->type, shape, std::move(operands), [&](Node& node) {
    for (const int axis : axes) node.axes.push_back({.axis = axis});
  });
}

Handle scatter(Reducer reducer, const Handle& index, const Handle& values, const Handle& base) {
  if (is_empty(values->shape)) return base;
  return record(Kind::Scatter, base->type, base->shape, std::array{index, values, base},
                [&](Node& node) { node.reducer = reducer; });
}

Handle place(const Handle& index, const Handle& values, Extent rows) {
  Shape shape = values->shape;
  shape[0] = rows;
  return record(Kind::Scatter, values->type, shape, std::array{index, values},
                [](Node& node) { node.reducer = Reducer::Place; });
}

Handle check(const Handle& value, const Handle& is_bad) {
  return record(Kind::Check, value->type, value->shape, std::array{value, is_bad}, [](Node&) {});
}

std::vector<Handle> loop(const Scope& scope, const Shape& shape, std::span<const Handle> initial,
                         std::span<const Handle> next, const Handle& condition) {
  return record_tuple(Kind::Loop, scope, shape, {initial, next, {&condition, 1}}, [](Node&) {});
}

std::vector<Handle> call(const Callee& callee, const Shape& shape, std::span<const Handle> operands,
                         runtime::Device& device) {
  std::vector<Handle> nodes;
  if (is_empty(shape)) {
    for (const ScalarType type : callee.results) nodes.push_back(stored(type, shape, device, {}));
    return nodes;
  }
  for (const ScalarType type : callee.results) {
    Handle node = make_node(Kind::Call, type, shape, device);
    node->callee = &callee;
    node->component = static_cast<std::uint8_t>(nodes.size());
    for (const Handle& operand : operands) attach_stretched(*node, operand);
    nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace skel::graph
