#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/crossing.hpp"
#include "compiler/schedule/phases.hpp"
#include "compiler/schedule/shared_rows.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/team.hpp"

// A team of lanes takes each row through all its passes. A row that fits stays in their registers, so that it
// is read once and nothing is computed twice. Both ways add in the same order.
namespace skel::schedule {
namespace {

/// More would be no faster, and the driver's time to compile grows with them.
constexpr int elements_per_lane = 8;
/// With twice as many, a lane would have too few registers for its share of a long row.
constexpr int widest_cuda_team = 512;
constexpr int most_held_bytes = 128;
/// The most work that a lane has as straight-line code.
constexpr int most_held_work = 4096;
/// What a lane adds up plainly before it compensates.
constexpr int part_length = 128;
constexpr int loads_in_flight = 8;
/// The most groups that share a row. Even a small GPU runs so many at once.
constexpr int most_splits = 32;
/// Fewer neighbouring rows in a group waste more of each memory access, but make more groups.
constexpr int fewest_neighbours = 8;
/// Long rows are held in a multiple of so many elements a lane, so that there are few kernels.
constexpr int coarse_elements = 4;

struct Layout {
  bool is_along;
  /// The most rows that lie side by side in a group.
  int neighbours = ir::warp_size;
  int lanes;
  int team = 1;
  /// The consecutive elements that a lane takes in a step, and how many of them in one access.
  int run = 1;
  int width = 1;
  /// The steps that cover a split of a row, if it stays in registers, and how many are sure to be whole.
  std::optional<int> held_steps;
  int whole_steps = 0;
  /// The groups that share a row.
  Expr splits = 1;

