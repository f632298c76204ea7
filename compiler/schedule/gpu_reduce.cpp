#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/gpu_shared_reads.hpp"
#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/splitting.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/team.hpp"

// A team of lanes shares each output. The constants here fix the order of float sums, so none depends on the
// size of the GPU, and whether accesses are vectors changes nothing in that order.
namespace skel::schedule {
namespace {

/// Several times what a large GPU holds at once, so that the last groups to run leave little of it idle.
constexpr int most_groups = 2048;
/// Groups that stage their reads are fewer at once, and each has more results to merge.
constexpr int most_staging_groups = 1000;
/// What a lane adds up plainly before it compensates.
constexpr int part_length = 128;
constexpr int loads_in_flight = 16;
/// Shorter splits would make the partial results a large share of the memory.
constexpr int shortest_split = 256;
/// With fewer outputs or elements, sharing reads is not worth having fewer lanes at work.
constexpr int fewest_shared = 256;
/// With fewer outputs, wider tiles would be mostly empty.
constexpr int fewest_for_wide_tiles = 512;

struct Layout {
  /// Whether neighbouring lanes are in one team, rather than at neighbouring outputs.
  bool is_along;
  int lanes;
  int team;
  /// The axis along which a lane takes several elements, how many, and how many of them in one access.
  int axis;
  int run;
  int width;
  /// The outputs that a lane takes at once, other than in a vector: along the reduced axis so that they share
  /// what it reads, and across it so that as many loads are in flight as with vectors.
  int rows = 1;
  /// Unless it is told that so few groups will do, CUDA's assembler spills a value to fit the most.
  int resident_groups = 1;

  int teams() const { return lanes / team; }
  int outputs_per_lane() const { return is_along ? rows : width * rows; }
  /// The distance between a lane's outputs.
  int output_step() const { return is_along || rows == 1 ? 1 : teams(); }
  /// How far a lane and its team move along the reduced positions in one step.
  int lane_step() const { return is_along ? run : 1; }
  int team_step() const { return team * lane_step(); }
};

int choose_team(bool is_along, Expr outputs, Expr length, symbolic::Facts& facts) {
  if (is_along && outputs == 1) return 256;
  if (is_along)
    return facts.prefers(less(length, 129)) ? 8 : facts.prefers(less(length, 2049)) ? ir::warp_size : 256;
  // A lane works alone where there is little to share, or where the outputs fill the GPU by themselves.
  if (facts.prefers(max(less(length, 17), less(1 << 19, outputs)))) return 1;
  return facts.prefers(less(outputs, 3)) ? 128 : facts.prefers(less(outputs, 17)) ? 64 : 8;
}

bool gains_from_shared_reads(const Kernel& kernel, symbolic::Facts& facts) {
  return results_share_reads(kernel) &&
         facts.prefers(
             less(fewest_shared - 1, min(product(kernel.extents(false)), product(kernel.extents(true)))));
}

int count_sharing_rows(const Kernel& kernel) { return bundle_count(kernel, 4, 16); }

Layout choose_layout(const Kernel& kernel, const Context& context) {
  const std::vector<Expr> kept = kernel.extents(false);
  const std::vector<Expr> reduced = kernel.extents(true);
  const Expr length = product(reduced);
  Layout layout{.lanes = gpu_group_size(context.target)};
  layout.is_along = kept.empty() || (kernel.reduces_along_memory && context.facts.prefers(less(8, length)));
  layout.team = std::min(choose_team(layout.is_along, product(kept), length, context.facts), layout.lanes);
  // The teams of a group then read the same elements too, from the first-level cache.
  if (gains_from_shared_reads(kernel, context.facts))
    layout = {.is_along = true,
              .lanes = layout.lanes,
              .team = std::min(ir::warp_size, layout.lanes),
              .rows = count_sharing_rows(kernel)};
  layout.axis = static_cast<int>(layout.is_along ? kernel.axes.size() : kept.size()) - 1;
  // Each output of a lane has its own accumulators.
  layout.run = std::min(bundle_width(kernel, layout.axis), layout.is_along ? 16 : 4);
  const bool may_end_short = layout.is_along && reduced.size() == 1;
  const Expr runs_are_whole = may_end_short ? 1 : equal(kernel.axes[layout.axis].extent % layout.run, 0);
  const Expr is_aligned = alignment_condition(kernel, layout.axis, layout.run) * runs_are_whole;
  layout.width = context.facts.holds(is_aligned) ? layout.run : 1;
  // Lanes that each read a longer row of their own would push each other's out of the first-level cache.
  const Expr suits_wide_tiles =
      less(fewest_for_wide_tiles - 1, product(kept)) * (kernel.reduces_along_memory ? less(length, 5) : 1);
  if (!layout.is_along && layout.width == 1 && context.facts.prefers(suits_wide_tiles))
    layout.rows = layout.run > 1 ? layout.run : bundle_count(kernel, 1, 4);
  return layout;
}

/// What one lane does in a group.
class Lane {
 public:
  Lane(const ReductionGroup& group, const Layout& layout)
      : group_(group),
        emitter_(group.emitter),
        monoid_(group.monoid),
        layout_(layout),
        team_(emitter_, layout.team, layout.is_along) {
    const int spacing = layout.output_step() == 1 ? layout.outputs_per_lane() : 1;
    output_ = emitter_.bind(emitter_.lower(group.first_output + team_.number() * spacing));
    has_output_ = emitter_.below(output_, group.splitting.outputs);
  }

