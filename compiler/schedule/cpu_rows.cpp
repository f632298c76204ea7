#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/cpu_tiles.hpp"
#include "compiler/schedule/phases.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/team.hpp"

// One thread takes each row through all its passes, so only the first reads it from memory. The constants
// here fix the order of float sums, so none depends on the processor.
namespace skel::schedule {
namespace {

constexpr int lanes_along = 16;
/// Twice as many pay for rows of this length, unless their code is long.
constexpr int shortest_doubled_row = 256;
constexpr int longest_doubled_body = 128;
constexpr int elements_per_group = 1 << 14;
/// What a lane adds up plainly before it compensates.
constexpr int part_length = 64;
/// Shorter rows spend their time on combining the lanes.
constexpr int shortest_shared_row = 64;
/// Dear terms are kept on the stack between passes, for rows up to this length.
constexpr int longest_carried_row = 1 << 14;

/// The lanes share a row.
class SharedRow {
 public:
  SharedRow(Emitter& emitter, const Kernel& kernel)
      : emitter_(emitter),
        kernel_(kernel),
        length_(product(kernel.extents(true))),
        kept_rank_(static_cast<int>(kernel.extents(false).size())),
        sweep_(emitter, kernel, kept_rank_, static_cast<int>(kernel.axes.size())) {
    carried_ = find_carried_terms(kernel);
    if (!carried_.empty() && !emitter.context().facts.holds(less(length_, longest_carried_row + 1)))
      carried_.clear();
    for (const Carried& carried : carried_)
      buffers_.push_back(emitter.shared(kernel[carried.term].type, longest_carried_row));
    if (is_stored_in_order(kernel, emitter.context().algebra)) stores_.emplace(emitter, kernel);
  }

  void run(Expr row) const {
    const Coordinates kept = unflatten(row, kernel_.extents(false));
    Phases phases(emitter_, kernel_);
    while (!phases.are_done()) phases.advance(reduce(kept, phases));
    if (!kernel_.stores.empty()) store(row, kept, phases);
    emitter_.when(emitter_.below(emitter_.lane(), 1), [&] {
      Point point(emitter_, kernel_, kept);
      phases.inform(point).store(kernel_.results);
    });
  }

 private:
  Point point_for(const Sweep::Step& step, const Phases& phases) const {
    Point point(emitter_, step.kernel, step.coordinates);
    phases.inform(point);
    for (std::size_t k = carried_.size(); k-- > 0;) {
      const auto [term, phase] = carried_[k];
      if (phase < phases.current()) point.provide(term, emitter_.read(buffers_[k], step.position));
      if (phase == phases.current()) emitter_.write(buffers_[k], step.position, point.value(term));
    }
    return point;
  }

  /// The second pass has its row in the cache, and so has the memory free to fetch the next.
  void prefetch_next_row(const Sweep::Step& step) const {
    Coordinates next = step.coordinates;
    next[kept_rank_ - 1] += 1;
    next.back() = next.back() - emitter_.lane();
    for (const TermId id : body_terms(step.kernel, fusion::Reach::Always)) {
      const fusion::Term& load = step.kernel[id];
      if (load.kind != fusion::TermKind::Load || load.index.is_indirect()) continue;
      if (stride(load.index, kept_rank_) != Expr(1) || stride(load.index, kept_rank_ - 1) == Expr(0))
        continue;
      const Value index = emitter_.lower(symbolic::Substitution::of_variables(next)(load.index));
      emitter_.emit({.opcode = ir::Opcode::Prefetch,
                     .type = load.type,
                     .memory = emitter_.input(load.array),
                     .operands = {index.id()}});
    }
  }

  void start_step(const Sweep::Step& step, const Phases& phases) const {
    const bool is_plain_row = kept_rank_ > 0 && kept_rank_ + 1 == std::ssize(kernel_.axes);
    if (is_plain_row && step.is_whole && phases.current() == 1) prefetch_next_row(step);
  }

  Tuple reduce(const Coordinates& kept, const Phases& phases) const {
    const Monoid& monoid = phases.monoid();
    // Pinning positions to lanes gives one order, however the reduced axes were merged.
    const std::optional<Expr> skew = kernel_.extents(true).size() > 1 ? std::optional<Expr>(0) : std::nullopt;
    const auto add_range = [&](Expr begin, Expr end, const TupleArray& part) {
      sweep_.run(kept, begin, end, skew, [&](const Sweep::Step& step) {
        start_step(step, phases);
        Point point = point_for(step, phases);
        part.set(monoid.add(part.get(), point));
      });
    };
    const Tuple part = monoid.reduce_in_parts(0, length_, emitter_.group_size() * part_length, add_range);
    return Team(emitter_, emitter_.group_size(), true).combine(monoid, {part}).front();
  }

  void store(Expr row, const Coordinates& kept, const Phases& phases) const {
    std::optional<Expr> skew = stores_ ? stores_->skew() : std::nullopt;
    if (skew) {
      *skew += row * length_;
      for (const fusion::Store& store : kernel_.stores)
        stores_->expect_boundary(store.array, (row + 2) * length_);
    }
    sweep_.run(kept, 0, length_, skew, [&](const Sweep::Step& step) {
      start_step(step, phases);
      Point point = point_for(step, phases);
      if (stores_)
        stores_->make(point, step);
      else
        point.store(step.kernel.stores);
    });
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  Expr length_;
  int kept_rank_;
  Sweep sweep_;
  std::vector<Carried> carried_;
  std::vector<ir::MemoryId> buffers_;
  std::optional<Stores> stores_;
};

/// A dear term is a long chain of instructions, and the processor looks too few of them ahead to start the
/// next vector's. It needs several in one vector of lanes.
int choose_row_lanes(const Kernel& kernel, symbolic::Facts& facts) {
  const bool is_narrow =
      std::ranges::all_of(kernel.terms, [](const fusion::Term& term) { return size_of(term.type) <= 4; });
  const bool has_chains =
      is_narrow && !find_carried_terms(kernel).empty() && kernel.work() < longest_doubled_body;
  return has_chains && facts.prefers(less(shortest_doubled_row - 1, product(kernel.extents(true))))
             ? 2 * lanes_along
             : lanes_along;
}

}  // namespace

Schedule cpu_rows(const Kernel& kernel, const Context& context) {
  if (turns_rows(kernel, shortest_shared_row, context.facts) || !lanes_share_results(kernel, context.facts))
    return cpu_own_rows(kernel, context);
  const Expr outputs = product(kernel.extents(false));
  const Expr length = product(kernel.extents(true));
  Emitter emitter(context, choose_row_lanes(kernel, context.facts));
  const Expr rows = max(elements_per_group / max(length, 1), 1);
  const Expr begin = emitter.group() * rows;
  const SharedRow row(emitter, kernel);
  emitter.count(begin, emitter.lesser(begin + rows, outputs), 1, [&](Expr number) { row.run(number); });
  return {fmt::format("{} lanes take each row, which stays in the cache", emitter.group_size()),
          {emitter.launch(ceil_div(outputs, rows))}};
}

}  // namespace skel::schedule
