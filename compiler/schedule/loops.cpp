#include "compiler/schedule/loops.hpp"

namespace skel::schedule {

void emit_invariants(Point& point, std::span<const TermId> roots, std::span<const TermId> variables) {
  const std::vector<bool> is_affected = terms_affected_by(point.kernel(), variables);
  for (const TermId id : terms_beneath(point.kernel(), roots, fusion::Reach::Always))
    if (!is_affected[index_of(id)]) point.value(id);
}

Tuple emit_loop(Point& point, const fusion::Term& loop) {
  const std::span operands(loop.operands);
  const std::size_t count = operands.size() / 3;
  const std::span variables = operands.subspan(count, count);
  const TupleArray state = TupleArray::variable(point.emitter(), point.values(operands.first(count)));
  emit_invariants(point, operands.subspan(2 * count), variables);
  point.emitter().loop(
      [&] {
        point.bind(variables, state.get());
        return point.value(operands.back());
      },
      [&] { state.set(point.values(operands.subspan(2 * count, count))); });
  return state.get();
}

Tuple emit_fold(Point& point, const fusion::Term& term) {
  Emitter& emitter = point.emitter();
  const fusion::Fold& fold = point.kernel().folds[term.index.constant_term()];
  const Monoid monoid(emitter, point.kernel(), fold);
  emit_invariants(point, fold.reduction.values, {&fold.counter, 1});
  const auto part_of = [&](Expr begin, Expr end) {
    const TupleArray part = TupleArray::variable(emitter, monoid.identity());
    emitter.count(begin, end, 1, [&](Expr position) {
      point.bind({&fold.counter, 1}, {emitter.lower(position)});
      part.set(monoid.combine(part.get(), monoid.lift(point)));
    });
    return part.get();
  };
  if (emitter.context().facts.holds(less(fold.length, fold_part_length + 1)))
    return monoid.finish(part_of(0, fold.length));
  const TupleArray total = TupleArray::variable(emitter, monoid.empty_total());
  emitter.count(0, fold.length, fold_part_length, [&](Expr begin) {
    const Tuple part = part_of(begin, emitter.lesser(begin + fold_part_length, fold.length));
    total.set(monoid.accumulate(total.get(), part));
  });
  return monoid.finish(monoid.settle(total.get()));
}

}  // namespace skel::schedule
