// Gathers, scatters, filters, sorts, histograms and segment sums.

#include <fmt/format.h>

#include <algorithm>
#include <skel/irregular.hpp>
#include <skel/sort.hpp>

#include "test/random/pieces.hpp"

namespace skel::test {
namespace {

namespace untyped = detail::untyped;
using detail::Op;

bool has_rows(const Value& x) { return x.rank() > 0 && x.shape()[0] > 0; }

/// How many indices to use, when each moves `width` elements.
std::int64_t random_count(Script& script, std::int64_t width) {
  const std::int64_t longest = std::ranges::max(script.extents());
  std::int64_t count = script.numbers().pick<std::int64_t>({0, 1, 33, longest, longest, 3 * longest + 1});
  while (count > 1 && !script.has_room_for(count * width)) count /= 2;
  return count;
}

Value indices_from(Script& script, const Value& source, const Shape& shape, std::int64_t extent) {
  return perhaps_bad(script, good_indices(script, fitted(script, source, source.type, shape), extent),
                     extent);
}

Value take(Script& script, const Value& x, const Value& indices, int axis) {
  return script.define(untyped::take(x, indices, axis), x.type,
                       fmt::format("take({}, {}, {})", x.name, indices.name, axis));
}

Value taken(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  if (x.rank() == 0 || x.size() == 0) return x;
  const int axis = random_axis(script, x.rank());
  const std::int64_t extent = x.shape()[axis];
  const std::int64_t count = random_count(script, x.size() / extent);
  const bool has_two_axes = script.form().one_in(4) && x.rank() < max_rank;
  const Shape shape = script.form().one_in(8) ? Shape{} : has_two_axes ? Shape{count / 3, 3} : Shape{count};
  return take(script, x, indices_from(script, operands[1], shape, extent), axis);
}

/// Many indices are bad, and a select keeps them from spoiling anything.
Value taken_with_a_guard(Script& script, const Operands& operands) {
  Value x = reshaped(script, operands[0], {operands[0].size()});
  if (x.size() == 0) return x;
  const Expression index = Expression(operands[1]).as(ScalarType::I64);
  const Expression is_good(
      Op::And, {{Op::GreaterEqual, {index, index.number(0)}}, {Op::Less, {index, index.number(x.size())}}});
  const Value unguarded = take(script, x, index.record(script), 0);
  return Expression(Op::Select, {is_good, unguarded, scalar(script, x.type)}).record(script);
}

struct Scatter {
  const char* name;
  detail::Handle (*record)(const detail::Argument&, const detail::Argument&, const detail::Argument&);
};

Value scattered(Script& script, const Operands& operands) {
  const auto scatter = script.form().pick<Scatter>({{"scatter", untyped::scatter},
                                                    {"scatter_add", untyped::scatter_add},
                                                    {"scatter_add", untyped::scatter_add},
                                                    {"scatter_min", untyped::scatter_min},
                                                    {"scatter_max", untyped::scatter_max}});
  const auto prepared = [&](const Value& x) {
    return scatter.record == untyped::scatter_add ? as_terms(script, x) : x;
  };
  if (operands[0].rank() == 0) return operands[0];
  // The first operand gives the values, so that work fuses into the scatter.
  const bool compares = scatter.record == untyped::scatter_min || scatter.record == untyped::scatter_max;
  const Value values = compares ? as_ordered(script, operands[0]) : prepared(operands[0]);
  const std::int64_t count = values.shape()[0];
  Shape shape = values.shape();
  shape[0] = 1;
  shape[0] = std::max<std::int64_t>(1, random_count(script, shape.size()));
  const Value base = prepared(fitted(script, operands[2], values.type, shape));
  const Value indices = indices_from(script, operands[1], {count}, shape[0]);
  const Value rows = script.form().one_in(6) ? prepared(scalar(script, values.type)) : values;
  return script.define(scatter.record(base, indices, rows), base.type,
                       fmt::format("{}({}, {}, {})", scatter.name, base.name, indices.name, rows.name));
}

Value filtered(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  if (!script.may_evaluate()) return x;
  const Shape shape = x.rank() > 0 && script.form().one_in(3) ? Shape{x.shape()[0]} : x.shape();
  // A spoiled mask would throw at the call.
  const Value& model = operands[script.form().below(2)];
  const ScalarType type = part_type(model.type);
  const Value source = model.may_be_spoiled ? script.data(type, shape) : fitted(script, model, type, shape);
  const Op test = script.form().pick({Op::Less, Op::Greater, Op::Equal, Op::NotEqual});
  const Value mask = Expression(test, {source, scalar(script, source.type)}).record(script);
  if (script.form().one_in(3))
    return script.define(untyped::nonzero(mask), ScalarType::I64, fmt::format("nonzero({})", mask.name));
  return script.define(untyped::filter(x, mask), x.type, fmt::format("filter({}, {})", x.name, mask.name));
}

Value sort(Script& script, const Value& x, int axis) {
  return script.define(untyped::sort(x, axis), x.type, fmt::format("sort({}, {})", x.name, axis));
}

Value sorted(Script& script, const Operands& operands) {
  if (operands[0].rank() == 0) return operands[0];
  const Value x = as_ordered(script, operands[0]);
  const int axis = random_axis(script, x.rank());
  if (script.form().one_in(2)) return sort(script, x, axis);
  return script.define(untyped::argsort(x, axis), ScalarType::I64,
                       fmt::format("argsort({}, {})", x.name, axis));
}

std::int64_t random_bins(Script& script) {
  return script.numbers().pick({1, 2, 7, 31, 100, 255, 256, 257, 4097, 70'001});
}

Value binned(Script& script, const Operands& operands) {
  const Value x = as_ordered(script, operands[0]);
  const std::int64_t bins = random_bins(script);
  if (x.type == ScalarType::Bool || !script.has_room_for(bins)) return operands[0];
  const std::int64_t low = script.numbers().between(-9, 2);
  const std::int64_t high = low + script.numbers().pick({1, 7, 16, 256, 1'000'000});
  const auto spelled = []<class T>(T bound) { return literal(detail::scalar_type_of<T>, to_bits(bound)); };
  const auto histogram = [&](auto from, auto to) {
    return script.define(untyped::histogram(x, bins, from, to), ScalarType::I64,
                         fmt::format("histogram({}, {}, {}, {})", x.name, bins, spelled(from), spelled(to)));
  };
  return script.form().one_in(2) ? histogram(low, high)
                                 : histogram(static_cast<double>(low) - 0.3, static_cast<double>(high) + 0.5);
}

Value counted(Script& script, const Operands& operands) {
  const std::int64_t bins = random_bins(script);
  if (!script.has_room_for(bins)) return operands[0];
  const Value indices = indices_from(script, operands[0], operands[0].shape(), bins);
  return script.define(untyped::bincount(indices, bins), ScalarType::I64,
                       fmt::format("bincount({}, {})", indices.name, bins));
}

Value summed_by_segment(Script& script, const Operands& operands) {
  if (!has_rows(operands[0])) return operands[0];
  const Value x = as_terms(script, operands[0]);
  const std::int64_t rows = x.shape()[0];
  const Value cuts =
      fitted(script, operands[1], operands[1].type, {random_count(script, x.size() / rows) + 1});
  const Value offsets = perhaps_bad(script, sort(script, good_indices(script, cuts, rows + 1), 0), rows + 1);
  return script.define(untyped::segment_sum(x, offsets), x.type,
                       fmt::format("segment_sum({}, {})", x.name, offsets.name));
}

constexpr Operation table[] = {
    {taken, 6},   {taken_with_a_guard, 2}, {scattered, 8}, {filtered, 6}, {sorted, 6}, {binned, 3},
    {counted, 2}, {summed_by_segment, 3},
};

}  // namespace

std::span<const Operation> irregular_operations() { return table; }

}  // namespace skel::test
