#include "compiler/graph/record.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "compiler/graph/backlog.hpp"
#include "compiler/graph/borrowed.hpp"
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

/// A node of `kind` over the operands, unless it is empty; `finish` fills in what is particular to it.
template <class Handles, class Finish>
Handle record(Kind kind, ScalarType type, const Shape& shape, Handles operands, Finish finish) {
  runtime::Device& device = *operands.front()->device;
  if (is_empty(shape)) return stored(type, shape, device, {});
  Handle node = make_node(kind, type, shape, device);
  finish(*node);
  for (Handle& operand : operands) attach(*node, std::move(operand));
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
  // The only stored arrays of a traced function are its inputs.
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
  });
}

Handle reshape(const Handle& operand, const Shape& shape) {
  if (!operand->is_borrowed && !Trace::active()) {
    std::unique_lock lock(graph_mutex());
    if (operand->kind == Kind::Stored) {
      runtime::Buffer buffer = operand->buffer;
      lock.unlock();
      return stored(operand->type, shape, *operand->device, std::move(buffer));
    }
  }
  if (const auto axes = match_long_axes(operand->shape, shape)) return view(operand, shape, *axes);
  return record(Kind::Reshape, operand->type, shape, std::array{operand}, [](Node&) {});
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
  const bool gives_position = reducer == Reducer::ArgMin || reducer == Reducer::ArgMax;
  const ScalarType type = gives_position ? ScalarType::I64 : operand->type;
  Shape shape = operand->shape;
  for (int axis = 0; axis < shape.rank(); ++axis)
    if (contains(axes, axis)) shape[axis] = 1;
  if (is_empty(operand->shape)) {
    const bool is_one = reducer == Reducer::Prod || reducer == Reducer::Min;
    const Bits identity = with_type(type, [&]<class T>(T) { return to_bits(static_cast<T>(is_one)); });
    return constant(type, identity, shape, *operand->device);
  }
  return record(Kind::Reduce, type, shape, std::array{operand}, [&](Node& node) {
    node.reducer = reducer;
    node.reduced = axes;
  });
}

}  // namespace skel::graph