  int teams() const { return lanes / team; }
};

/// How many rows that lie side by side in memory a group should take, up to `most`.
int count_neighbours(const Kernel& kernel, int most, symbolic::Facts& facts) {
  int count = 4;
  while (count < most && facts.prefers(less(count, kernel.extents(false).back()))) count *= 2;
  return count;
}

int choose_team(const Kernel& kernel, const Layout& layout, Expr outputs, Expr length,
                const Context& context) {
  symbolic::Facts& facts = context.facts;
  const int lanes = gpu_group_size(context.target);
  int team = 1;
  if (layout.is_along) {
    const int widest = context.target.backend == runtime::Backend::Cuda ? widest_cuda_team : lanes;
    while (team < widest && facts.prefers(less(team * elements_per_lane, length))) team *= 2;
    return team;
  }
  if (facts.prefers(less(length, 17))) return team;
  const int most = facts.prefers(less(outputs, 8192)) ? fewest_neighbours : layout.neighbours;
  return std::max(lanes / count_neighbours(kernel, most, facts), 1);
}

/// Holds long rows in the widest groups, and in several of those if need be.
std::optional<Layout> spread(const Kernel& kernel, Layout layout, int most_steps, symbolic::Facts& facts) {
  const Expr length = product(kernel.extents(true));
  const int grain = coarse_elements / layout.run;
  most_steps -= most_steps % grain;
  if (most_steps == 0) return std::nullopt;
  layout.lanes = widest_cuda_team;
  int teams = layout.is_along ? 1 : count_neighbours(kernel, layout.neighbours, facts);
  const auto splits = [&] { return ceil_div(length, layout.lanes / teams * layout.run * most_steps); };
  for (; !facts.holds(less(splits(), most_splits + 1)); teams /= 2)
    if (teams <= fewest_neighbours) return std::nullopt;
  layout.team = layout.lanes / teams;
  const Expr steps = ceil_div(length, max(splits(), 1) * layout.team * layout.run * grain) * grain;
  if (!facts.holds(equal(steps, steps.hint()))) return std::nullopt;
  layout.held_steps = steps.hint();
  if (!facts.holds(equal(splits(), 1))) layout.splits = splits();
  return layout;
}

/// Completes a layout that has its direction.
Layout fill_in(Layout layout, const Kernel& kernel, const Context& context) {
  symbolic::Facts& facts = context.facts;
  const Expr outputs = product(kernel.extents(false));
  const Expr length = product(kernel.extents(true));
  const int axis = static_cast<int>(kernel.axes.size()) - 1;
  layout.team = choose_team(kernel, layout, outputs, length, context);
  layout.lanes = std::max(layout.team, gpu_group_size(context.target));
  const int run = layout.is_along ? std::min(bundle_width(kernel, axis), 4) : 1;
  if (facts.prefers(equal(kernel.axes.back().extent % run, 0))) layout.run = run;
  // A general plan may meet rows that runs do not divide.
  if (!facts.holds(equal(kernel.axes.back().extent % layout.run, 0))) layout.run = 1;
  if (facts.holds(alignment_condition(kernel, axis, layout.run))) layout.width = layout.run;

  int widest = 4;
  for (const fusion::Term& term : kernel.terms) widest = std::max(widest, size_of(term.type));
  const int most_steps = std::min(most_held_bytes / widest, most_held_work / kernel.work()) / layout.run;
  const Expr steps = ceil_div(length, layout.team * layout.run);
  if (facts.holds(less(steps, most_steps + 1)) && facts.holds(equal(steps, steps.hint()))) {
    layout.held_steps = steps.hint();
    layout.whole_steps = static_cast<int>(steps.hint()) - 1;
    return layout;
  }
  if (context.target.backend != runtime::Backend::Cuda || layout.team == 1) return layout;
  return spread(kernel, layout, most_steps, facts).value_or(layout);
}

Layout choose_layout(const Kernel& kernel, const Context& context) {
  // With few neighbours, a warp's stores are long enough along the rows, and its loads across them.
  if (find_crossing(kernel, context.facts) == Crossing::StoresAlong &&
      context.facts.prefers(less(fewest_neighbours - 1, kernel.extents(false).back()))) {
    const Layout narrow = fill_in({.is_along = false, .neighbours = fewest_neighbours}, kernel, context);
    if (narrow.held_steps) return narrow;
  }
  return fill_in({.is_along = product(kernel.extents(false)) == 1 || kernel.reduces_along_memory}, kernel,
                 context);
}

Expr count_groups(const Kernel& kernel, const Layout& layout) {
  return ceil_div(product(kernel.extents(false)), layout.teams()) * layout.splits;
}

class Lane {
 public:
  Lane(Emitter& emitter, Schedule& schedule, const Kernel& kernel, const Layout& layout)
      : emitter_(emitter),
        kernel_(kernel),
        layout_(layout),
        team_(emitter, layout.team, layout.is_along),
        phases_(emitter, kernel),
        length_(product(kernel.extents(true))) {
    const std::vector<Expr> extents = kernel.extents(false);
    if (layout.splits != 1)
      shared_.emplace(emitter, schedule, team_, layout.splits, count_groups(kernel, layout));
    const Expr row = (shared_ ? shared_->tile() : emitter.group()) * layout.teams() + team_.number();
    has_row_ = emitter.below(row, product(extents));
    // Teams beyond the end repeat the last row, so that every lane reaches every barrier.
    kept_ = unflatten(emitter.lesser(row, product(extents) - 1), extents);
  }

  void run() {
    if (layout_.held_steps)
      hold_row(*layout_.held_steps);
    else
      stream_row();
    emitter_.when(has_row_ & emitter_.below(team_.member() + split(), 1), [&] {
      Point point(emitter_, kernel_, kept_);
      phases_.inform(point).store(kernel_.results);
    });
  }

 private:
  /// One run of a lane. Beyond the row's end it repeats the last, so that no load waits behind a branch.
  struct Run {
    std::vector<Bundle> bundles;
    Expr first;
    Value is_real;
  };

  Expr split() const { return shared_ ? shared_->split() : 0; }
  Coordinates coordinates(Expr position) const {
    return join(kept_, unflatten(position, kernel_.extents(true)));
  }
  int step_length() const { return layout_.team * layout_.run; }

