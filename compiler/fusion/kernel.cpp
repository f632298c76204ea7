#include "compiler/fusion/kernel.hpp"

#include <algorithm>
#include <set>

#include "compiler/fusion/chain.hpp"
#include "compiler/graph/callee.hpp"
#include "compiler/symbolic/analysis.hpp"

namespace skel::fusion {
namespace {

/// Enough that no schedule makes several copies of a loop to hide latency.
constexpr int cost_of_loop = 1024;

bool is_reached(const Term& term, std::size_t operand, Reach reach) {
  if (reach == Reach::Ever) return true;
  switch (term.kind) {
    case TermKind::Choose:
    case TermKind::Replace:
      return operand == 1 ? term.kind == TermKind::Replace : reach == Reach::Usually && term.is_usual;
    case TermKind::Loop: return operand < term.operands.size() / 3;
    default: return term.kind != TermKind::Fold;
  }
}

}  // namespace

std::vector<Expr> Kernel::extents() const {
  std::vector<Expr> all(axes.size());
  std::ranges::transform(axes, all.begin(), &Axis::extent);
  return all;
}

std::vector<Expr> Kernel::extents(bool reduced) const {
  std::vector<Expr> chosen;
  for (const Axis& axis : axes)
    if (axis.is_reduced == reduced) chosen.push_back(axis.extent);
  return chosen;
}

int cost_of(const Term& term) {
  switch (term.kind) {
    case TermKind::Scalar: return 0;
    case TermKind::Apply: return cost_of(term.op, term.type);
    case TermKind::Loop:
    case TermKind::Fold: return term.component == 0 ? cost_of_loop : 0;
    case TermKind::Call:
      return term.component == 0 ? std::max(term.callee->cost, may_loop(term) ? cost_of_loop : 1) : 0;
    default: return 1;
  }
}

bool may_loop(const Term& term) {
  return term.kind == TermKind::Loop || (term.kind == TermKind::Call && term.callee->has_loops);
}

bool is_total(const Term& term) {
  if (term.kind == TermKind::Call) return term.callee->is_total;
  return term.kind != TermKind::Loop;
}

int Kernel::work() const {
  int total = static_cast<int>(stores.size() + scatters.size() + reductions.size());
  // The first value of a loop or a call bears its cost, and may be one that nothing reads.
  std::set<std::size_t> charged;
  for (const TermId id : body_terms(*this, Reach::Ever)) {
    const Term& term = (*this)[id];
    charged.insert(index_of(id) - (term.kind != TermKind::Result ? term.component : 0));
  }
  for (const std::size_t term : charged) total += cost_of(terms[term]);
  return total;
}

std::vector<const Kernel*> Kernel::parts() const {
  if (!chain) return {this};
  std::vector<const Kernel*> kernels;
  for (const Stage& stage : chain->stages) kernels.push_back(&stage.kernel);
  return kernels;
}

std::vector<NodeId> Kernel::read_arrays() const {
  std::set<NodeId> arrays;
  for (const Kernel* part : parts())
    for (const Term& term : part->terms)
      if (term.kind == TermKind::Load || term.kind == TermKind::Whole) arrays.insert(term.array);
  return {arrays.begin(), arrays.end()};
}

std::vector<NodeId> Kernel::written_arrays() const {
  std::vector<NodeId> arrays;
  if (chain)
    for (const Stage& stage : chain->stages)
      std::ranges::transform(stage.written, std::back_inserter(arrays), &Store::array);
  // A stack's stores follow one another.
  for (const Store& store : stores)
    if (arrays.empty() || arrays.back() != store.array) arrays.push_back(store.array);
  std::ranges::transform(scatters, std::back_inserter(arrays), &Scatter::array);
  std::ranges::transform(results, std::back_inserter(arrays), &Store::array);
  return arrays;
}

void transform_expressions(Kernel& kernel, const std::function<Expr(Expr)>& change) {
  for (Term& term : kernel.terms) {
    term.index = change(term.index);
    for (Bound& bound : term.bounds) bound.position = change(bound.position);
  }
  for (Store& store : kernel.stores) store.index = change(store.index);
  for (Scatter& scatter : kernel.scatters) scatter.column = change(scatter.column);
  for (Reduction& reduction : kernel.reductions) reduction.position = change(reduction.position);
  for (Store& store : kernel.results) store.index = change(store.index);
}

std::vector<TermId> data_of(const Term& term) {
  std::vector<TermId> data;
  const auto search = [&](Expr expr) {
    if (!expr.is_indirect()) return;
    for (const symbolic::Atom* atom : atoms_of(expr))
      if (atom->kind == symbolic::AtomKind::Datum)
        data.push_back(static_cast<TermId>(atom->b.constant_term()));
  };
  search(term.index);
  for (const Bound& bound : term.bounds) search(bound.position);
  return data;
}

std::vector<TermId> terms_beneath(const Kernel& kernel, std::span<const TermId> roots, Reach reach) {
  std::vector<bool> is_needed(kernel.terms.size());
  for (const TermId root : roots) is_needed[index_of(root)] = true;
  std::vector<TermId> needed;
  for (std::size_t i = kernel.terms.size(); i-- > 0;) {
    if (!is_needed[i]) continue;
    needed.push_back(static_cast<TermId>(i));
    const Term& term = kernel.terms[i];
    for (const TermId datum : data_of(term)) is_needed[index_of(datum)] = true;
    for (std::size_t k = 0; k < term.operands.size(); ++k)
      if (is_reached(term, k, reach)) is_needed[index_of(term.operands[k])] = true;
  }
  return {needed.rbegin(), needed.rend()};
}

std::vector<bool> terms_affected_by(const Kernel& kernel, std::span<const TermId> variables) {
  std::vector<bool> is_affected(kernel.terms.size());
  for (const TermId variable : variables) is_affected[index_of(variable)] = true;
  const auto is_marked = [&](TermId id) -> bool { return is_affected[index_of(id)]; };
  for (std::size_t i = index_of(std::ranges::min(variables)); i < kernel.terms.size(); ++i) {
    const Term& term = kernel.terms[i];
    if (std::ranges::any_of(term.operands, is_marked) || std::ranges::any_of(data_of(term), is_marked))
      is_affected[i] = true;
  }
  return is_affected;
}

std::vector<TermId> sink_terms(const Kernel& kernel) {
  std::vector<TermId> terms;
  std::ranges::transform(kernel.stores, std::back_inserter(terms), &Store::value);
  for (const Scatter& scatter : kernel.scatters) terms.insert(terms.end(), {scatter.row, scatter.value});
  return terms;
}

std::vector<TermId> body_terms(const Kernel& kernel, Reach reach) {
  std::vector<TermId> roots = sink_terms(kernel);
  for (const Reduction& reduction : kernel.reductions) {
    std::ranges::copy(reduction.values, std::back_inserter(roots));
    if (reach == Reach::Ever) std::ranges::copy(reduction.combiner.combined, std::back_inserter(roots));
  }
  return terms_beneath(kernel, roots, reach);
}

}  // namespace skel::fusion
