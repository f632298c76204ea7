#pragma once

#include <initializer_list>
#include <span>

#include "compiler/graph/node.hpp"
#include "compiler/split/box.hpp"

// What the rewrite records, on a group or on one of its members.
namespace skel::split {

/// The operation of `model` over other operands.
Handle copy_of(const graph::Node& model, const Shape& shape, runtime::Device& device,
               std::span<const Handle> operands);

/// The operands broadcast. The result has the last one's type, unless the operation gives `bool`.
Handle apply(Op op, std::initializer_list<Handle> operands);
Handle cast(const Handle& x, ScalarType type, Op op = Op::Cast);
/// Of rank 0, with the type and device of `x`.
Handle like(const Handle& x, std::int64_t bits);

/// The indices, counted from the start of `range`. One that lies outside it is out of range, and one before
/// it is negative.
Handle counted_within(const Handle& index, Range range);

/// `box` lies within `x`.
Handle slice(const Handle& x, const Box& box);
inline Handle slice(const Handle& x, int axis, Range range) {
  return slice(x, Box(x->shape).with(axis, range));
}

/// A reduction that takes its elements in order, and so has the same bits on every member.
Handle fold(graph::Reducer reducer, const Handle& x, int axis);
/// The element-wise form of `Sum`, `Prod`, `Min` or `Max`.
Op op_of(graph::Reducer reducer);

/// How many of a reduction's or a scan's operands are the arrays that it combines.
std::size_t tuple_size(const graph::Node& node);
/// Whether operand `k` of a call is an array that is read anywhere.
bool takes_whole(const graph::Node& node, std::size_t k);
/// Which operand of a gather has the indices for that axis of its source.
std::size_t index_operand(const graph::Node& gather, int source_axis);
/// The one axis of a scan or a sort.
int axis_of(const graph::Node& node);

inline double count_of(const graph::Node& node) { return static_cast<double>(element_count(node)); }

}  // namespace skel::split
