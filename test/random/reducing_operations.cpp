// Reductions and scans, alone and nested, and the programs on rows and on all pairs that are made of them.

#include <fmt/format.h>

#include <algorithm>
#include <skel/matmul.hpp>
#include <skel/scans.hpp>
#include <skel/views.hpp>

#include "test/random/pieces.hpp"

namespace skel::test {
namespace {

namespace untyped = detail::untyped;
using detail::Op;
using detail::Reduction;

Value reduced(Script& script, const Operands& operands) {
  const Integers axes = random_axes(script, operands[0].rank());
  return reduce_exactly(script, operands[0], axes, script.form().one_in(2));
}

/// Reduces and uses the result on each element, perhaps again and again, as softmax and layer norm do.
Value row_wise(Script& script, const Operands& operands) {
  Value x = operands[0];
  const Integers axes = random_axes(script, x.rank());
  for (int round = 0; round < script.depth(); ++round) {
    const Value summary = reduce_exactly(script, x, axes, true);
    x = combined(script, script.form().one_in(4) ? operands[0] : x, summary);
    if (script.form().one_in(3)) x = combined(script, x, cropped(script, operands[1], x.shape()));
  }
  return script.form().one_in(4) ? reduce_exactly(script, x, axes, false) : x;
}

/// Several reductions of one array, which one pass can compute.
Value reduced_together(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  const Integers axes = random_axes(script, x.rank());
  Value total = reduce_exactly(script, x, axes, false);
  for (int more = 0; more < script.depth(); ++more)
    total = combined(script, total, reduce_exactly(script, x, axes, false));
  return total;
}

/// With one more axis, of extent 1.
Value with_new_axis(Script& script, const Value& x, int axis) {
  Indices indices;
  for (int k = 0; k < axis; ++k) indices.add_all();
  indices.add(newaxis, "newaxis");
  return indices.of(script, x);
}

/// Broadcasts two sets of points against each other, and reduces over their coordinates, one set, or both.
Value pairs_by_broadcast(Script& script, const Operands& operands) {
  const PairExtents extents = random_pair_extents(script);
  const ScalarType type = operands[0].type;
  const bool has_coordinates = !script.form().one_in(3);
  const auto points = [&](const Value& x, std::int64_t count, int new_axis) {
    const Shape shape = has_coordinates ? Shape{count, extents.depth} : Shape{count};
    return with_new_axis(script, fitted(script, x, type, shape), new_axis);
  };
  const Value left = points(operands[0], extents.rows, 1);
  const Value right = points(operands[1], extents.columns, 0);
  const Value gaps = combined(script, left, right);

  Value table = gaps;
  if (has_coordinates) {
    const bool returns_to_gaps = script.form().one_in(3);
    table = reduce_exactly(script, gaps, {2}, returns_to_gaps);
    if (returns_to_gaps) table = combined(script, gaps, table);
  }
  if (script.form().one_in(2)) table = random_expression(script, table.type, {&table, 1}).record(script);
  if (script.form().one_in(5) && script.has_room_for(table.size())) return table;
  const Integers axes = script.form().one_in(6) ? Integers{0, 1} : Integers{script.form().one_in(3) ? 0 : 1};
  const Value result = reduce_exactly(script, table, axes, false);
  return script.form().one_in(3) ? combined(script, result, reduce_exactly(script, table, axes, false))
                                 : result;
}

Value matrix_product(Script& script, const Operands& operands) {
  const PairExtents extents = random_pair_extents(script);
  if (!script.has_room_for(extents.rows * extents.columns)) return operands[0];
  const ScalarType type = operands[0].type;
  const Value left = as_terms(script, fitted(script, operands[0], type, {extents.rows, extents.depth}));
  const bool is_turned = script.form().one_in(2);
  const Shape shape =
      is_turned ? Shape{extents.columns, extents.depth} : Shape{extents.depth, extents.columns};
  Value right = as_terms(script, fitted(script, operands[1], type, shape));
  if (is_turned)
    right = script.define(untyped::transpose(right), right.type, fmt::format("transpose({})", right.name));
  const Expression product = script.define(untyped::matmul(left, right), left.type,
                                           fmt::format("matmul({}, {})", left.name, right.name));
  // A library may give a zero either sign.
  return Expression(Op::Add, {product, product.number(0)}).record(script);
}

Value scan(Script& script, Reducer reducer, const Value& x, int axis) {
  return script.define(untyped::accumulate(reducer.name, reducer.reduction, x, axis), x.type,
                       fmt::format("{}({}, {})", reducer.name, x.name, axis));
}

Value scanned(Script& script, const Operands& operands) {
  using enum Reduction;
  const Value& x = operands[0];
  if (x.rank() == 0) return x;
  const int axis = random_axis(script, x.rank());
  if (script.form().one_in(3))
    return scan(script, script.form().pick<Reducer>({{"cummin", Min}, {"cummax", Max}}),
                as_ordered(script, x), axis);
  if (script.form().one_in(4)) return scan(script, {"cumprod", Prod}, as_factors(script, x), axis);
  return scan(script, {"cumsum", Sum}, as_terms(script, x), axis);
}

/// Whether a sum overflows would depend on its order.
Value moderate_floats(Script& script, const Value& x) {
  return clamped(Expression(x).as(is_float(x.type) ? x.type : ScalarType::F32), 1000).record(script);
}

Value reduced_inexactly(Script& script, const Operands& operands) {
  using enum Reduction;
  const Value x = moderate_floats(script, operands[0]);
  const Integers axes = random_axes(script, x.rank());
  const auto reducer =
      script.form().pick<Reducer>({{"sum", Sum}, {"sum", Sum}, {"mean", Mean}, {"variance", Variance}});
  Value result = reduce(script, reducer, x, axes, false);
  const bool squares = reducer.reduction == Variance;
  const Value magnitudes = (squares ? Expression(Op::Mul, {x, x}) : Expression(Op::Abs, {x})).record(script);
  result.magnitude = untyped::reduce(squares ? Mean : reducer.reduction, magnitudes, false, extents_of(axes));
  return result;
}

Value scanned_inexactly(Script& script, const Operands& operands) {
  if (operands[0].rank() == 0) return operands[0];
  const Value x = moderate_floats(script, operands[0]);
  const int axis = random_axis(script, x.rank());
  Value result = scan(script, {"cumsum", Reduction::Sum}, x, axis);
  result.magnitude =
      untyped::accumulate("cumsum", Reduction::Sum, Expression(Op::Abs, {x}).record(script), axis);
  return result;
}

constexpr Operation table[] = {
    {reduced, 10},
    {row_wise, 9},
    {reduced_together, 3},
    {pairs_by_broadcast, 7},
    {matrix_product, 2},
    {scanned, 9},
    {reduced_inexactly, 4, Role::Inexact},
    {scanned_inexactly, 2, Role::Inexact},
};

}  // namespace

std::span<const Operation> reducing_operations() { return table; }

}  // namespace skel::test
