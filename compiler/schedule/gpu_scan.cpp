#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/mailboxes.hpp"
#include "compiler/schedule/scanner.hpp"
#include "compiler/schedule/scatters.hpp"
#include "compiler/schedule/strategies.hpp"

// A scan's points form a grid. Along memory it has one column, in which the rows follow one another; across
// memory each row is a column. A group takes a span of some columns, a tile at a time, and in each column a
// team of lanes shares the tile. The constants here fix the order of float sums, so none depends on the GPU's
// size.
namespace skel::schedule {
namespace {

constexpr int shared_bytes = 32 << 10;
constexpr int longest_run = 15;
/// With fewer columns than this, lanes that read their own runs would waste most of each memory transaction.
constexpr int fewest_direct_columns = 16;
/// With more columns, a team is too small to look back as far as tiles are in flight.
constexpr int most_look_back_columns = 4;
/// Enough groups to occupy a large GPU, and enough that the last to run leave little of it idle.
constexpr int enough_groups = 400;
constexpr int most_groups = 4096;
/// So many tiles in a row take no longer than sharing them would.
constexpr int few_tiles = 4;
/// Shorter splits would make their aggregates a large share of the memory.
constexpr int shortest_split = 128;
/// The most aggregates of earlier splits that a lane reads.
constexpr int longest_gather = 64;
/// How many parts a lane reads from shared memory between two barriers.
constexpr int widest_exchange = 8;

struct Layout {
  /// With `joins_rows`, the rows follow one another in one column.
  Layout(const Kernel& kernel, const Context& context, bool joins_rows);

  int team() const { return lanes / width; }
  /// The positions in a tile.
  int tile() const { return team() * run; }
  bool is_staged() const { return run > 1 && width < fewest_direct_columns; }
  Expr column_tiles() const { return ceil_div(columns, width); }

  bool crosses_rows;
  Expr length;
  Expr positions;
  Expr columns;
  int lanes;
  /// The columns in a tile.
  int width = 1;
  /// How many consecutive positions a lane scans. It is odd, which spreads the runs over all banks.
  int run;
  /// Set for a `CountingTile`.
  std::optional<TermId> counted;
};

/// The `bool` whose running count is the kernel's only scan, if there is one.
std::optional<TermId> counted_condition(const Kernel& kernel) {
  if (kernel.reductions.size() != 1 || kernel.reductions.front().reducer != program::Reducer::Sum)
    return std::nullopt;
  const fusion::Term& addend = kernel[kernel.reductions.front().values.front()];
  const bool counts = addend.kind == fusion::TermKind::Apply && addend.op == Op::Cast &&
                      !is_float(addend.type) && kernel[addend.operands.front()].type == ScalarType::Bool;
  return counts ? std::optional(addend.operands.front()) : std::nullopt;
}

int choose_width(const Kernel& kernel, const Layout& layout, symbolic::Facts& facts) {
  const Expr inner = kernel.extents(false).back();
  // A lane works alone where there is little to share, or where the columns fill the GPU by themselves.
  if (facts.prefers(max(less(layout.length, 65), less(1 << 17, layout.columns) * less(7, inner))))
    return layout.lanes;
  int width = std::min(2, layout.lanes);
  while (width < std::min(knob("C", ir::warp_size), layout.lanes) &&
         facts.prefers(max(less(width, inner), less(layout.length * width, layout.lanes * layout.run))))
    width *= 2;
  return width;
}

Layout::Layout(const Kernel& kernel, const Context& context, bool joins_rows)
    : crosses_rows(joins_rows),
      length(kernel.axes.back().extent),
      positions(crosses_rows ? product(kernel.extents()) : length),
      columns(crosses_rows ? 1 : product(kernel.extents(false))),
      lanes(knob("L", gpu_group_size(context.target))) {
  // Shared memory holds a tile and one more part for each lane.
  const int bytes = part_bytes(kernel, context, crosses_rows);
  while (lanes * bytes > shared_bytes) lanes /= 2;
  run = std::min(bundle_count(kernel, 1, longest_run + 1), (knob("B", shared_bytes)) / (lanes * bytes));
  if (knob("K", 0)) run = knob("K", 0) + 1;
  run = std::max(run - 2, 0) | 1;
  if (kernel.reduces_along_memory) return;
  width = choose_width(kernel, *this, context.facts);
  if (team() == 1 && context.facts.prefers(less(length, 7))) run = std::min(run, 3);
}

/// One lane's view of its group.
class Group {
 public:
  Group(Emitter& group_emitter, const Kernel& group_kernel, const Layout& group_layout)
      : emitter(group_emitter),
        kernel(group_kernel),
        layout(group_layout),
        scanner(emitter, kernel, layout.crosses_rows),
        member(layout.team() == 1 ? 0 : emitter.bind(emitter.lower(emitter.lane() / layout.width))),
        team(emitter.lane() - member * layout.width),
        span(emitter.bind(emitter.lower(emitter.group() / layout.column_tiles()))),
        column(layout.columns == 1
                   ? 0
                   : emitter.bind(emitter.lower(
                         (emitter.group() - span * layout.column_tiles()) * layout.width + team))),
        exchange_(emitter, scanner.identity(), ir::Space::Shared, layout.team() > 1 ? layout.lanes : 1) {}

