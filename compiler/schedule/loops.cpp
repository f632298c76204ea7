#include "compiler/schedule/loops.hpp"

#include <algorithm>

namespace skel::schedule {

bool has_loops(const Kernel& kernel) { return std::ranges::any_of(kernel.terms, fusion::may_loop); }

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

std::vector<Tuple> fold_together(Emitter& emitter, const Monoid& monoid, const fusion::Fold& fold,
                                 std::size_t count, const FoldSteps& add_steps) {
  std::vector<TupleArray> results;
  const Expr length = fold.length;
  if (fold.reduction.is_sequential || emitter.context().facts.holds(less(length, fold_part_length + 1))) {
    results = TupleArray::variables(emitter, monoid.identity(), count);
    add_steps(0, length, results);
  } else {
    results = TupleArray::variables(emitter, monoid.empty_total(), count);
    emitter.count(0, length, fold_part_length, [&](Expr begin) {
      const std::vector<TupleArray> parts = TupleArray::variables(emitter, monoid.identity(), count);
      add_steps(begin, emitter.lesser(begin + fold_part_length, length), parts);
      for (std::size_t i = 0; i < count; ++i)
        results[i].set(monoid.accumulate(results[i].get(), parts[i].get()));
    });
  }
  std::vector<Tuple> finished(count);
  for (std::size_t i = 0; i < count; ++i) finished[i] = monoid.finish(monoid.settle(results[i].get()));
  return finished;
}

Tuple emit_fold(Point& point, const fusion::Term& term) {
  Emitter& emitter = point.emitter();
  const fusion::Fold& fold = point.kernel().folds[term.index.constant_term()];
  const Monoid monoid(emitter, point.kernel(), fold);
  emit_invariants(point, fold.reduction.values, {&fold.counter, 1});
  const auto add_steps = [&](Expr begin, Expr end, std::span<const TupleArray> parts) {
    emitter.count(begin, end, 1, [&](Expr position) {
      point.bind({&fold.counter, 1}, {emitter.lower(position)});
      parts[0].set(monoid.add(parts[0].get(), point));
    });
  };
  return fold_together(emitter, monoid, fold, 1, add_steps).front();
}

}  // namespace skel::schedule
