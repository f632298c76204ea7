#include "test/random/pieces.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <skel/create.hpp>
#include <skel/views.hpp>

namespace skel::test {

namespace untyped = detail::untyped;
using detail::Op;
using detail::Reduction;

std::vector<Extent> extents_of(const Integers& values) { return {values.begin(), values.end()}; }
std::string braced(const Integers& values) { return fmt::format("{{{}}}", fmt::join(values, ", ")); }

Shape shape_of(const Integers& extents) {
  Shape shape;
  for (const std::int64_t extent : extents) shape.push_back(extent);
  return shape;
}

int random_axis(Script& script, int rank) { return static_cast<int>(script.form().below(rank)); }

Integers random_axes(Script& script, int rank) {
  const std::vector<int> order = script.form().permutation(rank);
  return {order.begin(), order.begin() + (rank == 0 || script.form().one_in(4)
                                              ? rank
                                              : script.form().between(1, std::max(1, rank - 1)))};
}

Value scalar(Script& script, ScalarType type) { return host_scalar(type, script.numbers().scalar(type)); }

ScalarType random_integer_type(Script& script) {
  ScalarType type = script.form().type();
  while (!is_integer(type)) type = script.form().type();
  return type;
}

Value number(ScalarType type, std::int64_t value) { return host_scalar(type, bits_of(type, value)); }

Value positions(Script& script, ScalarType type, const Shape& shape) {
  const std::int64_t size = shape.size();
  const std::string text = fmt::format("iota<{}>({})", cpp_name(type), size);
  return reshaped(script, script.define(untyped::iota(type, size), type, text), shape);
}

std::string Indices::text() const { return fmt::format("{}", fmt::join(texts, ", ")); }

Value Indices::of(Script& script, const Value& x) const {
  if (std::ranges::count(texts, "all") == std::ssize(texts)) return x;
  return script.define(untyped::slice(x, list), x.type, fmt::format("{}({})", x.name, text()));
}

Value cropped(Script& script, const Value& x, const Shape& shape) {
  Indices indices;
  for (int back = x.rank(); back > 0; --back) {
    const std::int64_t extent = x.shape()[-back];
    const std::int64_t wanted = back <= shape.rank() ? shape[-back] : Extent(1);
    if (extent < wanted && extent != 1) return script.data(x.type, shape);
    if (back > shape.rank()) {
      indices.add_position(script.numbers().below(extent));
    } else if (extent == wanted || extent == 1) {
      indices.add_all();
    } else {
      const std::int64_t begin = script.numbers().between(0, extent - wanted);
      indices.add_range(begin, begin + wanted);
    }
  }
  return indices.of(script, x);
}

Value broadcast(Script& script, const Value& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return script.define(untyped::broadcast_to(x, shape), x.type,
                       fmt::format("broadcast_to({}, {})", x.name, to_string(shape)));
}

Value fitted(Script& script, const Value& x, ScalarType type, const Shape& shape) {
  return broadcast(script, Expression(cropped(script, x, shape)).as(type).record(script), shape);
}

Value reshaped(Script& script, const Value& x, const Shape& shape) {
  return script.define(untyped::reshape(x, shape), x.type,
                       fmt::format("reshape({}, {})", x.name, to_string(shape)));
}

Value combined(Script& script, const Value& a, const Value& b) {
  return Expression(random_combiner(script.form(), a.type), {a, Expression(b).as(a.type)}).record(script);
}

Value reduce(Script& script, Reducer reducer, const Value& x, const Integers& axes, bool keeps) {
  using enum Reduction;
  const bool counts =
      reducer.reduction == ArgMin || reducer.reduction == ArgMax || reducer.reduction == Count;
  return script.define(
      untyped::reduce(reducer.reduction, x, keeps, extents_of(axes)), counts ? ScalarType::I64 : x.type,
      fmt::format("{}({}, {}{})", reducer.name, x.name, braced(axes), keeps ? ", keepdims" : ""));
}

Value as_ordered(Script& script, const Value& x) {
  return Expression(x).as(part_type(x.type)).record(script);
}

Value as_built_in(Script& script, const Value& x) {
  return Expression(x).as(working_type(x.type)).record(script);
}

Expression clamped(const Expression& x, int limit) {
  return {Op::Minimum, {{Op::Maximum, {x, x.number(-limit)}}, x.number(limit)}};
}

Value as_terms(Script& script, const Value& x) {
  if (x.type == ScalarType::Bool) return Expression(x).as(ScalarType::I32).record(script);
  if (is_integer(x.type)) return x;
  const auto whole = [](const Expression& part) { return Expression(Op::Round, {clamped(part, 4)}); };
  if (!is_complex(x.type)) return whole(x).record(script);
  return Expression(Op::MakeComplex, {whole({Op::Real, {x}}), whole({Op::Imag, {x}})}).record(script);
}

Value as_factors(Script& script, const Value& x) {
  if (accepts(Op::Sqrt, x.type)) return Expression(Op::Sign, {as_ordered(script, x)}).record(script);
  const Expression integers = as_terms(script, x);
  // Odd integers never multiply to 0.
  return Expression(Op::Or, {integers, integers.number(1)}).record(script);
}

PairExtents random_pair_extents(Script& script) {
  Random& numbers = script.numbers();
  const std::int64_t most_elements = script.is_large() ? 3'000'000 : 60'000;
  const std::int64_t depth = numbers.pick({1, 2, 3, 3, 4, 7, 16, 31, 32, 33, 130});
  const std::int64_t columns = numbers.pick({1, 2, 5, 15, 16, 17, 63, 64, 65, 127, 129, 257, 1025});
  const std::int64_t rows =
      std::min(std::ranges::max(script.extents()), most_elements / (depth * columns) + 1);
  return numbers.one_in(4) ? PairExtents{columns, rows, depth} : PairExtents{rows, columns, depth};
}

Value good_indices(Script& script, const Value& x, std::int64_t extent) {
  ScalarType type = random_integer_type(script);
  if (extent > 100 && size_of(type) < 4) type = ScalarType::I32;
  Expression index = Expression(x).as(type);
  // Otherwise they crowd into a few places, which is worth testing too.
  if (!script.form().one_in(3))
    index = {Op::Add, {index, {Op::Mul, {positions(script, type, x.shape()), index.number(7919)}}}};
  return Expression(Op::Abs, {{Op::Mod, {index, index.number(extent)}}}).record(script);
}

Value perhaps_bad(Script& script, const Value& indices, std::int64_t extent) {
  if (!script.has_bad_indices() || script.form().one_in(3)) return indices;
  script.note_bad_index();
  const Expression position = positions(script, ScalarType::I64, indices.shape());
  // The victim may be one past the last, and then none is bad.
  const Expression is_victim(Op::Equal,
                             {position, position.number(script.numbers().between(0, indices.size()))});
  const Expression bad = Expression(indices).number(script.numbers().one_in(2) ? extent : -1);
  return Expression(Op::Select, {is_victim, bad, indices}).record(script);
}

Value reduce_exactly(Script& script, const Value& x, const Integers& axes, bool keeps) {
  using enum Reduction;
  const bool has_none = std::ranges::any_of(axes, [&](int axis) { return x.shape()[axis] == 0; });
  if (script.form().one_in(2) && !has_none && !is_complex(x.type)) {
    const auto extreme =
        script.form().pick<Reducer>({{"min", Min}, {"max", Max}, {"argmin", ArgMin}, {"argmax", ArgMax}});
    return reduce(script, extreme, x, axes, keeps);
  }
  if (x.type == ScalarType::Bool)
    return reduce(script,
                  script.form().pick<Reducer>({{"count", Count}, {"all_of", AllOf}, {"any_of", AnyOf}}), x,
                  axes, keeps);
  if (script.form().one_in(5)) return reduce(script, {"prod", Prod}, as_factors(script, x), axes, keeps);
  const bool averages = !is_integer(x.type) && script.form().one_in(2);
  return reduce(script, averages ? Reducer{"mean", Mean} : Reducer{"sum", Sum}, as_terms(script, x), axes,
                keeps);
}

}  // namespace skel::test