  void reduce() {
    const Variables totals = variables(monoid_.empty_total());
    emitter_.when(has_output_, [&] {
      add_in_parts(totals, [&](Expr begin, Expr end, const Variables& parts) {
        reduce_part(begin + team_.member() * layout_.lane_step(), end, parts);
      });
    });
    deliver(totals);
  }

  /// The same where those terms pass through shared memory.
  void reduce(const SharedTerms& staged) {
    const Variables totals = variables(monoid_.empty_total());
    std::vector<Coordinates> rows;
    while (std::ssize(rows) < layout_.rows) {
      const Expr own = emitter_.lesser(output(std::ssize(rows)), group_.splitting.outputs - 1);
      rows.push_back(unflatten(own, group_.splitting.kept_extents));
    }
    SharedReadsLane lane(emitter_, group_.kernel, monoid_, staged, std::move(rows), group_.begin);
    add_in_parts(totals, std::bind_front(&SharedReadsLane::add, &lane));
    deliver(totals);
  }

  void merge() {
    const auto part_of = [&](Expr i) {
      const TupleArray part = TupleArray::variable(emitter_, monoid_.identity());
      emitter_.when(has_output_, [&] { part.set(group_.gather(output(i), team_.member(), layout_.team)); });
      return part.get();
    };
    conclude(part_of, &ReductionGroup::complete);
  }

 private:
  /// One for each of the lane's outputs.
  using Variables = std::vector<TupleArray>;

  Variables variables(const Tuple& initial) const {
    return TupleArray::variables(emitter_, initial, layout_.outputs_per_lane());
  }

  void add_in_parts(const Variables& totals,
                    const std::function<void(Expr, Expr, const Variables&)>& add_range) const {
    const int span = layout_.team * part_length;
    emitter_.count(group_.begin, group_.end, span, [&](Expr begin) {
      const Variables parts = variables(monoid_.identity());
      add_range(begin, emitter_.lesser(begin + span, group_.end), parts);
      for (std::size_t i = 0; i < parts.size(); ++i)
        totals[i].set(monoid_.accumulate(totals[i].get(), parts[i].get()));
    });
  }

  /// Rows beyond the last repeat it.
  Expr output(Expr i) const {
    const Expr own = output_ + i * layout_.output_step();
    return layout_.rows == 1 ? own : emitter_.lesser(own, group_.splitting.outputs - 1);
  }

  Bundle bundle_at(int row, Expr position, int width) const {
    const Coordinates kept = unflatten(output(row), group_.splitting.kept_extents);
    return {emitter_, group_.kernel, join(kept, unflatten(position, group_.splitting.reduced_extents)),
            layout_.axis, width};
  }

  /// The bundles take the lane's rows in turn.
  void add(std::span<Bundle> bundles, const Variables& parts) const {
    std::vector<Monoid::Run> runs;
    for (const TupleArray& part : parts) runs.emplace_back(monoid_, part.get());
    for (std::size_t count = 0; Bundle & bundle : bundles) {
      const std::size_t row = count++ % layout_.rows;
      for (std::size_t i = 0; i < bundle.points().size(); ++i)
        runs[layout_.is_along ? row : row + i].add(bundle.points()[i]);
      bundle.compute();
    }
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i].set(runs[i].part());
    for (Bundle& bundle : bundles) bundle.store();
  }

  void reduce_part(Expr begin, Expr end, const Variables& parts) const {
    const int lane_step = layout_.lane_step();
    const int team_step = layout_.team_step();
    const int loads = static_cast<int>(
        std::ranges::count(group_.kernel.terms, fusion::TermKind::Load, &fusion::Term::kind));
    const int steps = bundle_count(group_.kernel, std::max(lane_step, layout_.width) * layout_.rows,
                                   loads_in_flight / std::max(loads, 1));
    const ir::Variable next(emitter_.lower(begin));
    const auto take_steps = [&](int count) {
      const Value stop = emitter_.lower(end) - ((count - 1) * team_step + lane_step - 1);
      emitter_.loop([&] { return next.get() < stop; },
                    [&] {
                      const Expr first = emitter_.bind(next.get());
                      std::vector<Bundle> bundles;
                      for (int step = 0; step < count; ++step)
                        for (int i = 0; i < lane_step; i += layout_.width)
                          for (int row = 0; row < layout_.rows; ++row)
                            bundles.push_back(bundle_at(row, first + step * team_step + i, layout_.width));
                      add(bundles, parts);
                      next.set(emitter_.lower(first + count * team_step));
                    });
    };
    take_steps(steps);
    if (steps > 1) take_steps(1);
    if (lane_step == 1) return;
    // At most one short run is left.
    emitter_.count(emitter_.bind(next.get()), end, 1, [&](Expr position) {
      std::vector<Bundle> singles;
      while (std::ssize(singles) < layout_.rows)
        singles.push_back(bundle_at(static_cast<int>(singles.size()), position, 1));
      add(singles, parts);
    });
  }