  struct Sums {
    /// Of the earlier members, and of all.
    Tuple before;
    Tuple aggregate;
  };

  /// Scans the members' parts, through shared memory where shuffles do not reach. All lanes must get here.
  Sums scan_team(const Tuple& part) const {
    Sums sums{scanner.identity(), part};
    const Value lane = emitter.lower(emitter.lane());
    const int warp = std::min(ir::warp_size, layout.lanes);
    int distance = layout.width;
    if (emitter.context().target.backend == runtime::Backend::Cuda && distance < warp) {
      const Expr reach = emitter.bind(lane & (warp - 1));
      const Tuple reached = scanner.scan_warp(part, distance, warp, reach);
      sums = {scanner.from_earlier_lane(reached, distance, reach),
              shuffle_from(reached, (lane | (warp - distance)) & (warp - 1))};
      distance = warp;
    }
    for (int count = 0; distance < layout.lanes; distance *= count) {
      count = std::min(layout.lanes / distance, widest_exchange);
      const Value own = lane & (count - 1) * distance;
      const Expr first = emitter.bind(lane - own);
      exchange_.set(sums.aggregate, emitter.lane());
      emitter.barrier();
      Tuple earlier = scanner.identity();
      sums.aggregate = exchange_.get(first);
      for (int k = 1; k < count; ++k) {
        earlier = select(equal(own, k * distance), sums.aggregate, earlier);
        sums.aggregate = scanner.combine(sums.aggregate, exchange_.get(first + k * distance));
      }
      emitter.barrier();
      sums.before = scanner.combine(earlier, sums.before);
    }
    return sums;
  }

  Value has_column() const {
    return layout.width == 1 ? emitter.constant(ScalarType::Bool, true)
                             : emitter.below(column, layout.columns);
  }
  /// Lanes beyond the edge read the edge again, so that no load waits behind a branch.
  Expr nearest_column() const {
    return layout.width == 1 ? column : emitter.lesser(column, layout.columns - 1);
  }
  Value leads_team() const { return emitter.below(member, 1); }

  Coordinates coordinates(Expr position, Expr in_column) const {
    if (layout.crosses_rows) return unflatten(position, kernel.extents());
    return join(unflatten(in_column, kernel.extents(false)), {position});
  }

  Emitter& emitter;
  const Kernel& kernel;
  const Layout& layout;
  const Scanner scanner;
  /// The lane's place in its team, and that team's among the group's.
  Expr member;
  Expr team;
  Expr span;
  Expr column;

