#include "test/random/operations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <skel/border.hpp>
#include <skel/create.hpp>
#include <skel/reductions.hpp>
#include <skel/views.hpp>

#include "test/random/expression.hpp"

namespace skel::test {
namespace {

namespace untyped = detail::untyped;
using detail::Op;
using detail::Reduction;
using Integers = std::vector<std::int64_t>;

std::vector<Extent> extents_of(const Integers& values) { return {values.begin(), values.end()}; }
std::string braced(const Integers& values) { return fmt::format("{{{}}}", fmt::join(values, ", ")); }

Shape shape_of(const Integers& extents) {
  Shape shape;
  for (const std::int64_t extent : extents) shape.push_back(extent);
  return shape;
}

int random_axis(Script& script, int rank) { return static_cast<int>(script.form().below(rank)); }

/// At least one, unless there are none.
Integers random_axes(Script& script, int rank) {
  const std::vector<int> order = script.form().permutation(rank);
  return {order.begin(), order.begin() + (rank == 0 || script.form().one_in(4)
                                              ? rank
                                              : script.form().between(1, std::max(1, rank - 1)))};
}

Value scalar(Script& script, ScalarType type) {
  const Bits bits = script.numbers().scalar(type);
  return {untyped::scalar(type, bits, current_device()), type, literal(type, bits)};
}

// Slices.

struct Indices {
  void add(SliceIndex index, std::string text) {
    list.push_back(index);
    texts.push_back(std::move(text));
  }
  void add_all() { add(all, "all"); }
  void add_position(std::int64_t position) { add(position, std::to_string(position)); }
  void add_range(std::int64_t begin, std::int64_t end, std::int64_t step = 1) {
    add(range(begin, end, step), fmt::format("range({}, {}, {})", begin, end, step));
  }
  std::string text() const { return fmt::format("{}", fmt::join(texts, ", ")); }

  Value of(Script& script, const Value& x) const {
    if (std::ranges::count(texts, "all") == std::ssize(texts)) return x;
    return script.define(untyped::slice(x, list), x.type, fmt::format("{}({})", x.name, text()));
  }

