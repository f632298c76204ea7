#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/running.hpp"
#include "compiler/schedule/splitting.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/sweep.hpp"
#include "compiler/schedule/team.hpp"

// The constants here fix the order of float sums, so none depends on the processor or on its threads.
namespace skel::schedule {
namespace {

constexpr int lanes = 16;
constexpr int most_groups = 256;
/// What a lane adds up plainly before it compensates.
constexpr int part_length = 64;
/// The vectors that a run holds in registers.
constexpr int longest_run = 16;
/// The rows that are read side by side when the lanes run across them.
constexpr int rows_per_part = 8;
/// How far along each they are fetched. The next rows' lines would often share these ones' cache sets.
constexpr int fetched_ahead = 128;
constexpr int widest_tile = 2048;
/// Shorter splits would make the partial results a large share of the memory.
constexpr int fewest_rows = 128;

/// The fewest rows of a table that are transposed together.
constexpr int crossed_rows = 64;

/// Points that loop are so dear that far fewer are worth a thread.
int points_per_group(const Kernel& kernel) { return has_loops(kernel) ? 1 << 10 : 1 << 15; }

int kept_rank(const Kernel& kernel) { return static_cast<int>(kernel.extents(false).size()); }

Tuple combine_lanes(const ReductionGroup& group, const Tuple& part) {
  return Team(group.emitter, group.emitter.group_size(), true).combine(group.monoid, {part}).front();
}

void add_point(const ReductionGroup& group, const Kernel& body, Coordinates coordinates,
               const TupleArray& part) {
  Point point(group.emitter, body, std::move(coordinates));
  const bool is_in_order = group.splitting.reduced_extents.size() == 1 && !group.monoid.gains_from_runs();
  part.set(is_in_order ? group.monoid.combine_in_order(part.get(), group.monoid.lift(point))
                       : group.monoid.add(part.get(), point));
  point.store(body.stores);
}

/// If the monoid gains from that, adds positions `begin`, `begin + step` and so on in runs of up to
/// `longest`, while whole runs fit before `end`. Gives the position at which it stopped.
Expr add_runs(const ReductionGroup& group, const Kernel& body, Expr begin, Expr end, int step, int longest,
              const std::function<Coordinates(Expr)>& coordinates_of, const TupleArray& part) {
  const int length = bundle_count(body, 1, longest);
  if (!group.monoid.gains_from_runs() || length == 1) return begin;
  Emitter& emitter = group.emitter;
  const Expr stop = begin + emitter.bind(emitter.lower(end - begin) & -(step * length));
  emitter.count(begin, stop, step * length, [&](Expr first) {
    Monoid::Run run(group.monoid, part.get());
    for (int k = 0; k < length; ++k) {
      Point point(emitter, body, coordinates_of(first + k * step));
      run.add(point);
      point.store(body.stores);
    }
    part.set(run.part());
  });
  return stop;
}

void for_each_output(const ReductionGroup& group, const std::function<void(Expr)>& body) {
  if (group.splitting.outputs == 1)
    body(0);
  else
    group.emitter.count(group.first_output, group.end_output, 1, body);
}

/// The lanes share each output's elements.
void reduce_along(const ReductionGroup& group) {
  Emitter& emitter = group.emitter;
  const Monoid& monoid = group.monoid;
  const Sweep sweep(emitter, group.kernel, kept_rank(group.kernel),
                    static_cast<int>(group.kernel.axes.size()));
  // Pinning positions to lanes gives one order, however the reduced axes were merged.
  const std::optional<Expr> skew =
      group.splitting.reduced_extents.size() > 1 ? std::optional<Expr>(0) : std::nullopt;
  for_each_output(group, [&](Expr output) {
    const auto add_range = [&](Expr begin, Expr end, const TupleArray& part) {
      const Coordinates kept = unflatten(output, group.splitting.kept_extents);
      const auto in_row = [&](Expr position) { return join(kept, {position + emitter.lane()}); };
      if (group.splitting.reduced_extents.size() == 1)
        begin = add_runs(group, group.kernel, begin, end, lanes, longest_run, in_row, part);
      sweep.run(kept, begin, end, skew,
                [&](const Sweep::Step& step) { add_point(group, step.kernel, step.coordinates, part); });
    };
    const Tuple result =
        combine_lanes(group, monoid.reduce_in_parts(group.begin, group.end, lanes * part_length, add_range));
    emitter.when(emitter.below(emitter.lane(), 1), [&] { group.deliver(output, result); });
  });
}

void merge_along(const ReductionGroup& group) {
  Emitter& emitter = group.emitter;
  for_each_output(group, [&](Expr output) {
    const Tuple result = combine_lanes(group, group.gather(output, emitter.lane(), emitter.group_size()));
    emitter.when(emitter.below(emitter.lane(), 1), [&] { group.complete(output, result); });
  });
}

/// Gives `take` each output of the tile with its part for rows [begin, end).
void sweep_rows(const ReductionGroup& group, Expr begin, Expr end, bool fetches_ahead,
                const std::function<void(Expr, const Tuple&)>& take) {
  Emitter& emitter = group.emitter;
  const int axis = kept_rank(group.kernel) - 1;
  const Sweep sweep(emitter, group.kernel, 0, axis + 1);
  std::vector<TermId> streams;
  if (!sweep.packs_rows() && fetches_ahead)
    streams = streams_along(group.kernel, regular_loads(group.kernel), axis);
  sweep.run({}, group.first_output, group.end_output, std::nullopt, [&](const Sweep::Step& step) {
    const TupleArray part = TupleArray::variable(emitter, group.monoid.identity());
    const auto in_column = [&](Expr row) {
      return join(step.coordinates, unflatten(row, group.splitting.reduced_extents));
    };
    const Expr rest = add_runs(group, step.kernel, begin, end, 1, rows_per_part, in_column, part);
    emitter.count(rest, end, 1, [&](Expr row) {
      Coordinates later = in_column(row);
      later[axis] += fetched_ahead - emitter.lane();
      prefetch_loads(emitter, group.kernel, streams, axis, later);
      add_point(group, step.kernel, in_column(row), part);
    });
    take(step.position, part.get());
  });
}

/// Each lane has outputs of its own, and the tile's totals stay in the first-level cache.
void reduce_across(const ReductionGroup& group) {
  Emitter& emitter = group.emitter;
  const Monoid& monoid = group.monoid;
  if (emitter.context().facts.holds(less(group.splitting.length, rows_per_part + 1)))
    return sweep_rows(group, group.begin, group.end, false,
                      [&](Expr output, const Tuple& part) { group.deliver(output, part); });

  const TupleArray totals(emitter, monoid.empty_total(), ir::Space::Shared, group.splitting.tile.hint());
  const auto slot = [&](Expr output) { return output - group.first_output; };
  for_each_lane_output(group, [&](Expr output) { totals.set(monoid.empty_total(), slot(output)); });
  emitter.count(group.begin, group.end, rows_per_part, [&](Expr begin) {
    sweep_rows(group, begin, emitter.lesser(begin + rows_per_part, group.end), true,
               [&](Expr output, const Tuple& part) {
                 totals.set(monoid.accumulate(totals.get(slot(output)), part), slot(output));
               });
  });
  for_each_lane_output(group,
                       [&](Expr output) { group.deliver(output, monoid.settle(totals.get(slot(output)))); });
}

/// Each lane has outputs of its own, and a group takes all those along the last kept axis.
void reduce_narrow(const ReductionGroup& group) {
  const Tiles tiles(group.emitter, group.kernel, kept_rank(group.kernel) - 1,
                    Tiles::widest_for(group.kernel));
  const Running running(group.emitter, group.kernel, group.monoid, tiles);
  const Tiles::Tile tile =
      tiles.spanning_tile(group.first_output / group.splitting.tile, group.begin, group.end);
  running.start(tile, [&](Expr /*column*/) { return group.monoid.empty_total(); });
  tiles.walk(tile, {}, [&](const Tiles::Stretch& stretch) { running.add(stretch); });
  running.finish(tile,
                 [&](Expr column, const Tuple& part) { group.deliver(group.first_output + column, part); });
}

/// The lanes share each output's elements, which lie in a table that some array holds transposed.
void reduce_crossed(const ReductionGroup& group) {
  Emitter& emitter = group.emitter;
  const Monoid& monoid = group.monoid;
  const int axis = kept_rank(group.kernel);
  const Kernel kernel = with_last_axes(group.kernel, axis + 1, axis, emitter.context().algebra);
  const Monoid turned(emitter, kernel);
  const Expr width = kernel.axes[axis].extent;
  const Tiles tiles(emitter, kernel, axis, Tiles::widest_for(kernel));
  const Expr top = emitter.bind(emitter.lower(group.begin / width));
  const Expr bottom = emitter.bind(emitter.lower(group.end / width));
  const Coordinates kept = unflatten(group.first_output, group.splitting.kept_extents);
  const auto block_at = [&](Expr left) {
    return Block{kept, left, emitter.lesser(left + tiles.width(), width), top, bottom};
  };

  const TupleArray total = TupleArray::variable(emitter, monoid.empty_total());
  emitter.count(0, width, tiles.width(), [&](Expr left) {
    tiles.walk({block_at(left), 0, block_at(left + tiles.width())}, {}, [&](const Tiles::Stretch& stretch) {
      const TupleArray part = TupleArray::variable(emitter, monoid.identity());
      stretch.run([&](Point& point, Expr /*step*/) { part.set(turned.add(part.get(), point)); });
      total.set(monoid.accumulate(total.get(), part.get()));
    });
  });
  const Tuple result = combine_lanes(group, monoid.settle(total.get()));
  emitter.when(emitter.below(emitter.lane(), 1), [&] { group.deliver(group.first_output, result); });
}

bool is_crossed(const Kernel& kernel, symbolic::Facts& facts) {
  const int axis = kept_rank(kernel);
  // Stores that stream would make the order of float sums depend on their alignment.
  return std::ssize(kernel.axes) == axis + 2 && kernel.reduces_along_memory && kernel.stores.empty() &&
         has_load_along(kernel, axis, axis + 1) &&
         facts.prefers(less(crossed_rows - 1, min(kernel.axes[axis].extent, kernel.axes[axis + 1].extent)));
}

bool is_narrow(const Kernel& kernel, symbolic::Facts& facts) {
  constexpr int smallest_plane = 128;
  const auto is_binned = [](const fusion::Reduction& reduction) {
    return reduction.reducer == program::Reducer::Binned;
  };
  if (kernel.reduces_along_memory || kept_rank(kernel) == 0 || has_loops(kernel) ||
      std::ranges::any_of(kernel.reductions, is_binned))
    return false;
  const int axis = kept_rank(kernel) - 1;
  if (streams_along(kernel, regular_loads(kernel), axis).empty() || has_load_along(kernel, axis + 1, axis))
    return false;
  if (packed_steps(kernel, facts) > 1) return true;
  const Expr width = kernel.axes[axis].extent;
  const Expr length = product(kernel.extents(true));
  return facts.holds(less(width, Tiles::widest_for(kernel) + 1) * less(rows_per_part, length) *
                     less(smallest_plane, width * length) *
                     less(few_outputs, product(kernel.extents(false))));
}

/// Whether each lane should take whole rows that lie along memory.
bool has_short_rows(const Kernel& kernel, symbolic::Facts& facts) {
  // Rows of a few coordinates need no turning, since their loads are shuffled.
  if (kernel.axes.empty() || (kernel.axes.back().extent.is_constant() && kernel.stores.empty())) return false;
  // Combining the lanes costs more where they carry positions.
  const bool is_plain =
      kernel.reductions.size() == 1 && kernel.reductions.front().reducer == program::Reducer::Sum;
  return turns_rows(kernel, is_plain ? 32 : 64, facts);
}

}  // namespace

Schedule cpu_reduce(const Kernel& kernel, const Context& context) {
  if (has_short_rows(kernel, context.facts)) return cpu_own_rows(kernel, context);
  const Expr outputs = product(kernel.extents(false));
  const Expr length = product(kernel.extents(true));
  const int elements_per_group = points_per_group(kernel);
  if (is_crossed(kernel, context.facts)) {
    const Expr band = crossed_rows * max(kernel.axes.back().extent, 1);
    const Splitting splitting(kernel, 1, elements_per_group, band, most_groups / max(outputs, 1));
    const int count = tile_lanes(kernel);
    return schedule_reduction(kernel, context, splitting,
                              {fmt::format("{} lanes share each result, in transposing tiles", count), count,
                               reduce_crossed, merge_along});
  }
  if (is_narrow(kernel, context.facts)) {
    const Expr width = max(kernel.extents(false).back(), 1);
    const Splitting splitting(kernel, width, max(elements_per_group / width, fewest_rows), rows_per_part,
                              most_groups / max(outputs / width, 1));
    const int count = tile_lanes(kernel);
    return schedule_reduction(
        kernel, context, splitting,
        {fmt::format("each of {} lanes has its own results", count), count, reduce_narrow, merge_by_lane});
  }
  if (lanes_share_results(kernel, context.facts)) {
    // Interleaved outputs share a group, so that their memory is read once.
    const Expr tile = !kernel.reduces_along_memory ? few_outputs
                      : outputs == 1               ? 1
                                                   : max(elements_per_group / max(length, 1), 1);
    const Splitting splitting(kernel, tile, elements_per_group, lanes * part_length,
                              4 * most_groups / max(ceil_div(outputs, tile), 1));
    return schedule_reduction(
        kernel, context, splitting,
        {fmt::format("{} lanes share each result", lanes), lanes, reduce_along, merge_along});
  }
  // The totals of several reductions must share the cache, and the stack.
  const auto tile = static_cast<int>(widest_tile / std::bit_ceil(kernel.reductions.size()));
  const Expr shortest = max(elements_per_group / max(min(outputs, widest_tile), 1), fewest_rows);
  const Splitting splitting(kernel, tile, shortest, rows_per_part,
                            most_groups / max(ceil_div(outputs, widest_tile), 1));
  return schedule_reduction(
      kernel, context, splitting,
      {fmt::format("each of {} lanes has its own results", lanes), lanes, reduce_across, merge_by_lane});
}

}  // namespace skel::schedule
