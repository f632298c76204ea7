#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/phases.hpp"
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

struct Layout {
  bool is_along;
  int team = 1;
  /// The consecutive elements that a lane takes in a step, and how many of them in one access.
  int run = 1;
  int width = 1;
  /// The steps that cover a row, if it stays in registers.
  std::optional<int> held_steps;
};

int choose_team(bool is_along, Expr outputs, Expr length, const Context& context) {
  symbolic::Facts& facts = context.facts;
  const int lanes = gpu_group_size(context.target);
  int team = 1;
  if (is_along) {
    const int widest = context.target.backend == runtime::Backend::Cuda ? widest_cuda_team : lanes;
    while (team < widest && facts.prefers(less(team * elements_per_lane, length))) team *= 2;
    return team;
  }
  if (facts.prefers(less(length, 17))) return team;
  // Fewer neighbouring rows in a group waste more of each memory access, but make more groups.
  const int teams = facts.prefers(less(outputs, 5))      ? 4
                    : facts.prefers(less(outputs, 8192)) ? 8
                                                         : ir::warp_size;
  return std::max(lanes / teams, 1);
}

Layout choose_layout(const Kernel& kernel, const Context& context) {
  symbolic::Facts& facts = context.facts;
  const Expr outputs = product(kernel.extents(false));
  const Expr length = product(kernel.extents(true));
  const int axis = static_cast<int>(kernel.axes.size()) - 1;
  Layout layout{.is_along = outputs == 1 || kernel.reduces_along_memory};
  layout.team = choose_team(layout.is_along, outputs, length, context);
  const int run = layout.is_along ? std::min(bundle_width(kernel, axis), 4) : 1;
  if (facts.prefers(equal(kernel.axes.back().extent % run, 0))) layout.run = run;
  // A general plan may meet rows that runs do not divide.
  if (!facts.holds(equal(kernel.axes.back().extent % layout.run, 0))) layout.run = 1;
  if (facts.holds(alignment_condition(kernel, axis, layout.run))) layout.width = layout.run;

  int widest = 4;
  for (const fusion::Term& term : kernel.terms) widest = std::max(widest, size_of(term.type));
  const int most_steps = std::min(most_held_bytes / widest, most_held_work / kernel.work()) / layout.run;
  const Expr steps = ceil_div(length, layout.team * layout.run);
  if (facts.holds(less(steps, most_steps + 1)) && facts.holds(equal(steps, steps.hint())))
    layout.held_steps = steps.hint();
  return layout;
}

class Lane {
 public:
  Lane(Emitter& emitter, const Kernel& kernel, const Layout& layout)
      : emitter_(emitter),
        kernel_(kernel),
        layout_(layout),
        team_(emitter, layout.team, layout.is_along),
        phases_(emitter, kernel),
        length_(product(kernel.extents(true))) {
    const std::vector<Expr> extents = kernel.extents(false);
    const Expr row = emitter.group() * (emitter.group_size() / layout.team) + team_.number();
    has_row_ = emitter.below(row, product(extents));
    // Teams beyond the end repeat the last row, so that every lane reaches every barrier.
    kept_ = unflatten(emitter.lesser(row, product(extents) - 1), extents);
  }

  void run() {
    if (layout_.held_steps)
      hold_row(*layout_.held_steps);
    else
      stream_row();
    emitter_.when(has_row_ & emitter_.below(team_.member(), 1), [&] {
      Point point(emitter_, kernel_, kept_);
      phases_.inform(point).store(kernel_.results);
    });
  }

 private:
  /// One run of a lane. Beyond the row's end it repeats the last, so that no load waits behind a branch.
  struct Run {
    std::vector<Bundle> bundles;
    Value is_real;
  };

  int step_length() const { return layout_.team * layout_.run; }

  /// Only steps from `whole_steps` on may pass the row's end.
  std::vector<Run> runs_from(Expr begin, int steps, int whole_steps) {
    std::vector<Run> runs(steps);
    for (int step = 0; step < steps; ++step) {
      Expr first = begin + step * step_length() + team_.member() * layout_.run;
      runs[step].is_real =
          step < whole_steps ? emitter_.constant(ScalarType::Bool, true) : emitter_.below(first, length_);
      if (step >= whole_steps) first = emitter_.lesser(first, length_ - layout_.run);
      for (int i = 0; i < layout_.run; i += layout_.width) {
        runs[step].bundles.emplace_back(emitter_, kernel_,
                                        join(kept_, unflatten(first + i, kernel_.extents(true))),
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
      for (Bundle& bundle : run.bundles) {
        for (Point& point : bundle.points()) phases_.inform(point);
        bundle.compute();
        emitter_.when(has_row_ & run.is_real, [&] { bundle.store(); });
      }
    }
  }

  void conclude_pass(const Tuple& part) { phases_.advance(team_.combine(phases_.monoid(), {part}).front()); }

  void hold_row(int steps) {
    std::vector<Run> runs = runs_from(0, steps, steps - 1);
    while (!phases_.are_done()) conclude_pass(add(runs, phases_.monoid().identity()));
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
  Phases phases_;
  Expr length_;
  Value has_row_;
  Coordinates kept_;
};

}  // namespace

Schedule gpu_rows(const Kernel& kernel, const Context& context) {
  const Layout layout = choose_layout(kernel, context);
  Emitter emitter(context, std::max(layout.team, gpu_group_size(context.target)));
  Lane(emitter, kernel, layout).run();
  return {fmt::format("{} lanes take each row, {}", layout.team,
                      layout.held_steps ? "which stays in their registers" : "reading it in each pass"),
          {emitter.launch(ceil_div(product(kernel.extents(false)), emitter.group_size() / layout.team))}};
}

}  // namespace skel::schedule