 private:
  TupleArray exchange_;
};

/// The positions from `begin` that a group takes at once, as far as they are below `end`.
///
/// Memory is quickest when neighbouring lanes take neighbouring points, but a scan when each lane has a run
/// of its own. Where those differ, the parts change lanes in shared memory, on the way in and on the way out.
class Tile {
 public:
  /// Scans the tile by itself.
  Tile(const Group& group, Expr begin, Expr end) : group_(group), layout_(group.layout) {
    Emitter& emitter = group.emitter;
    const Scanner& scanner = group.scanner;
    // The last tile moves back rather than leave the array, so that its loads are at constant distances too.
    const Expr origin = emitter.lesser(begin, max(layout_.positions - layout_.tile(), 0));
    first_ = emitter.bind(emitter.lower(origin + group.member * (layout_.is_staged() ? 1 : layout_.run)));
    begin_ = emitter.lower(begin - first_);
    const bool fits = emitter.context().facts.holds(less(layout_.tile() - 1, layout_.positions));
    if (!fits || layout_.crosses_rows) end_ = emitter.lower(end - first_);
    points_.reserve(layout_.run);
    for (int k = 0; k < layout_.run; ++k) {
      const Expr position =
          fits ? first_ + offset(k) : emitter.lesser(first_ + offset(k), layout_.positions - 1);
      const Coordinates coordinates = group.coordinates(position, group.nearest_column());
      Point& point = points_.emplace_back(emitter, group.kernel, coordinates);
      parts_.push_back(
          select(begin_ <= offset(k), scanner.lift(point, coordinates.back()), scanner.identity()));
    }
    if (layout_.is_staged()) {
      stage_.emplace(emitter, parts_.front(), ir::Space::Shared, layout_.lanes * layout_.run);
      for (int k = 0; k < layout_.run; ++k) stage_->set(parts_[k], point_slot(k));
      emitter.barrier();
      for (int k = 0; k < layout_.run; ++k) parts_[k] = stage_->get(run_slot(k));
    }
    for (int k = 1; k < layout_.run; ++k) parts_[k] = scanner.combine(parts_[k - 1], parts_[k]);
    sums_ = group.scan_team(parts_.back());
  }

  /// It means nothing in a tile that `end` cuts short.
  const Tuple& aggregate() const { return sums_.aggregate; }

  /// Does all that can be done without knowing what comes before the tile.
  void prepare() {
    if (layout_.team() > 1)
      for (Tuple& part : parts_) part = group_.scanner.combine(sums_.before, part);
    if (!stage_) return;
    for (int k = 0; k < layout_.run; ++k) stage_->set(parts_[k], run_slot(k));
    group_.emitter.barrier();
  }

  /// Makes the stores and scatters, given the total of all earlier positions.
  void deliver(const Tuple& total) {
    Emitter& emitter = group_.emitter;
    const Scanner& scanner = group_.scanner;
    const std::vector<TermId> sinks = sink_terms(group_.kernel);
    for (int k = 0; k < layout_.run; ++k) {
      scanner.provide(points_[k], scanner.combine(scanner.settle(total),
                                                  stage_ ? stage_->get(point_slot(k)) : parts_[k]));
      points_[k].values(sinks);
    }
    for (int k = 0; k < layout_.run; ++k) {
      Value is_wanted = (begin_ <= offset(k)) & group_.has_column();
      if (end_) is_wanted = is_wanted & (*end_ > offset(k));
      emitter.when(is_wanted, [&] { points_[k].store(group_.kernel.stores); });
      for (const fusion::Scatter& scatter : group_.kernel.scatters)
        scatter_directly(points_[k], scatter, is_wanted);
    }
  }

 private:
  int offset(int k) const { return k * (layout_.is_staged() ? layout_.team() : 1); }
  Expr point_slot(int k) const { return group_.emitter.lane() + k * layout_.lanes; }
  Expr run_slot(int k) const { return (group_.member * layout_.run + k) * layout_.width + group_.team; }

