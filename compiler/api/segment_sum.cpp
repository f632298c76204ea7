#include <array>
#include <bit>
#include <functional>
#include <optional>

#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/reproducible.hpp"
#include "compiler/api/segment_blocks.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/bins.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/device/device.hpp"
#include "skel/irregular.hpp"

// A loop over each segment gathers its rows, so whatever produces them fuses into it. Long segments are dealt
// out to several strands, whose neighbours read neighbouring rows, and an ordinary sum joins those.
namespace skel::detail::untyped {
namespace {

using api::Elements;

/// Overlapping segments that take no more trips than this are not worth looking for.
constexpr std::int64_t harmless_trips = 256;

/// It follows from the extents and the kind of device alone, and so the order of the additions does.
std::int64_t strand_count(Extent rows, Extent segments, const graph::Node& values) {
  constexpr std::int64_t usual_strands = 32;
  constexpr std::int64_t rows_in_strand = 16;
  // From this length on, a GPU's first-level cache cannot hold a segment for each of its lanes.
  constexpr std::int64_t crowding_length = 12;
  graph::Trace* const trace = graph::Trace::active();
  if (trace && is_float(values.type)) trace->note_dependence_on_order();
  const bool is_for_gpu = trace ? trace->is_for_gpu() : !values.device->has_host_memory();
  const graph::Trace::Preference preference;
  const Extent mean = rows / api::greater(segments, 1);
  if (mean < usual_strands) return is_for_gpu && mean >= crowding_length ? usual_strands / 2 : 1;
  std::int64_t strands = usual_strands;
  while (2 * strands <= mean / rows_in_strand) strands *= 2;
  return strands;
}

/// Whether each segment where `is_tested` is out of order with the offsets that a binary search for it
/// passes. Those that are in order cannot overlap, so however wrong the offsets are, together they have few
/// rows to add.
Elements is_misplaced(const Handle& offsets, const Elements& begin, const Elements& end,
                      const Elements& is_tested) {
  const Shape& shape = begin.shape();
  runtime::Device& device = *offsets->device;
  const ScalarType type = api::position_type(2 * shape[0]);
  const Elements segment = api::positions(type, shape, 0, device);
  const graph::Scope scope;
  const Elements low = scope.variable(type, 0, device);
  const Elements high = scope.variable(type, 1, device);
  const Elements was_wrong = scope.variable(ScalarType::Bool, 2, device);
  const Elements middle = (low + high) >> 1;
  const Elements offset = graph::gather(offsets, {}, std::array{graph::no_axis}, {&middle.handle(), 1});
  const Elements is_before = segment < middle;
  const std::array initial{low.like(0).handle(), select(is_tested, low.like(shape[0]), low.like(0)).handle(),
                           was_wrong.like(0).handle()};
  const std::array next{select(is_before, low, middle).handle(), select(is_before, middle, high).handle(),
                        (was_wrong | select(is_before, offset < end, begin < offset)).handle()};
  return graph::loop(scope, shape, initial, next, (low < middle).handle())[2];
}

/// The rows `first`, `first + stride` and so on below `end`.
struct Strands {
  using Step = std::function<std::vector<Handle>(const Elements& value, std::span<const Elements> totals)>;

  /// Totals of these types start at 0, and `step` gives their next values.
  std::vector<Handle> fold(std::span<const ScalarType> types, const Step& step) const {
    const int row_rank = x->shape.rank() - 1;
    Shape shape = first.shape();
    Shape row_shape;
    std::vector<int> axes{graph::no_axis};
    for (int axis = 1; axis <= row_rank; ++axis) {
      axes.push_back(axis - 1);
      row_shape.push_back(x->shape[axis]);
      shape.push_back(x->shape[axis]);
    }

    const graph::Scope scope;
    const Elements row = scope.variable(first.type(), 0, *x->device);
    std::vector<Handle> initial{api::with_unit_axes(first.handle(), 0, row_rank)};
    std::vector<Elements> totals;
    for (const ScalarType type : types) {
      totals.emplace_back(scope.variable(type, static_cast<int>(initial.size()), *x->device));
      initial.push_back(totals.back().like(0).handle());
    }
    std::vector<Handle> next = step(graph::gather(x, row_shape, axes, {&row.handle(), 1}), totals);
    next.insert(next.begin(), (row + stride).handle());
    const Elements goes_on = row < api::with_unit_axes(end.handle(), 0, row_rank);
    std::vector<Handle> results = graph::loop(scope, shape, initial, next, goes_on.handle());
    results.erase(results.begin());
    return results;
  }

