#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/scan/cpu_scan.hpp"
#include "compiler/schedule/scan/scanner.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

constexpr int widest_tile = 1024;
/// Rows of so many columns are read one at a time, in arrays of so many points.
constexpr int wide_row = 256;
constexpr int large_array = 1 << 16;
/// Otherwise a lane keeps its part in a register for this many rows.
constexpr int rows_per_part = 32;
/// With fewer tiles of columns than this, the rows are split too.
constexpr int enough_groups = 8;
constexpr int most_groups = 64;
/// Shorter splits would make their aggregates a large share of the memory.
constexpr int shortest_split = 128;

/// A scan across memory, where each lane has columns of its own. A group takes a tile of them, whose totals
/// stay in the first-level cache.
struct Columns {
  Columns(const Kernel& kernel, const Context& context)
      : count(product(kernel.extents(false))),
        length(kernel.axes.back().extent),
        inner(kernel.extents(false).back()),
        is_wide(context.facts.prefers(less(wide_row - 1, inner) * less(large_array - 1, count * length))),
        width(static_cast<int>(std::bit_floor<unsigned>(
            std::min(scan_buffer_bytes / 2 / part_bytes(kernel, context, false), widest_tile)))),
        stretch(is_wide ? max(inner, 1) : max(count, 1)),
        tiles_per_stretch(ceil_div(stretch, width)),
        tiles(count / stretch * tiles_per_stretch) {}

  Expr count;
  Expr length;
  Expr inner;
  bool is_wide;
  int width;
  /// No tile crosses a multiple of this. A wide tile's rows are then consecutive in memory.
  Expr stretch;
  Expr tiles_per_stretch;
  Expr tiles;
};

class ColumnTile {
 public:
  ColumnTile(Emitter& emitter, const Kernel& kernel, const Scanner& scanner, const Columns& columns,
             Expr number)
      : emitter_(emitter),
        kernel_(kernel),
        scanner_(scanner),
        columns_(columns),
        totals_(emitter, scanner.empty_total(), ir::Space::Shared, columns.width) {
    const Expr stretch = number / columns.tiles_per_stretch;
    begin_ = emitter.bind(
        emitter.lower(stretch * columns.stretch + number % columns.tiles_per_stretch * columns.width));
    end_ = emitter.lesser(begin_ + columns.width, (stretch + 1) * columns.stretch);
  }

  Tuple total(Expr column) const { return totals_.get(column - begin_); }
  void set_total(Expr column, const Tuple& total) const { totals_.set(total, column - begin_); }

  void for_each_column(const std::function<void(Expr)>& body) const {
    emitter_.count(begin_, end_, scan_lanes, [&](Expr first) {
      emitter_.when(emitter_.below(first + emitter_.lane(), end_), [&] { body(first + emitter_.lane()); });
    });
    emitter_.barrier();
  }

  /// Adds rows [begin, end) to the totals, and delivers them to `sinks` if there are any.
  void walk(Expr begin, Expr end, const ScanSinks* sinks) const {
    const Sweep sweep(emitter_, kernel_, 0, static_cast<int>(kernel_.axes.size()) - 1);
    const int rows_at_once = columns_.is_wide ? 1 : rows_per_part;
    emitter_.count(begin, end, rows_at_once, [&](Expr first) {
      sweep.run({}, begin_, end_, skew(first, sinks), [&](const Sweep::Step& step) {
        const Tuple before = total(step.position);
        const TupleArray part = TupleArray::variable(emitter_, scanner_.identity());
        const auto take = [&](Expr row) {
          Point point(emitter_, step.kernel, join(step.coordinates, {row}));
          part.set(scanner_.combine(part.get(), scanner_.lift(point, row)));
          if (sinks == nullptr) return;
          scanner_.provide(point, scanner_.combine(scanner_.settle(before), part.get()));
          sinks->make(point, step);
        };
        if (rows_at_once == 1)
          take(first);
        else
          emitter_.count(first, emitter_.lesser(first + rows_at_once, end), 1, take);
        set_total(step.position, scanner_.accumulate(before, part.get()));
      });
      emitter_.barrier();
    });
  }

 private:
  std::optional<Expr> skew(Expr row, const ScanSinks* sinks) const {
    const std::optional<Expr> of_array = sinks != nullptr ? sinks->skew() : std::nullopt;
    if (!of_array) return std::nullopt;
    Point first(emitter_, kernel_, join(unflatten(begin_, kernel_.extents(false)), {row}));
    return *of_array + first.at(kernel_.stores.front().index) - begin_;
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  const Scanner& scanner_;
  const Columns& columns_;
  TupleArray totals_;
  Expr begin_;
  Expr end_;
};

}  // namespace

Schedule cpu_scan_across(const Kernel& kernel, const Context& context) {
  const Columns columns(kernel, context);
  const Expr shortest = max(large_array / max(min(columns.count, columns.width), 1), shortest_split);
  const bool is_split = context.facts.prefers(less(columns.tiles, enough_groups) *
                                              less(enough_groups * shortest, 2 * columns.length));
  const Expr span =
      is_split ? max(ceil_div(columns.length * columns.tiles, most_groups), shortest) : columns.length;
  const Expr spans = is_split ? max(ceil_div(columns.length, max(span, 1)), 1) : 1;

  Schedule schedule{fmt::format("each of {} lanes has its own rows", scan_lanes)};
  if (is_split)
    schedule.description +=
        fmt::format("; one launch reduces {} splits, and a second scans them", spans.hint());
  for (const bool reduces : {true, false}) {
    if (reduces && !is_split) continue;
    Emitter emitter(context, scan_lanes);
    const Scanner scanner(emitter, kernel, false);
    const Expr split = is_split ? emitter.bind(emitter.lower(emitter.group() / columns.tiles)) : 0;
    const ColumnTile tile(emitter, kernel, scanner, columns, emitter.group() - split * columns.tiles);
    const auto aggregates = [&] {
      return scratch_tuples(emitter, schedule, scanner.identity(),
                            reduces ? ir::Space::Output : ir::Space::Input, spans * columns.count);
    };
    tile.for_each_column([&](Expr column) {
      const TupleArray total = TupleArray::variable(emitter, scanner.empty_total());
      if (is_split && !reduces)
        emitter.count(0, split, 1, [&](Expr earlier) {
          total.set(scanner.accumulate(total.get(), aggregates().get(earlier * columns.count + column)));
        });
      tile.set_total(column, total.get());
    });
    const Expr end = emitter.lesser((split + 1) * span, columns.length);
    if (reduces) {
      tile.walk(split * span, end, nullptr);
      tile.for_each_column([&](Expr column) {
        aggregates().set(scanner.settle(tile.total(column)), split * columns.count + column);
      });
    } else {
      const ScanSinks sinks(
          emitter, kernel,
          columns.is_wide ? std::optional(static_cast<int>(kernel.axes.size()) - 2) : std::nullopt);
      tile.walk(split * span, end, &sinks);
      schedule.description += sinks.description();
    }
    // Nothing follows the last split.
    schedule.launches.push_back(emitter.launch((reduces ? spans - 1 : spans) * columns.tiles));
  }
  return schedule;
}

}  // namespace skel::schedule
