#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/mailboxes.hpp"
#include "compiler/schedule/scan/gpu_tile.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// With more columns, a team is too small to look back as far as tiles are in flight.
constexpr int most_look_back_columns = 4;
/// Enough lanes to occupy a large GPU, and enough groups that the last to run leave little of it idle.
constexpr int enough_lanes = 100 << 10;
constexpr int most_groups = 4096;
/// Across memory, sharing rows takes a second pass, so fewer lanes are still better than that.
constexpr int enough_lanes_across = 60'000;
/// So many tiles in a row take no longer than sharing them would.
constexpr int few_tiles = 4;
/// Shorter splits would make their aggregates a large share of the memory.
constexpr int shortest_split = 128;
/// The most aggregates of earlier splits that a lane reads.
constexpr int longest_gather = 64;

enum class Pass : bool { Reduce, Scan };

/// Runs through the group's span of `length` positions, and gives the total at its end.
Tuple walk_span(const ScanGroup& group, Expr length, const Tuple& initial, Pass pass) {
  Emitter& emitter = group.emitter;
  const TupleArray total = TupleArray::variable(emitter, initial);
  const Expr end = emitter.lesser((group.span + 1) * length, group.layout.positions);
  emitter.count(group.span * length, end, group.layout.tile(), [&](Expr begin) {
    const std::unique_ptr<ScanTile> tile = scan_tile(group, begin, end);
    if (pass == Pass::Scan) {
      tile->prepare();
      tile->deliver(total.get());
    }
    total.set(group.scanner.accumulate(total.get(), tile->aggregate()));
  });
  return total.get();
}

Schedule scan_whole_rows(const Kernel& kernel, const Context& context, const ScanLayout& layout) {
  const Expr length = max(layout.length, 1) * layout.rows_in_step;
  const Expr span = layout.crosses_rows
                        ? max(max(layout.positions / most_groups, layout.tile()) / length, 1) * length
                        : length;
  Emitter emitter(context, layout.lanes);
  const ScanGroup group(emitter, kernel, layout);
  walk_span(group, span, group.scanner.empty_total(), Pass::Scan);
  return {"each group scans whole rows",
          {emitter.launch(ceil_div(layout.positions, span) * layout.column_tiles())}};
}

Tuple wait_for(Emitter& emitter, const Mailboxes& mailboxes, Expr place, Value exists,
               const Tuple& otherwise) {
  const TupleArray contents = TupleArray::variable(emitter, otherwise);
  const auto must_wait = [&] {
    const Mailboxes::Letter letter = mailboxes.peek(place);
    contents.set(letter.contents);
    return ~letter.has_arrived;
  };
  emitter.when(exists, [&] { emitter.loop(must_wait, [] {}); });
  return contents.get();
}

/// After Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back" (NVIDIA, 2016).
/// Their tiles look back to the nearest prefix that happens to be ready, so float sums vary from run to run.
/// Here a tile always takes the prefix that lies one team of tiles back, which has long been ready, and each
/// member brings the aggregate of one tile since. Like theirs, it relies on groups starting in order.
Schedule scan_with_look_back(const Kernel& kernel, const Context& context, const ScanLayout& layout) {
  Schedule schedule{"one pass, in which each tile looks back at earlier ones"};
  const Expr groups = ceil_div(layout.positions, layout.tile()) * layout.column_tiles();
  Emitter emitter(context, layout.lanes);
  const ScanGroup group(emitter, kernel, layout);
  const Scanner& scanner = group.scanner;
  const Mailboxes aggregates(emitter, schedule, scanner.identity(), groups * layout.width);
  const Mailboxes prefixes(emitter, schedule, scanner.empty_total(), groups * layout.width);
  const auto place = [&](Expr tile) { return tile * layout.column_tiles() * layout.width + group.column; };
  const auto aggregate_of = [&](Expr tile) {
    return wait_for(emitter, aggregates, place(tile),
                    emitter.below(-1, tile) & emitter.below(tile, group.span), scanner.identity());
  };

  const std::unique_ptr<ScanTile> tile = scan_tile(group, group.span * layout.tile(), layout.positions);
  emitter.when(group.leads_team(), [&] { aggregates.post(place(group.span), tile->aggregate()); });
  tile->prepare();

  const Expr farthest = group.span - layout.team();
  const TupleArray prefix(emitter, scanner.empty_total(), ir::Space::Shared, layout.width);
  emitter.when(group.leads_team(), [&] {
    prefix.set(
        wait_for(emitter, prefixes, place(farthest), emitter.below(0, farthest), scanner.empty_total()),
        group.team);
  });
  // One lane waits for the aggregate that is likely to be last, so that few others need ask twice. Their
  // questions would slow the loads that they are waiting for.
  emitter.when(emitter.below(layout.lanes - 2, emitter.lane()), [&] { aggregate_of(group.span - 1); });
  emitter.barrier();
  const Tuple since = group.scan_team(aggregate_of(farthest + group.member)).aggregate;
  const Tuple total = scanner.accumulate(prefix.get(group.team), since);
  emitter.when(group.leads_team(), [&] { prefixes.post(place(group.span), total); });
  tile->deliver(total);
  schedule.launches.push_back(emitter.launch(groups));
  return schedule;
}