  Handle x;
  Elements first;
  Elements end;
  std::int64_t stride;
};

/// Floats use Kahan's compensation.
Handle sum_of(const Strands& strands) {
  const MathScope as_written{Math::precise};
  const std::vector types(is_float(strands.x->type) ? 2 : 1, strands.x->type);
  const auto step = [](const Elements& value, std::span<const Elements> totals) -> std::vector<Handle> {
    const Elements& total = totals[0];
    if (totals.size() == 1) return {(total + value).handle()};
    const Elements addend = value - totals[1];
    const Elements sum = total + addend;
    return {sum.handle(),
            select(Elements::apply(Op::IsFinite, sum), sum - total - addend, total.like(0)).handle()};
  };
  return strands.fold(types, step).front();
}

/// The words of a reproducible sum.
std::vector<Handle> state_of(const Strands& strands) {
  const auto raise = [](const Elements& value, std::span<const Elements> totals) {
    return std::vector{maximum(totals[0], api::reproducible::top_of(value)).handle()};
  };
  const Elements top = strands.fold(std::array{ScalarType::I32}, raise).front();
  const auto add = [&](const Elements& value, std::span<const Elements> limbs) {
    std::vector<Handle> next = api::reproducible::digits_of(value, top);
    for (std::size_t k = 0; k < next.size(); ++k) next[k] = (limbs[k] + next[k]).handle();
    return next;
  };
  std::vector<Handle> state =
      strands.fold(std::vector(graph::bins::Format(strands.x->type).limbs, ScalarType::I64), add);
  state.insert(state.begin(), top.as(ScalarType::I64).handle());
  return state;
}

Handle sum_segments(const Handle& x, const Elements& begin, const Elements& end, std::int64_t count) {
  const bool is_reproducible = api::reproducible::applies_to(x->type);
  if (is_reproducible) api::reproducible::check_count("segment_sum", x->shape[0]);
  if (count == 1) {
    const Strands whole{x, begin, end, 1};
    return is_reproducible ? api::reproducible::rounded(x->type, state_of(whole)).handle() : sum_of(whole);
  }
  const Elements strand = graph::iota(begin.type(), 0, {count}, *x->device);
  const Strands strands{x, Elements(api::with_unit_axes(begin.handle(), 0, 1)) + strand,
                        api::with_unit_axes(end.handle(), 0, 1), count};
  constexpr graph::AxisSet strand_axis = 1 << 1;
  const Handle sums =
      is_reproducible
          ? api::reproducible::rounded(x->type, graph::binned_sum(state_of(strands), strand_axis)).handle()
          : graph::reduce(graph::Reducer::Sum, sum_of(strands), strand_axis);
  return api::View::without(sums->shape, strand_axis).of(sums);
}

}  // namespace

Handle segment_sum(const Argument& x, const Argument& offsets) {
  api::check_same_device("segment_sum", *x, *offsets);
  api::checked_axis("segment_sum", 0, x->shape);
  if (offsets->shape.rank() != 1 || offsets->shape[0] == 0)
    api::fail<ShapeError>(
        "segment_sum",
        "the offsets have shape {}, but need rank 1 and one entry more than there are segments",
        to_string(offsets->shape));
  if (!is_built_in(x->type))
    return api::by_parts([&](const Handle& part) { return segment_sum(Argument(part), offsets); },
                         x.handle());
  const Extent rows = x->shape[0];
  Shape shape = x->shape;
  shape[0] = offsets->shape[0] - 1;
  api::checked_bytes("segment_sum", shape, x->type);
  if (std::optional<Handle> sums = api::sum_in_blocks(x.handle(), offsets.handle())) return *std::move(sums);

  const auto offsets_from = [&](Extent first) {
    api::View part;
    part.add_axis(0, shape[0], first);
    return Elements(part.of(offsets.handle()));
  };
  const Elements begin = offsets_from(0);
  const Elements end = offsets_from(1);
  const std::int64_t strands = shape.rank() < max_rank ? strand_count(rows, shape[0], *x) : 1;
  const ScalarType type = api::position_type(api::greater(rows + strands, harmless_trips * strands));
  const Elements is_long = end.as(type) - begin.as(type) > harmless_trips * strands;
  const Elements is_bad = (begin < 0) | (end < begin) | api::is_outside(end, rows + 1) |
                          is_misplaced(offsets.handle(), begin, end, is_long);
  const auto zero_if_bad = [&](const Elements& offset) {
    return select(is_bad, offset.like(0), offset).as(type);
  };
  const Handle sums = x->shape.size() == 0
                          ? graph::constant(x->type, 0, shape, *x->device)
                          : sum_segments(x.handle(), zero_if_bad(begin), zero_if_bad(end), strands);
  return graph::check(sums, api::with_unit_axes(is_bad.handle(), 0, shape.rank() - 1));
}

}  // namespace skel::detail::untyped