  /// Only steps from `whole_steps` on may pass the row's end.
  std::vector<Run> runs_from(Expr begin, int steps, int whole_steps) {
    std::vector<Run> runs(steps);
    const Expr own = emitter_.bind(emitter_.lower(begin + team_.member() * layout_.run));
    // Tests of constants against this one value keep no position in a register.
    const Expr room = emitter_.bind(emitter_.lower(length_ - layout_.run - own));
    for (int step = 0; step < steps; ++step) {
      const int offset = step * step_length();
      const bool is_whole = step < whole_steps;
      runs[step].first = own + offset;
      runs[step].is_real =
          is_whole ? emitter_.constant(ScalarType::Bool, true) : emitter_.below(offset - 1, room);
      const Expr first = own + (is_whole ? offset : emitter_.lesser(offset, room));
      for (int i = 0; i < layout_.run; i += layout_.width) {
        runs[step].bundles.emplace_back(emitter_, kernel_, coordinates(first + i),
                                        static_cast<int>(kernel_.axes.size()) - 1, layout_.width);
      }
    }
    return runs;
  }

  Tuple add(std::span<Run> runs, Tuple part) const {
    const Monoid& monoid = phases_.monoid();
    for (Run& run : runs) {
      Monoid::Run more(monoid, part);
      for (Bundle& bundle : run.bundles)
        for (Point& point : bundle.points()) more.add(phases_.inform(point));
      part = select(run.is_real, more.part(), part);
    }
    return part;
  }

  void store(std::span<Run> runs) const {
    for (Run& run : runs) {
      for (Expr first = run.first; Bundle & bundle : run.bundles) {
        for (Point& point : bundle.points()) phases_.inform(point);
        // Where it was read is the same if it is real, but remembering that would take a register.
        bundle.move_to(coordinates(first));
        first += layout_.width;
        emitter_.when(has_row_ & run.is_real, [&] { bundle.store(); });
      }
    }
  }

  void conclude_pass(const Tuple& part) { phases_.advance(team_.combine(phases_.monoid(), {part}).front()); }

  void hold_row(int steps) {
    const int span = steps * step_length();
    const auto read_again = [&](Expr split) {
      const TupleArray part = TupleArray::variable(emitter_, phases_.monoid().identity());
      emitter_.count(split * span, (split + 1) * span, step_length(), [&](Expr first) {
        std::vector<Run> one = runs_from(first, 1, 0);
        part.set(add(one, part.get()));
      });
      return part.get();
    };
    std::vector<Run> runs = runs_from(split() * span, steps, layout_.whole_steps);
    while (!phases_.are_done()) {
      const Tuple part = add(runs, phases_.monoid().identity());
      if (shared_)
        phases_.advance(shared_->combine(phases_.monoid(), part, read_again));
      else
        conclude_pass(part);
    }
    store(runs);
  }

  void stream_row() {
    const int steps = bundle_count(kernel_, layout_.run, loads_in_flight);
    const auto for_each_batch = [&](Expr begin, Expr end, const std::function<void(std::span<Run>)>& take) {
      emitter_.count(begin, end, steps * step_length(), [&](Expr first) {
        std::vector<Run> runs = runs_from(first, steps, 0);
        take(runs);
      });
    };
    const auto add_range = [&](Expr begin, Expr end, const TupleArray& part) {
      for_each_batch(begin, end, [&](std::span<Run> runs) { part.set(add(runs, part.get())); });
    };
    while (!phases_.are_done())
      conclude_pass(phases_.monoid().reduce_in_parts(0, length_, layout_.team * part_length, add_range));
    if (!kernel_.stores.empty()) for_each_batch(0, length_, [&](std::span<Run> runs) { store(runs); });
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  const Layout& layout_;
  Team team_;
  std::optional<SharedRows> shared_;
  Phases phases_;
  Expr length_;
  Value has_row_;
  Coordinates kept_;
};

}  // namespace

Schedule gpu_rows(const Kernel& kernel, const Context& context) {
  const Layout layout = choose_layout(kernel, context);
  Schedule schedule{
      fmt::format("{} lanes{} take each row, {}", layout.team,
                  layout.splits == 1 ? "" : fmt::format(" in each of {} groups", layout.splits.hint()),
                  layout.held_steps ? "which stays in their registers" : "reading it in each pass")};
  Emitter emitter(context, layout.lanes);
  // One group can then load while the other waits for its neighbours.
  if (layout.held_steps && layout.whole_steps == 0 && layout.lanes == widest_cuda_team)
    emitter.set_resident_groups(2);
  Lane(emitter, schedule, kernel, layout).run();
  schedule.launches.push_back(emitter.launch(count_groups(kernel, layout)));
  return schedule;
}

}  // namespace skel::schedule