  const Group& group_;
  const Layout& layout_;
  /// The lane's first position, and the range of offsets from it that are the tile's own. Its end is absent
  /// if no offset can reach it.
  Expr first_;
  Value begin_;
  std::optional<Value> end_;
  std::vector<Point> points_;
  std::vector<Tuple> parts_;
  std::optional<TupleArray> stage_;
  Group::Sums sums_;
};

/// A tile for a scan that only counts where a condition holds. A warp takes 32 points a turn and votes on
/// them, and lane k keeps the votes of turn k, so nothing passes through shared memory.
class CountingTile {
 public:
  CountingTile(const Group& group, Expr begin, Expr end) : group_(group), condition_(*group.layout.counted) {
    Emitter& emitter = group.emitter;
    const Layout& layout = group.layout;
    const Value lane = emitter.lower(emitter.lane());
    const Value in_warp = convert(ScalarType::U32, lane & (ir::warp_size - 1));
    const Expr origin = emitter.lesser(begin, end - layout.tile());
    const Expr first =
        emitter.bind(emitter.lower(origin) + lane + (lane & -ir::warp_size) * (layout.run - 1));
    begin_ = emitter.lower(begin - first);
    own_bit_ = in_warp.like(1) << in_warp;
    votes_ = in_warp.like(0);
    points_.reserve(layout.run);
    for (int k = 0; k < layout.run; ++k) {
      Point& point = points_.emplace_back(emitter, group.kernel,
                                          group.coordinates(first + k * ir::warp_size, group.column));
      votes_ = select(equal(in_warp, k), ballot(point.value(condition_)), votes_);
    }
    // The votes that the last tile shares with the one before are not its own.
    const Value shared = begin_ + convert(lane.type(), in_warp) * (1 - ir::warp_size);
    const Value kept = in_warp.like(-1) << convert(ScalarType::U32, max(shared, 0));
    votes_ = select(shared < ir::warp_size, votes_ & kept, in_warp.like(0));
    sums_ = group.scan_team({count(votes_)});
  }

  const Tuple& aggregate() const { return sums_.aggregate; }
  void prepare() {}

  void deliver(const Tuple& total) {
    const Kernel& kernel = group_.kernel;
    const Value before = total.front() + sums_.before.front();
    for (int k = 0; k < group_.layout.run; ++k) {
      const Value votes = shuffle_from(votes_, votes_.like(k));
      Point& point = points_[k];
      point.provide(condition_, not_equal(votes & own_bit_, 0));
      group_.scanner.provide(point,
                             {shuffle_from(before, votes.like(k)) + count(votes & (own_bit_ * 2 - 1))});
      const Value is_wanted = begin_ <= k * ir::warp_size;
      group_.emitter.when(is_wanted, [&] { point.store(kernel.stores); });
      for (const fusion::Scatter& scatter : kernel.scatters) scatter_directly(point, scatter, is_wanted);
    }
  }

 private:
  Value count(Value votes) const {
    return convert(group_.scanner.identity().front().type(), unary(ir::Opcode::Popcount, votes));
  }

