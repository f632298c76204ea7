// Work whose results depend on the math mode.

#include <fmt/format.h>

#include <skel/irregular.hpp>
#include <skel/sort.hpp>

#include "test/random/pieces.hpp"

namespace skel::test {
namespace {

namespace untyped = detail::untyped;
using detail::Op;
using detail::Reduction;

Value as_floats(Script& script, const Value& x) {
  if (is_float(x.type)) return x;
  return Expression(x).as(script.form().pick({ScalarType::F32, ScalarType::F64})).record(script);
}

// Reproducible sums have the same bits everywhere, whatever their terms.

Value reduced_reproducibly(Script& script, const Operands& operands) {
  using enum Reduction;
  const Value x = as_floats(script, operands[0]);
  const Integers axes = random_axes(script, x.rank());
  const auto reducer = script.form().pick<Reducer>(
      {{"sum", Sum}, {"sum", Sum}, {"mean", Mean}, {"variance", Variance}, {"stddev", Stddev}});
  const bool is_reused = script.form().one_in(3);
  const Value result =
      script.in_mode(Math::reproducible, [&] { return reduce(script, reducer, x, axes, is_reused); });
  return is_reused ? combined(script, x, result) : result;
}

Value grouped_reproducibly(Script& script, const Operands& operands) {
  if (operands[0].rank() == 0 || operands[0].size() == 0) return operands[0];
  const Value x = as_floats(script, operands[0]);
  const std::int64_t rows = x.shape()[0];
  const Value source = fitted(script, operands[1], operands[1].type, {rows});
  const Value indices = perhaps_bad(script, good_indices(script, source, rows), rows + 1);
  return script.in_mode(Math::reproducible, [&] {
    if (script.form().one_in(2))
      return script.define(untyped::scatter_add(x, indices, x), x.type,
                           fmt::format("scatter_add({0}, {1}, {0})", x.name, indices.name));
    const Value offsets =
        script.define(untyped::sort(indices, 0), indices.type, fmt::format("sort({})", indices.name));
    return script.define(untyped::segment_sum(x, offsets), x.type,
                         fmt::format("segment_sum({}, {})", x.name, offsets.name));
  });
}

/// On small whole numbers contraction changes nothing, so any change is a leak into the precise work around.
Value fast_but_exact(Script& script, const Operands& operands) {
  const Value a = as_terms(script, as_floats(script, operands[0]));
  const Value b = as_terms(script, fitted(script, operands[1], a.type, a.shape()));
  return script.in_mode(Math::fast, [&] {
    Value x = Expression(Op::Add, {{Op::Mul, {a, b}}, a}).record(script);
    if (script.form().one_in(2)) return x;
    return reduce(script, {"sum", Reduction::Sum}, x, random_axes(script, x.rank()), script.form().one_in(2));
  });
}

Value approximated(Script& script, const Operands& operands) {
  const Expression x = clamped(as_floats(script, operands[0]), 8).record(script);
  const Expression positive(Op::Add, {{Op::Abs, {x}}, x.number(1)});
  const Op op = script.is_large()
                    ? script.form().pick({Op::Div, Op::Sqrt})
                    : script.form().pick({Op::Div, Op::Sqrt, Op::Rsqrt, Op::Pow, Op::Exp, Op::Exp2, Op::Log,
                                          Op::Log2, Op::Log10, Op::Sin, Op::Cos, Op::Tanh, Op::Erf});
  const Expression function = info(op).arity == 2
                                  ? Expression(op, {positive, {Op::Sub, {positive, x.number(7)}}})
                                  : Expression(op, {positive});
  Value result = script.in_mode(
      Math::fast, [&] { return Expression(Op::Add, {{Op::Mul, {function, x}}, x}).record(script); });
  const Expression size(Op::Add, {{Op::Abs, {function}}, x.number(1)});
  result.magnitude = Expression(Op::Mul, {size, positive}).record(script).handle;
  return result;
}

constexpr Operation table[] = {
    {reduced_reproducibly, 4},
    {grouped_reproducibly, 2},
    {fast_but_exact, 3},
    {approximated, 2, Role::Inexact},
};

}  // namespace

std::span<const Operation> mode_operations() { return table; }

}  // namespace skel::test
