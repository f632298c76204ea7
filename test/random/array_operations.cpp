// Sources, element-wise work, views and borders.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <skel/border.hpp>
#include <skel/create.hpp>
#include <skel/random.hpp>
#include <skel/views.hpp>

#include "test/random/pieces.hpp"

namespace skel::test {
namespace {

namespace untyped = detail::untyped;

// Slices.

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

// Sources.

Shape input_shape(Script& script) {
  Integers extents = script.extents();
  if (script.form().one_in(6)) std::ranges::reverse(extents);
  return script.form().one_in(5) ? broadcastable_to(script.form(), shape_of(extents)) : shape_of(extents);
}

Value input(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().any_type();
  return script.data(type, input_shape(script));
}

Value constant(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().any_type();
  const Bits bits = script.numbers().scalar(type);
  const Shape shape = input_shape(script);
  return script.define(untyped::full("full", shape, type, bits, current_device()), type,
                       fmt::format("full({}, {})", to_string(shape), literal(type, bits)));
}

Value evenly_spaced(Script& script, const Operands& /*unused*/) {
  const ScalarType drawn_type = script.form().type();
  const ScalarType type = drawn_type == ScalarType::Bool ? ScalarType::F32 : drawn_type;
  const Shape shape = input_shape(script);
  const std::int64_t size = shape.size();
  const std::array ends{script.numbers().scalar(type), script.numbers().scalar(type)};
  const std::string text =
      fmt::format("linspace({}, {}, {})", literal(type, ends[0]), literal(type, ends[1]), size);
  return reshaped(script, script.define(untyped::linspace(type, ends[0], ends[1], size), type, text), shape);
}

Value diagonal(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().type();
  const std::int64_t rows = script.extents().size() > 1 ? script.extents().front() : 3;
  const std::int64_t columns = script.extents().back();
  return script.define(untyped::eye(type, rows, columns), type,
                       fmt::format("eye<{}>({}, {})", cpp_name(type), rows, columns));
}

Value counting(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().type();
  return positions(script, type, input_shape(script));
}

Value drawn(Script& script, const Operands& /*unused*/) {
  const ScalarType type = script.form().type();
  const Shape shape = input_shape(script);
  const std::uint64_t seed = script.numbers().next();
  if (is_integer(type)) {
    const std::int64_t high = script.numbers().between(4, size_of(type) < 4 ? 127 : 2'000'000'000);
    return script.define(
        untyped::random_integers(type, shape, 3, high, seed), type,
        fmt::format("random::integers<{}>({}, 3, {}, {}u)", cpp_name(type), to_string(shape), high, seed));
  }
  const ScalarType floats = is_float(type) ? type : ScalarType::F32;
  const bool is_normal = script.has_costly_math() && script.form().one_in(2);
  const char* name = is_normal ? "random::normal" : "random::uniform";
  const auto distribution = is_normal ? detail::RandomLaw::Normal : detail::RandomLaw::Uniform;
  return script.define(untyped::random(name, distribution, floats, shape, seed), floats,
                       fmt::format("{}<{}>({}, {}u)", name, cpp_name(floats), to_string(shape), seed));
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
  const ScalarType type = script.form().one_in(4) ? script.form().any_type() : x.type;
  return random_expression(script, type, arrays).record(script);
}

// Views.

/// Whether the rows of such a view join into one run depends on whether the step divides their length, which
/// only a plan's guards tell.
Value decimated(Script& script, const Value& x) {
  Indices indices;
  const int axis = x.rank() - 1 - (x.rank() > 2 && script.form().one_in(3) ? 1 : 0);
  for (int earlier = 0; earlier < axis; ++earlier) indices.add_all();
  indices.add_range(0, x.shape()[axis], script.form().pick({2, 2, 3}));
  return indices.of(script, x);
}

Value sliced(Script& script, const Operands& operands) {
  if (operands[0].rank() > 1 && script.form().one_in(2)) return decimated(script, operands[0]);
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
                       fmt::format("[&] {{ Array copy = {}; copy.set({{{}}}, {}); return copy; }}()", x.name,
                                   indices.text(), value.name));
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

Value with_axis_moved(Script& script, const Operands& operands) {
  const Value& x = operands[0];
  if (x.rank() == 0) return x;
  const int one = random_axis(script, x.rank());
  const int other = random_axis(script, x.rank()) - x.rank();
  const bool swaps = script.form().one_in(2);
  return script.define(swaps ? untyped::swapaxes(x, one, other) : untyped::moveaxis(x, one, other), x.type,
                       fmt::format("{}({}, {}, {})", swaps ? "swapaxes" : "moveaxis", x.name, one, other));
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

/// Time steps or filters in a row, some of which also read a coefficient.
Value stencil_chain(Script& script, const Operands& operands) {
  Value x = operands[0];
  const Random first_form = script.form();
  const bool repeats_one_step = script.form().one_in(2);
  for (std::int64_t left = script.form().between(2, 6); left > 0; --left) {
    if (repeats_one_step) script.form() = first_form;
    x = stencil(script, {x});
    if (script.form().one_in(4)) x = combined(script, x, cropped(script, operands[1], x.shape()));
  }
  return x;
}

constexpr Operation table[] = {
    {input, 8, Role::Source},
    {evenly_spaced, 1, Role::Source},
    {diagonal, 1, Role::Source},
    {constant, 1, Role::Source},
    {counting, 1, Role::Source},
    {drawn, 1, Role::Source},
    {elementwise, 24},
    {sliced, 7},
    {with_part_set, 4},
    {regrouped, 5},
    {transposed, 3},
    {with_axis_moved, 1},
    {with_transpose, 4},
    {reversed, 2},
    {stretched, 2},
    {joined, 5},
    {shifted, 3},
    {padded, 4},
    {stencil, 6},
    {stencil_chain, 7},
};

}  // namespace

std::span<const Operation> array_operations() { return table; }

}  // namespace skel::test