  std::vector<SliceIndex> list;
  std::vector<std::string> texts;
};

void add_random_range(Script& script, Indices& indices, std::int64_t extent) {
  Random& numbers = script.numbers();
  const std::int64_t stride = script.form().one_in(3) ? numbers.pick({2, 2, 3, 5}) : 1;
  const std::int64_t step = script.form().one_in(4) ? -stride : stride;
  const std::int64_t margin = std::min<std::int64_t>(extent / 3, numbers.pick({1, 4, 70}));
  const bool is_wild = numbers.one_in(12);
  const std::int64_t low = is_wild ? numbers.between(-extent - 2, extent) : numbers.between(0, margin);
  const std::int64_t high = is_wild ? numbers.between(-2, extent + 2) : extent - numbers.between(0, margin);
  if (step > 0)
    indices.add_range(low, high, step);
  else if (low == 0)
    indices.add(range(high - 1, last, step), fmt::format("range({}, last, {})", high - 1, step));
  else
    indices.add_range(high - 1, low - 1, step);
}

Indices random_indices(Script& script, const Shape& shape) {
  Indices indices;
  const std::int64_t new_axis =
      shape.rank() < max_rank && script.form().one_in(5) ? random_axis(script, shape.rank() + 1) : -1;
  for (int axis = 0; axis <= shape.rank(); ++axis) {
    if (axis == new_axis) indices.add(newaxis, "newaxis");
    if (axis == shape.rank()) break;
    const std::int64_t extent = shape[axis];
    if (script.form().one_in(7) && extent > 0)
      indices.add_position(script.numbers().between(-extent, extent - 1));
    else if (script.form().one_in(3))
      indices.add_all();
    else
      add_random_range(script, indices, extent);
  }
  return indices;
}

/// A window of `x` that broadcasts to `shape`, or fresh data if there is none.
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

/// Exactly that type and shape, made from `x` where it can be.
Value fitted(Script& script, const Value& x, ScalarType type, const Shape& shape) {
  return broadcast(script, Expression(cropped(script, x, shape)).as(type).record(script), shape);
}

// Sources.

Shape input_shape(Script& script) {
  Integers extents = script.extents();
  if (script.form().one_in(6)) std::ranges::reverse(extents);
  return script.form().one_in(5) ? broadcastable_to(script.form(), shape_of(extents)) : shape_of(extents);
}

Value input(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().type();
  return script.data(type, input_shape(script));
}

Value constant(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().type();
  const Bits bits = script.numbers().scalar(type);
  return script.define(untyped::full("full", input_shape(script), type, bits, current_device()), type,
                       fmt::format("full(shape, {})", literal(type, bits)));
}

Value reshaped(Script& script, const Value& x, const Shape& shape) {
  return script.define(untyped::reshape(x, shape), x.type,
                       fmt::format("reshape({}, {})", x.name, to_string(shape)));
}

Value counting(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().type();
  const Shape shape = input_shape(script);
  return reshaped(script, script.define(untyped::iota(type, shape.size()), type, "iota(size)"), shape);
}

// Element-wise work.

Value elementwise(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  // The others may stretch the first, where its extent is 1 or it has no axis.
  const Shape& other = operands[1].shape();
  Integers extents;
  for (int back = std::max(x.rank(), other.rank()); back > 0; --back) {
    const Extent own = back <= x.rank() ? x.shape()[-back] : Extent(1);
    extents.push_back(own == 1 && back <= other.rank() ? other[-back] : own);
  }
  const Shape shape = script.has_room_for(shape_of(extents).size()) ? shape_of(extents) : x.shape();
  const std::array arrays{x, cropped(script, operands[1], shape), cropped(script, operands[2], shape)};
  const ScalarType type = script.form().one_in(4) ? script.form().type() : x.type;
  return random_expression(script, type, arrays).record(script);
}

Value combined(Script& script, const Value& a, const Value& b) {
  return Expression(random_combiner(script.form(), a.type), {a, Expression(b).as(a.type)}).record(script);
}

// Views.

Value sliced(Script& script, const Operands& operands) {
  return random_indices(script, operands[0].shape()).of(script, operands[0]);
}

Value with_part_set(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  const Indices indices = random_indices(script, x.shape());
  const Shape part = indices.of(script, x).shape();
  const Value value = script.form().one_in(4)
                          ? scalar(script, x.type)
                          : fitted(script, operands[1], x.type, broadcastable_to(script.form(), part));
  return script.define(untyped::set(x, indices.list, value), x.type,
                       fmt::format("{}.set({{{}}}, {})", x.name, indices.text(), value.name));
}

Value regrouped(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  if (x.rank() == 0 || x.rank() == max_rank || script.form().one_in(5))
    return reshaped(script, x, {x.size()});
  Integers extents(x.shape().begin(), x.shape().end());
  const int axis = random_axis(script, x.rank());
  if (script.form().one_in(4)) {
    std::ranges::reverse(extents);
  } else if (axis > 0 && script.form().one_in(2)) {
    extents[axis - 1] *= extents[axis];
    extents.erase(extents.begin() + axis);
  } else {
    std::int64_t factor = script.numbers().between(2, 40);
    while (extents[axis] % factor != 0) --factor;
    extents[axis] /= factor;
    extents.insert(extents.begin() + axis + script.form().below(2), factor);
  }
  return reshaped(script, x, shape_of(extents));
}

Value transposed(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  std::vector<int> order = script.form().permutation(x.rank());
  if (std::ranges::is_sorted(order)) std::ranges::reverse(order);
  const Integers axes(order.begin(), order.end());
  return script.define(untyped::transpose(x, extents_of(axes)), x.type,
                       fmt::format("transpose({}, {})", x.name, braced(axes)));
}

/// Reads one array in two orders, as the tiled schedules are made for.
Value with_transpose(Script& script, const Operands& operands) {
  const Value turned = transposed(script, operands);
  return combined(script, turned, cropped(script, operands[1], turned.shape()));
}

Value reversed(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  const Integers axes = random_axes(script, x.rank());
  return script.define(untyped::reverse(x, extents_of(axes)), x.type,
                       fmt::format("reverse({}, {})", x.name, braced(axes)));
}

Value stretched(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  Integers extents(x.shape().begin(), x.shape().end());
  if (x.rank() < max_rank && script.form().one_in(2)) extents.insert(extents.begin(), 1);
  for (std::int64_t& extent : extents)
    if (extent == 1) extent = script.numbers().pick<std::int64_t>({2, 3, script.extents().back()});
  const Shape shape = shape_of(extents);
  return script.has_room_for(shape.size()) ? broadcast(script, x, shape) : x;
}

Value joined(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  const bool stacks = x.rank() == 0 || (x.rank() < max_rank && script.form().one_in(3));
  const int axis = random_axis(script, x.rank() + (stacks ? 1 : 0));
  if (!script.has_room_for(2 * x.size())) return x;
  std::vector<detail::Handle> parts{x.handle};
  std::vector<std::string> names{x.name};
  for (std::int64_t left = script.form().between(1, 2); left > 0; --left) {
    Shape shape = x.shape();
    if (!stacks && script.form().one_in(2)) shape[axis] = script.numbers().between(0, shape[axis]);
    const Value part = fitted(script, operands[left], x.type, shape);
    const std::int64_t position = script.form().between(0, std::ssize(parts));
    parts.insert(parts.begin() + position, part.handle);
    names.insert(names.begin() + position, part.name);
  }
  return script.define(
      stacks ? untyped::stack(parts, axis) : untyped::concat(parts, axis), x.type,
      fmt::format("{}({{{}}}, {})", stacks ? "stack" : "concat", fmt::join(names, ", "), axis));
}

// Borders.

constexpr std::array border_names{"clamp", "wrap", "mirror", "constant"};
constexpr std::int64_t constant_border = 3;

/// `apply` takes a rule or a fill, and `call` is the text before that argument.
Value with_border(Script& script, const Value& x, std::int64_t border, const std::string& call,
                  const auto& apply) {
  if (border != constant_border && x.size() > 0)
    return script.define(apply(static_cast<border::Rule>(border)), x.type,
                         fmt::format("{}, border::{})", call, border_names[border]));
  const Value fill = scalar(script, x.type);
  return script.define(apply(detail::Argument(fill.handle)), x.type,
                       fmt::format("{}, border::constant({}))", call, fill.name));
}

/// Mostly a stencil's reach, but sometimes beyond a period of the border.
std::int64_t random_reach(Script& script, std::int64_t extent) {
  if (script.form().one_in(3)) return 0;
  return script.numbers().between(
      0, script.numbers().one_in(6) ? std::min<std::int64_t>(2 * extent + 2, 90) : 2);
}

Value shifted_by(Script& script, const Value& x, std::int64_t border) {
  Integers offsets;
  for (const Extent extent : x.shape()) {
    const std::int64_t reach = random_reach(script, extent);
    offsets.push_back(script.numbers().one_in(2) ? reach : -reach);
  }
  return with_border(script, x, border, fmt::format("shift({}, {}", x.name, braced(offsets)),
                     [&](const auto& beyond) { return untyped::shift(x, extents_of(offsets), beyond); });
}

Value shifted(Script& script, const Operands& operands) {
  return shifted_by(script, operands[0], script.form().below(border_names.size()));
}

Value padded(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  std::vector<PadWidth> widths;
  std::vector<std::string> texts;
  std::int64_t size = 1;
  for (const Extent extent : x.shape()) {
    const Integers sides{random_reach(script, extent), random_reach(script, extent)};
    widths.emplace_back(sides[0], sides[1]);
    texts.push_back(braced(sides));
    size *= extent + sides[0] + sides[1];
  }
  if (!script.has_room_for(size)) return x;
  return with_border(script, x, script.form().below(border_names.size()),
                     fmt::format("pad({}, {{{}}}", x.name, fmt::join(texts, ", ")),
                     [&](const auto& beyond) { return untyped::pad(x, widths, beyond); });
}

/// Combines neighbours, which come from shifts or from windows on the interior.
Value stencil(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  const bool shifts = script.form().one_in(2);
  const std::int64_t border = script.form().below(border_names.size());
  Shape interior;
  for (const Extent extent : x.shape()) interior.push_back(extent > 2 ? extent - 2 : extent);
  const auto neighbour = [&] {
    return shifts ? shifted_by(script, x, border) : cropped(script, x, interior);
  };
  Value total = neighbour();
  for (int i = 0; i < script.depth(); ++i) total = combined(script, total, neighbour());
  return total;
}

// Reductions.

struct Reducer {
  const char* name;
  Reduction reduction;
};

Value reduce(Script& script, Reducer reducer, const Value& x, const Integers& axes, bool keeps) {
  using enum Reduction;
  const bool counts =
      reducer.reduction == ArgMin || reducer.reduction == ArgMax || reducer.reduction == Count;
  return script.define(
      untyped::reduce(reducer.reduction, x, keeps, extents_of(axes)), counts ? ScalarType::I64 : x.type,
      fmt::format("{}({}, {}{})", reducer.name, x.name, braced(axes), keeps ? ", keepdims" : ""));
}

Expression clamped(const Expression& x, int limit) {
  return {Op::Minimum, {{Op::Maximum, {x, x.number(-limit)}}, x.number(limit)}};
}

/// Floats are first made so small and round that no order of adding or multiplying them rounds.
Value reduce_exactly(Script& script, const Value& x, bool keeps) {
  using enum Reduction;
  const Integers axes = random_axes(script, x.rank());
  const bool has_none = std::ranges::any_of(axes, [&](int axis) { return x.shape()[axis] == 0; });
  if (script.form().one_in(2) && !has_none) {
    const auto extreme =
        script.form().pick<Reducer>({{"min", Min}, {"max", Max}, {"argmin", ArgMin}, {"argmax", ArgMax}});
    return reduce(script, extreme, x, axes, keeps);
  }
  if (x.type == ScalarType::Bool)
    return reduce(script,
                  script.form().pick<Reducer>({{"count", Count}, {"all_of", AllOf}, {"any_of", AnyOf}}), x,
                  axes, keeps);
  const Expression terms = x;
  if (script.form().one_in(5)) {
    // Odd integers never multiply to 0.
    const Expression factors =
        is_float(x.type) ? Expression(Op::Sign, {terms}) : Expression(Op::Or, {terms, terms.number(1)});
    return reduce(script, {"prod", Prod}, factors.record(script), axes, keeps);
  }
  if (!is_float(x.type)) return reduce(script, {"sum", Sum}, x, axes, keeps);
  const Value whole = Expression(Op::Round, {clamped(terms, 4)}).record(script);
  return reduce(script, script.form().pick<Reducer>({{"sum", Sum}, {"mean", Mean}}), whole, axes, keeps);
}

Value reduced(Script& script, const Operands& operands) {
  return reduce_exactly(script, operands[0], script.form().one_in(2));
}

/// Reduces, then uses the result on each element, as softmax does.
Value normalised(Script& script, const Operands& operands) {
  return combined(script, operands[0], reduce_exactly(script, operands[0], true));
}

Value reduced_inexactly(Script& script, const Operands& operands) {
  using enum Reduction;
  const ScalarType type = is_float(operands[0].type) ? operands[0].type : ScalarType::F32;
  // Whether a sum overflows would depend on its order.
  const Value x = clamped(Expression(operands[0]).as(type), 1000).record(script);
  const Integers axes = random_axes(script, x.rank());
  const auto reducer =
      script.form().pick<Reducer>({{"sum", Sum}, {"sum", Sum}, {"mean", Mean}, {"variance", Variance}});
  Value result = reduce(script, reducer, x, axes, false);
  const bool squares = reducer.reduction == Variance;
  const Value magnitudes = (squares ? Expression(Op::Mul, {x, x}) : Expression(Op::Abs, {x})).record(script);
  result.magnitude = untyped::reduce(squares ? Mean : reducer.reduction, magnitudes, false, extents_of(axes));
  return result;
}

constexpr Operation table[] = {
    {input, 6, Role::Source},
    {constant, 1, Role::Source},
    {counting, 1, Role::Source},
    {elementwise, 24},
    {sliced, 7},
    {with_part_set, 4},
    {regrouped, 5},
    {transposed, 4},
    {with_transpose, 4},
    {reversed, 2},
    {stretched, 2},
    {joined, 5},
    {shifted, 3},
    {padded, 4},
    {stencil, 6},
    {reduced, 10},
    {normalised, 4},
    {reduced_inexactly, 4, Role::Inexact},
};

}  // namespace

std::span<const Operation> operations() { return table; }

}  // namespace skel::test