  const Group& group_;
  TermId condition_;
  Value begin_;
  Value own_bit_;
  Value votes_;
  std::vector<Point> points_;
  Group::Sums sums_;
};

enum class Pass : bool { Reduce, Scan };

/// Runs through the group's span of `length` positions, and gives the total at its end.
Tuple walk_span(const Group& group, Expr length, const Tuple& initial, Pass pass) {
  Emitter& emitter = group.emitter;
  const TupleArray total = TupleArray::variable(emitter, initial);
  const Expr end = emitter.lesser((group.span + 1) * length, group.layout.positions);
  emitter.count(group.span * length, end, group.layout.tile(), [&](Expr begin) {
    Tile tile(group, begin, end);
    if (pass == Pass::Scan) {
      tile.prepare();
      tile.deliver(total.get());
    }
    total.set(group.scanner.accumulate(total.get(), tile.aggregate()));
  });
  return total.get();
}

Schedule scan_whole_rows(const Kernel& kernel, const Context& context, const Layout& layout) {
  const Expr length = max(layout.length, 1);
  const Expr span = layout.crosses_rows
                        ? max(max(layout.positions / most_groups, layout.tile()) / length, 1) * length
                        : length;
  Emitter emitter(context, layout.lanes);
  const Group group(emitter, kernel, layout);
  walk_span(group, span, group.scanner.empty_total(), Pass::Scan);
  return {"each group scans whole rows",
          {emitter.launch(ceil_div(layout.positions, span) * layout.column_tiles())}};
}

/// Starts to bring the inputs of a later group into the cache.
void prefetch_ahead(const Group& group, Expr groups) {
  Emitter& emitter = group.emitter;
  const Layout& layout = group.layout;
  if (layout.width != 1 || knob("D", 0) == 0) return;
  const Expr later = emitter.lesser(emitter.group() + knob("D", 0), groups - 1);
  for (const TermId id : body_terms(group.kernel, fusion::Reach::Always)) {
    const fusion::Term& term = group.kernel[id];
    if (term.kind != fusion::TermKind::Load || term.index.is_indirect() ||
        stride(term.index, std::ssize(group.kernel.axes) - 1) != Expr(1))
      continue;
    const int step = knob("G", 64) / size_of(term.type);
    for (int first = 0; first < layout.tile(); first += step * layout.lanes) {
      const Expr offset = emitter.lesser(first + emitter.lane() * step, layout.tile() - 1);
      const Expr position =
          emitter.lesser(later / layout.columns * layout.tile() + offset, layout.positions - 1);
      Point point(emitter, group.kernel, group.coordinates(position, later % layout.columns));
      emitter.emit({.opcode = ir::Opcode::Prefetch,
                    .memory = emitter.input(term.array),
                    .operands = {emitter.lower(point.at(term.index)).id()}});
    }
  }
}

/// After Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back" (NVIDIA, 2016).
/// Their tiles look back to the nearest prefix that happens to be ready, so float sums vary from run to run.
/// Here a tile always takes the prefix that lies one team of tiles back, which has long been ready, and each
/// member brings the aggregate of one tile since. Like theirs, it relies on groups starting in order.
template <class AnyTile>
Schedule scan_with_look_back(const Kernel& kernel, const Context& context, const Layout& layout) {
  Schedule schedule{"one pass, in which each tile looks back at earlier ones"};
  const Expr groups = ceil_div(layout.positions, layout.tile()) * layout.column_tiles();
  Emitter emitter(context, layout.lanes);
  emitter.set_resident_groups(knob("R", 0));
  const Group group(emitter, kernel, layout);
  const Scanner& scanner = group.scanner;
  const Mailboxes aggregates(emitter, schedule, scanner.identity(), groups * layout.width);
  const Mailboxes prefixes(emitter, schedule, scanner.empty_total(), groups * layout.width);
  const auto place = [&](Expr tile) {
    return emitter.bind(max(emitter.lower(tile), 0)) * layout.column_tiles() * layout.width + group.column;
  };

  if (knob("PW", 1) == 0) prefetch_ahead(group, groups);
  AnyTile tile(group, group.span * layout.tile(), layout.positions);
  emitter.when(group.leads_team(), [&] { aggregates.post(place(group.span), tile.aggregate()); });
  if (knob("PW", 1) == 1) prefetch_ahead(group, groups);
  tile.prepare();
  if (knob("Q", 0)) {
    emitter.when(group.leads_team() & emitter.below(0, group.span), [&] {
      emitter.loop([&] { return ~aggregates.peek(place(group.span - 1)).has_arrived; }, [] {});
    });
    emitter.barrier();
  }

  const int window = std::min(knob("W", 1024), layout.team());
  const Expr farthest = group.span - window;
  const Value needs_no_prefix = emitter.below(farthest, 1) | ~group.leads_team();
  const Value needs_no_aggregate = emitter.below(farthest + group.member, 0);
  const TupleArray prefix = TupleArray::variable(emitter, scanner.empty_total());
  const TupleArray aggregate = TupleArray::variable(emitter, scanner.identity());
  const auto must_wait = [&] {
    const Mailboxes::Letter far = prefixes.peek(place(farthest));
    const Mailboxes::Letter near = aggregates.peek(place(farthest + group.member));
    prefix.set(select(needs_no_prefix, scanner.empty_total(), far.contents));
    aggregate.set(select(needs_no_aggregate, scanner.identity(), near.contents));
    return ~((far.has_arrived | needs_no_prefix) & (near.has_arrived | needs_no_aggregate));
  };
  if (window == layout.team())
    emitter.loop(must_wait, [] {});
  else
    emitter.when(emitter.below(group.member, window), [&] { emitter.loop(must_wait, [] {}); });
  {
    const TupleArray common(emitter, scanner.empty_total(), ir::Space::Shared, layout.width);
    emitter.when(group.leads_team(), [&] { common.set(prefix.get(), group.team); });
    emitter.barrier();
    prefix.set(common.get(group.team));
  }
  const Tuple total = scanner.accumulate(prefix.get(), group.scan_team(aggregate.get()).aggregate);
  emitter.when(group.leads_team(), [&] { prefixes.post(place(group.span), total); });
  if (knob("PW", 1) == 2) prefetch_ahead(group, groups);
  tile.deliver(total);
  schedule.launches.push_back(emitter.launch(groups));
  return schedule;
}

Schedule scan_in_two_passes(const Kernel& kernel, const Context& context, const Layout& layout) {
  const Expr most = min(max(most_groups / max(layout.column_tiles(), 1), 1), longest_gather * layout.team());
  const Expr span =
      ceil_div(max(ceil_div(layout.positions, most), shortest_split), layout.tile()) * layout.tile();
  const Expr spans = ceil_div(layout.positions, span);
  Schedule schedule{fmt::format("one launch reduces {} splits, and a second scans them", spans.hint())};
  for (const Pass pass : {Pass::Reduce, Pass::Scan}) {
    Emitter emitter(context, layout.lanes);
    const Group group(emitter, kernel, layout);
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
  Layout layout(kernel, context, kernel.reduces_along_memory && kernel.axes.size() > 1);
  const Expr fair_share = layout.positions * layout.column_tiles() / knob("E", enough_groups);
  const bool takes_whole_rows = context.facts.prefers(
      less(layout.length, max(fair_share, std::max(few_tiles * layout.tile(), shortest_split)) + 1));
  if (!takes_whole_rows) layout = Layout(kernel, context, false);
  // OpenCL does not promise that a group makes progress while another waits for it.
  const bool looks_back =
      context.target.backend == runtime::Backend::Cuda && layout.width <= most_look_back_columns;
  if (looks_back && !takes_whole_rows && layout.width == 1 && knob("V", 1) &&
      context.facts.holds(less(layout.lanes * ir::warp_size, layout.positions)))
    layout.counted = counted_condition(kernel);
  if (layout.counted) layout.run = knob("VK", bundle_count(kernel, 1, ir::warp_size));
  Schedule schedule =
      (takes_whole_rows ? scan_whole_rows
       : looks_back     ? (layout.counted ? scan_with_look_back<CountingTile> : scan_with_look_back<Tile>)
                        : scan_in_two_passes)(kernel, context, layout);
  schedule.description =
      fmt::format("tiles of {} x {}; {}", layout.tile(), layout.width, schedule.description);
  return schedule;
}

}  // namespace skel::schedule
