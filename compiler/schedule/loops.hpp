#pragma once

#include "compiler/schedule/monoid.hpp"

// The terms that repeat work within one point. Both give all the elements of the term's tuple.
namespace skel::schedule {

bool has_loops(const Kernel& kernel);

Tuple emit_loop(Point& point, const fusion::Term& loop);

/// The elements that a fold adds up plainly before it compensates. This fixes the order of its float sums:
/// any schedule that emits a fold in its own way must keep to it.
inline constexpr int fold_part_length = 128;

/// Adds steps [begin, end) of several folds to their parts.
using FoldSteps = std::function<void(Expr begin, Expr end, std::span<const TupleArray> parts)>;

/// The results of `count` folds that run in one loop.
std::vector<Tuple> fold_together(Emitter& emitter, const Monoid& monoid, const fusion::Fold& fold,
                                 std::size_t count, const FoldSteps& add_steps);

Tuple emit_fold(Point& point, const fusion::Term& term);

/// Emits what `roots` always need but `variables` do not affect, so that it is not repeated in their loop.
void emit_invariants(Point& point, std::span<const TermId> roots, std::span<const TermId> variables);

}  // namespace skel::schedule