  void deliver(const Variables& totals) const {
    const auto part_of = [&](Expr i) {
      Tuple part = monoid_.settle(totals.front().get());
      for (int k = 1; k < std::ssize(totals); ++k)
        part = select(equal(emitter_.lower(i), k), monoid_.settle(totals[k].get()), part);
      return part;
    };
    conclude(part_of, &ReductionGroup::deliver);
  }

  /// Combines the members' parts for each of the lane's outputs in turn. A team does that in a loop, since
  /// copies of the exchange would be much of the driver's time to compile.
  void conclude(const std::function<Tuple(Expr)>& part_of,
                void (ReductionGroup::*hand_over)(Expr, const Tuple&) const) const {
    const auto conclude_one = [&](Expr i) {
      const Tuple part = team_.combine(monoid_, {part_of(i)}).front();
      const Expr own = output_ + i * layout_.output_step();
      const Value is_real = layout_.rows == 1 ? has_output_ : emitter_.below(own, group_.splitting.outputs);
      emitter_.when(is_real & emitter_.below(team_.member(), 1), [&] { (group_.*hand_over)(own, part); });
    };
    const int count = layout_.outputs_per_lane();
    if (layout_.team > 1 && count > 1) {
      if (!layout_.is_along) emitter_.set_resident_groups(layout_.resident_groups);
      return emitter_.count(0, count, 1, conclude_one);
    }
    for (int i = 0; i < count; ++i) conclude_one(i);
  }

  const ReductionGroup& group_;
  Emitter& emitter_;
  const Monoid& monoid_;
  const Layout& layout_;
  Team team_;
  /// The lane's first.
  Expr output_;
  Value has_output_;
};

/// For lanes that share so many positions in each step.
int choose_shortest_split(const Kernel& kernel, int positions) {
  return std::max(shortest_split, (has_loops(kernel) ? 1 : loads_in_flight) * positions);
}

ReductionStrategy strategy_for(const Layout& layout, std::string_view manner,
                               std::function<void(const ReductionGroup&)> reduce) {
  return {fmt::format("{} of a group's {} lanes share each result{}", layout.team, layout.lanes, manner),
          layout.lanes, std::move(reduce), [&](const ReductionGroup& group) { Lane(group, layout).merge(); }};
}

/// Each warp takes a share of the positions, for all the group's outputs.
Schedule reduce_staged(const Kernel& kernel, const Context& context, const SharedTerms& staged) {
  const int lanes = gpu_group_size(context.target);
  const Layout layout{.lanes = lanes,
                      .team = lanes / ir::warp_size,
                      .run = 1,
                      .width = 1,
                      .rows = count_sharing_rows(kernel),
                      .resident_groups = 2};
  const int tile = layout.teams() * layout.rows;
  const Splitting splitting(kernel, tile, choose_shortest_split(kernel, ir::warp_size), lanes,
                            most_staging_groups / max(ceil_div(product(kernel.extents(false)), tile), 1));
  return schedule_reduction(
      kernel, context, splitting,
      strategy_for(layout, ", with what all results read in shared memory",
                   [&](const ReductionGroup& group) { Lane(group, layout).reduce(staged); }));
}

}  // namespace

Schedule gpu_reduce(const Kernel& kernel, const Context& context) {
  if (gains_from_shared_reads(kernel, context.facts))
    if (const SharedTerms staged = find_staged_terms(kernel, context, gpu_group_size(context.target));
        !staged.shared.empty())
      return reduce_staged(kernel, context, staged);
  const Layout layout = choose_layout(kernel, context);
  const Expr widest_tiles =
      ceil_div(product(kernel.extents(false)),
               layout.teams() * (layout.is_along ? layout.rows : std::max(layout.run, layout.rows)));
  const Splitting splitting(kernel, layout.teams() * layout.outputs_per_lane(),
                            choose_shortest_split(kernel, layout.team), layout.team_step(),
                            most_groups / max(widest_tiles, 1));
  return schedule_reduction(kernel, context, splitting,
                            strategy_for(layout, layout.width > 1 ? ", reading vectors" : "",
                                         [&](const ReductionGroup& group) { Lane(group, layout).reduce(); }));
}

}  // namespace skel::schedule
