#include "compiler/schedule/running.hpp"

#include "compiler/schedule/scan/scanner.hpp"

namespace skel::schedule {
namespace {

/// What a lane adds up plainly before it compensates.
constexpr int part_length = 64;

}  // namespace

Running::Running(Emitter& emitter, const Kernel& kernel, const Monoid& monoid, const Tiles& tiles)
    : emitter_(&emitter),
      kernel_(&kernel),
      monoid_(&monoid),
      steps_at_once_(tiles.steps_at_once()),
      spacing_(static_cast<int>(tiles.width().hint())),
      is_in_order_(kernel.extents(true).size() == 1 && !monoid.gains_from_runs()),
      parts_(emitter, monoid.identity(), ir::Space::Shared, tiles.capacity()) {
  if (monoid.empty_total().size() > monoid.identity().size() &&
      !emitter.context().facts.holds(less(product(kernel.extents(true)), part_length + 1)))
    totals_.emplace(emitter, monoid.empty_total(), ir::Space::Shared, tiles.capacity());
}

void Running::start(const Tiles::Tile& tile, const std::function<Tuple(Expr)>& total_of) const {
  const auto set = [&](Expr slot, const Tuple& total) {
    parts_.set(totals_ ? monoid_->identity() : monoid_->settle(total), slot);
    if (totals_) totals_->set(total, slot);
  };
  if (steps_at_once_ > 1)
    set(emitter_->lane(), total_of(emitter_->lane() % spacing_));
  else
    for_each_lane(*emitter_, 0, tile.right - tile.left, [&](Expr column) { set(column, total_of(column)); });
  emitter_->barrier();
}

Tuple Running::add(Point& point, const TupleArray& part) const {
  const Monoid& monoid = *monoid_;
  const Tuple before = part.get();
  if (kernel_->form != fusion::Form::Scan || steps_at_once_ == 1) {
    part.set(is_in_order_ ? monoid.combine_in_order(before, monoid.lift(point)) : monoid.add(before, point));
    return part.get();
  }
  const Expr lane = emitter_->lane();
  const Tuple own = Scanner(*emitter_, *kernel_, false)
                        .scan_warp(monoid.lift(point), spacing_, steps_at_once_ * spacing_, lane);
  const Value last_of_column = emitter_->lower((steps_at_once_ - 1) * spacing_ + lane % spacing_);
  part.set(monoid.combine(before, shuffle_from(own, last_of_column)));
  return monoid.combine(before, own);
}

void Running::add(const Tiles::Stretch& stretch, const Tiles::PointVisitor& before,
                  const std::function<void(Point&, const Tuple&)>& after) const {
  Emitter& emitter = *emitter_;
  const Monoid& monoid = *monoid_;
  const Expr slot = stretch.slot;
  const TupleArray part = TupleArray::variable(emitter, parts_.get(slot));
  stretch.run([&](Point& point, Expr step) {
    if (before) before(point, step);
    const Tuple reached = add(point, part);
    if (after) after(point, totals_ ? monoid.combine(monoid.settle(totals_->get(slot)), reached) : reached);
    if (!totals_) return;
    const Value count = convert(ScalarType::U32, emitter.lower(step - stretch.lead + steps_at_once_));
    emitter.when(
        count % (part_length * steps_at_once_) < steps_at_once_,
        [&] {
          totals_->set(monoid.accumulate(totals_->get(slot), part.get()), slot);
          part.set(monoid.identity());
        },
        ir::Hint::Unlikely);
  });
  parts_.set(part.get(), slot);
}

void Running::finish(const Tiles::Tile& tile, const std::function<void(Expr, const Tuple&)>& take) const {
  for_each_lane(*emitter_, 0, tile.right - tile.left, [&](Expr column) {
    const TupleArray part = TupleArray::variable(*emitter_, result(column));
    // In a scan, all the lanes of a column hold the same.
    if (steps_at_once_ > 1 && kernel_->form != fusion::Form::Scan)
      emitter_->count(1, steps_at_once_, 1, [&](Expr lead) {
        part.set(monoid_->combine(part.get(), result(column + lead * spacing_)));
      });
    take(column, part.get());
  });
  emitter_->barrier();
}

Tuple Running::result(Expr slot) const {
  return totals_ ? monoid_->settle(monoid_->accumulate(totals_->get(slot), parts_.get(slot)))
                 : parts_.get(slot);
}

}  // namespace skel::schedule
