#include "compiler/schedule/pairs.hpp"

#include <algorithm>
#include <set>

#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {
namespace {

using fusion::Kernel;
using fusion::TermId;
using fusion::TermKind;

/// More would not fit on chip. The rest are computed where they are used.
constexpr std::size_t side_limit = 2;

/// For each term, whether it varies along the axis.
std::vector<bool> terms_along(const Kernel& kernel, int axis) {
  const auto moves = [&](Expr index) { return stride(index, axis) != Expr(0); };
  std::vector<bool> varies;
  varies.reserve(kernel.terms.size());
  for (const fusion::Term& term : kernel.terms) {
    varies.push_back(moves(term.index) || std::ranges::any_of(term.bounds, moves, &fusion::Bound::position) ||
                     std::ranges::any_of(term.operands,
                                         [&](TermId operand) -> bool { return varies[index_of(operand)]; }));
  }
  return varies;
}

/// Visits the terms that `roots` need, last first. It goes on to the operands of an operation for which
/// `enters` says so.
void descend(const Kernel& kernel, std::span<const TermId> roots, const std::function<bool(TermId)>& enters) {
  std::set<TermId, std::greater<>> needed(roots.begin(), roots.end());
  for (const TermId id : needed)
    if (enters(id) && (kernel[id].kind == TermKind::Apply || kernel[id].kind == TermKind::Call))
      needed.insert(kernel[id].operands.begin(), kernel[id].operands.end());
}

PairFold split_fold(const Kernel& kernel, TermId id, const std::array<std::vector<bool>, 2>& varies) {
  PairFold pairs{id, &kernel.folds[kernel[id].index.constant_term()]};
  const std::vector<bool> is_in_loop = terms_affected_by(kernel, {&pairs.fold->counter, 1});
  descend(kernel, pairs.fold->reduction.values, [&](TermId term) {
    const std::size_t i = index_of(term);
    if (!is_in_loop[i]) return false;
    std::vector<TermId>& side = pairs.sides[varies[1][i] ? 1 : 0];
    if (varies[0][i] != varies[1][i] && side.size() < side_limit) {
      side.push_back(term);
      return false;
    }
    pairs.work += cost_of(kernel[term]);
    return true;
  });
  ++pairs.work;
  for (const TermId part :
       terms_beneath(kernel, pairs.fold->reduction.combiner.combined, fusion::Reach::Ever))
    pairs.work += kernel[part].kind == TermKind::Call ? cost_of(kernel[part]) : 1;
  return pairs;
}

}  // namespace

std::vector<PairFold> find_pair_folds(const Kernel& kernel) {
  const int rank = static_cast<int>(kernel.axes.size());
  const bool reduces_rows = kernel.form == fusion::Form::Reduce && rank == 2 && !kernel.axes[0].is_reduced;
  if (kernel.folds.empty() || rank < 2 || (kernel.form != fusion::Form::Map && !reduces_rows)) return {};
  const std::array varies{terms_along(kernel, rank - 2), terms_along(kernel, rank - 1)};
  std::vector<PairFold> found;
  for (const TermId id : body_terms(kernel, fusion::Reach::Always)) {
    if (kernel[id].kind != TermKind::Fold) continue;
    const auto first = static_cast<TermId>(index_of(id) - kernel[id].component);
    if (!found.empty() && found.back().term == first) continue;
    PairFold pairs = split_fold(kernel, first, varies);
    if (!pairs.sides[0].empty() && !pairs.sides[1].empty()) found.push_back(std::move(pairs));
  }
  return found;
}

int work_outside_folds(const Kernel& kernel) {
  constexpr int cost_of_reduction = 4;
  int work = static_cast<int>(kernel.stores.size() + cost_of_reduction * kernel.reductions.size());
  for (const TermId id : body_terms(kernel, fusion::Reach::Usually))
    if (kernel[id].kind != TermKind::Fold) work += cost_of(kernel[id]);
  return work;
}

bool results_share_reads(const Kernel& kernel) {
  const int axis = static_cast<int>(kernel.extents(false).size()) - 1;
  const int last = static_cast<int>(kernel.axes.size()) - 1;
  if (axis < 0 || !kernel.stores.empty()) return false;
  bool shares = false;
  for (const TermId id : body_terms(kernel, fusion::Reach::Ever)) {
    if (kernel[id].kind != TermKind::Load || stride(kernel[id].index, last) == Expr(0)) continue;
    if (stride(kernel[id].index, axis) != Expr(0)) return false;
    shares = true;
  }
  return shares;
}

SharedTerms find_shared_terms(const Kernel& kernel, int most_bytes) {
  if (kernel.extents(true).size() != 1) return {};
  std::vector<std::vector<bool>> varies;
  while (varies.size() < kernel.axes.size())
    varies.push_back(terms_along(kernel, static_cast<int>(varies.size())));
  std::vector<TermId> values;
  for (const fusion::Reduction& reduction : kernel.reductions)
    values.insert(values.end(), reduction.values.begin(), reduction.values.end());
  SharedTerms found;
  std::array room{most_bytes, most_bytes};
  descend(kernel, values, [&](TermId id) {
    const bool moves = varies.back()[index_of(id)];
    const bool differs =
        std::any_of(varies.begin(), varies.end() - 1, [&](const auto& axis) { return axis[index_of(id)]; });
    int& left = room[moves ? 1 : 0];
    if (moves == differs || size_of(kernel[id].type) > left) return true;
    left -= size_of(kernel[id].type);
    (moves ? found.shared : found.own).push_back(id);
    return false;
  });
  return found;
}

}  // namespace skel::schedule
