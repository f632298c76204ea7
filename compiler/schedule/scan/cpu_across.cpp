#include <fmt/core.h>

#include "compiler/schedule/running.hpp"
#include "compiler/schedule/scan/cpu_scan.hpp"
#include "compiler/schedule/scan/scanner.hpp"
#include "compiler/schedule/scatters.hpp"

namespace skel::schedule {
namespace {

constexpr int narrowest_bytes = 512;
/// With fewer lines than this across the rows, they are split too.
constexpr int enough_lines = 128;
constexpr int most_groups = 64;
constexpr int points_per_split = 1 << 16;
/// Shorter splits would make their aggregates a large share of the memory.
constexpr int shortest_split = 128;
/// Shorter rows leave too many lanes idle.
constexpr int shortest_shared_row = 64;

Schedule in_tiles(const Kernel& kernel, const Context& context) {
  const int axis = static_cast<int>(kernel.axes.size()) - 2;
  const std::vector<Expr> kept = kernel.extents(false);
  const Expr rows = product(kept);
  const Expr length = kernel.axes.back().extent;
  const Expr lines =
      product(std::span(kept).first(axis)) * ceil_div(kept.back() * widest_element(kernel), cache_line);
  const Expr shortest = max(points_per_split / max(rows, 1), shortest_split);
  const bool is_split = context.facts.prefers(less(lines, enough_lines) * less(4 * shortest, length));
  const int steps = packed_steps(kernel, context.facts);
  const Expr span = is_split ? ceil_div(max(ceil_div(length, most_groups), shortest), steps) * steps : length;
  const Expr splits = is_split ? ceil_div(length, span) : 1;

  Schedule schedule;
  for (const bool reduces : {true, false}) {
    if (reduces && !is_split) continue;
    Emitter emitter(context, tile_lanes(kernel));
    const Monoid monoid(emitter, kernel);
    const Tiles tiles(emitter, kernel, axis,
                      is_split ? kept.back() + cache_line : sharing_width(kernel, axis, narrowest_bytes));
    const Running running(emitter, kernel, monoid, tiles);
    const auto aggregates = [&] {
      return scratch_tuples(emitter, schedule, monoid.identity(),
                            reduces ? ir::Space::Output : ir::Space::Input, splits * rows);
    };
    const auto deliver = [&](Point& point, const Tuple& reached) {
      if (reduces) return;
      monoid.provide_results(point, reached);
      for (const fusion::Scatter& scatter : point.kernel().scatters) scatter_directly(point, scatter);
    };
    const Expr groups = tiles.for_each_tile(span, [&](const Tiles::Tile& tile) {
      const Expr first_row = flatten(join(tile.outer, {tile.left}), kept);
      running.start(tile, [&](Expr column) {
        const TupleArray total = TupleArray::variable(emitter, monoid.empty_total());
        if (is_split && !reduces)
          emitter.count(0, tile.split, 1, [&](Expr earlier) {
            total.set(monoid.accumulate(total.get(), aggregates().get(earlier * rows + first_row + column)));
          });
        return total.get();
      });
      tiles.walk(tile, {.stores = !reduces},
                 [&](const Tiles::Stretch& stretch) { running.add(stretch, nullptr, deliver); });
      if (reduces)
        running.finish(tile, [&](Expr column, const Tuple& part) {
          aggregates().set(part, tile.split * rows + first_row + column);
        });
    });
    schedule.description = "each lane has its own rows, in " + tiles.description();
    schedule.launches.push_back(emitter.launch(groups));
  }
  if (is_split)
    schedule.description +=
        fmt::format("; one launch reduces {} splits, and a second scans them", splits.hint());
  return schedule;
}

}  // namespace

Schedule cpu_scan_across(const Kernel& kernel, const Context& context) {
  return in_tiles(with_room_for_lanes(kernel, context), context);
}

Schedule cpu_scan(const Kernel& kernel, const Context& context) {
  const bool is_along =
      kernel.reduces_along_memory && !turns_rows(kernel, shortest_shared_row, context.facts);
  return (is_along ? cpu_scan_along : cpu_scan_across)(kernel, context);
}

}  // namespace skel::schedule