Schedule scan_in_two_passes(const Kernel& kernel, const Context& context, const ScanLayout& layout) {
  const Expr most = min(max(most_groups / max(layout.column_tiles(), 1), 1), longest_gather * layout.team());
  const Expr span =
      ceil_div(max(ceil_div(layout.positions, most), shortest_split), layout.tile()) * layout.tile();
  const Expr spans = ceil_div(layout.positions, span);
  Schedule schedule{fmt::format("one launch reduces {} splits, and a second scans them", spans.hint())};
  for (const Pass pass : {Pass::Reduce, Pass::Scan}) {
    Emitter emitter(context, layout.lanes);
    const ScanGroup group(emitter, kernel, layout);
    const Scanner& scanner = group.scanner;
    const TupleArray aggregates =
        scratch_tuples(emitter, schedule, scanner.identity(),
                       pass == Pass::Reduce ? ir::Space::Output : ir::Space::Input, spans * layout.columns);
    if (pass == Pass::Reduce) {
      const Tuple total = walk_span(group, span, scanner.empty_total(), pass);
      emitter.when(group.leads_team() & group.has_column(), [&] {
        aggregates.set(scanner.settle(total), group.span * layout.columns + group.column);
      });
    } else {
      const Expr share = ceil_div(spans, layout.team());
      const TupleArray own = TupleArray::variable(emitter, scanner.empty_total());
      emitter.count(group.member * share, emitter.lesser((group.member + 1) * share, group.span), 1,
                    [&](Expr earlier) {
                      own.set(scanner.accumulate(
                          own.get(), aggregates.get(earlier * layout.columns + group.nearest_column())));
                    });
      const Tuple before = group.scan_team(scanner.settle(own.get())).aggregate;
      walk_span(group, span, scanner.accumulate(scanner.empty_total(), before), pass);
    }
    schedule.launches.push_back(emitter.launch(spans * layout.column_tiles()));
  }
  return schedule;
}

}  // namespace

Schedule gpu_scan(const Kernel& kernel, const Context& context) {
  ScanLayout layout(kernel, context, true);
  const int enough = layout.width > most_look_back_columns ? enough_lanes_across : enough_lanes;
  const Expr fair_share = layout.positions * layout.column_tiles() / (enough / layout.lanes);
  const Expr longest_whole_row = max(fair_share, std::max(few_tiles * layout.tile(), shortest_split));
  auto* strategy = scan_whole_rows;
  if (context.facts.prefers(less(longest_whole_row, layout.length))) {
    layout = ScanLayout(kernel, context, false);
    // OpenCL does not promise that a group makes progress while another waits for it.
    const bool looks_back =
        context.target.backend == runtime::Backend::Cuda && layout.width <= most_look_back_columns;
    strategy = looks_back ? scan_with_look_back : scan_in_two_passes;
    if (looks_back) count_by_votes(layout, kernel, context.facts);
  }
  take_vectors(layout, kernel, context, longest_whole_row);
  Schedule schedule = strategy(kernel, context, layout);
  schedule.description = fmt::format("tiles of {} x {}{}; {}", layout.tile(), layout.width,
                                     layout.vector > 1 ? ", in vectors" : "", schedule.description);
  return schedule;
}

}  // namespace skel::schedule
