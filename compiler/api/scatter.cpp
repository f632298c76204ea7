#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/reproducible.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/irregular.hpp"

// The graph combines only what atomic instructions can, so other types and rules are put in those terms.
namespace skel::detail::untyped {
namespace {

using api::Elements;
using graph::Reducer;

/// `values`, with a row for each index.
Handle checked_rows(const char* operation, const Argument& x, const Argument& indices,
                    const Argument& values) {
  api::check_same_device(operation, *x, *indices);
  api::check_same_device(operation, *x, *values);
  api::checked_axis(operation, 0, x->shape);
  if (indices->shape.rank() != 1)
    api::fail<ShapeError>(operation, "the indices have shape {}, but need rank 1; use flatten",
                          to_string(indices->shape));
  Shape shape = x->shape;
  shape[0] = indices->shape[0];
  api::checked_bytes(operation, shape, ScalarType::I64);
  return api::broadcast(operation, values.handle(), shape);
}

Handle spoiled_by_bad_indices(const Elements& result, const Argument& indices) {
  if (api::identical(indices->shape[0], 0) || api::is_surely_inside(*indices, result.shape()[0]))
    return result.handle();
  const Elements is_bad = api::is_outside(indices.handle(), result.shape()[0]);
  return graph::check(result.handle(), graph::reduce(Reducer::Max, is_bad.handle(), 1));
}

Elements combine(Reducer reducer, const Argument& indices, const Elements& values, const Elements& base) {
  const Handle index = api::with_unit_axes(indices.handle(), 0, base.shape().rank() - 1);
  const ScalarType wide = size_of(base.type()) < 4 ? ScalarType::I32 : base.type();
  return Elements(graph::scatter(reducer, index, values.as(wide).handle(), base.as(wide).handle()))
      .as(base.type());
}

/// The base is one more term of each sum.
Elements add_reproducibly(const Argument& indices, const Elements& values, const Elements& base) {
  namespace reproducible = api::reproducible;
  reproducible::check_count("scatter_add", indices->shape[0] + 1);
  if (api::identical(indices->shape[0], 0) || api::identical(base.shape()[0], 0)) return base;
  // A sum is -0 if all its terms are, so that has a top below all others.
  const auto top_of = [](const Elements& x) {
    const Elements bits = x.reinterpreted(scalar_type(TypeClass::Signed, size_of(x.type())));
    const Elements is_minus_zero = (bits < 0) & equal(x, 0);
    return reproducible::top_of(x) - is_minus_zero.as(ScalarType::I32);
  };
  const Elements signed_top = combine(Reducer::Max, indices, top_of(values), top_of(base));
  const Elements top = maximum(signed_top, 0);
  const std::vector<Handle> own = reproducible::digits_of(base, top);
  const std::vector<Handle> added =
      reproducible::digits_of(values, api::take_unchecked(top.handle(), indices.handle(), 0));
  std::vector<Handle> state{top.as(ScalarType::I64).handle()};
  for (std::size_t limb = 0; limb < own.size(); ++limb)
    state.push_back(combine(Reducer::Sum, indices, added[limb], own[limb]).handle());
  return select(signed_top < 0, base, reproducible::rounded(base.type(), state));
}

Bits highest_of(ScalarType signed_type) { return (Bits{1} << (8 * size_of(signed_type) - 1)) - 1; }

/// Turns the bits of floats into integers in the same order, and back.
Elements flip_negatives(const Elements& bits) {
  return select(bits < 0, bits ^ bits.with_bits(highest_of(bits.type())), bits);
}

/// NaN takes the key that always wins, which also turns back into a NaN.
Elements key_of(Reducer reducer, const Elements& x) {
  const Elements key = flip_negatives(x.reinterpreted(scalar_type(TypeClass::Signed, size_of(x.type()))));
  const Bits winner = highest_of(key.type()) + (reducer == Reducer::Min ? 1 : 0);
  return select(Elements::apply(Op::IsNan, x), key.with_bits(winner), key);
}

Handle scatter_with(const char* operation, Reducer reducer, const Argument& x, const Argument& indices,
                    const Argument& values) {
  const Handle rows = checked_rows(operation, x, indices, values);
  const auto update = [&](const Handle& base, const Handle& terms) {
    if (reducer == Reducer::Sum && api::reproducible::applies_to(base->type))
      return add_reproducibly(indices, terms, base).handle();
    if (reducer == Reducer::Sum || !is_float(base->type))
      return combine(reducer, indices, terms, base).handle();
    const Elements keys = combine(reducer, indices, key_of(reducer, terms), key_of(reducer, base));
    return flip_negatives(keys).reinterpreted(base->type).handle();
  };
  return spoiled_by_bad_indices(api::by_parts(update, x.handle(), rows), indices);
}

}  // namespace

Handle scatter(const Argument& x, const Argument& indices, const Argument& values) {
  const Handle rows = checked_rows("scatter", x, indices, values);
  const ScalarType type = api::position_type(indices->shape[0]);
  const Elements last_row =
      combine(Reducer::Max, indices, api::positions(type, indices->shape, 0, *x->device),
              api::filled(type, -1, {x->shape[0]}, x.handle()));
  const Elements is_written = Elements(api::with_unit_axes(last_row.handle(), 0, x->shape.rank() - 1)) >= 0;
  return spoiled_by_bad_indices(
      select(is_written, api::take_unchecked(rows, last_row.handle(), 0), x.handle()), indices);
}

Handle scatter_add(const Argument& x, const Argument& indices, const Argument& values) {
  return scatter_with("scatter_add", Reducer::Sum, x, indices, values);
}

Handle scatter_min(const Argument& x, const Argument& indices, const Argument& values) {
  return scatter_with("scatter_min", Reducer::Min, x, indices, values);
}

Handle scatter_max(const Argument& x, const Argument& indices, const Argument& values) {
  return scatter_with("scatter_max", Reducer::Max, x, indices, values);
}

}  // namespace skel::detail::untyped
