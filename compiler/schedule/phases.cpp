#include "compiler/schedule/phases.hpp"

#include <algorithm>

namespace skel::schedule {
namespace {

/// Cheaper operations are done again rather than stored and loaded.
constexpr int cost_worth_carrying = 8;
constexpr std::size_t carried_limit = 2;

int reducing_passes(const Kernel& kernel) {
  return std::ranges::max(kernel.reductions, {}, &fusion::Reduction::phase).phase + 1;
}

std::vector<TermId> terms_of_pass(const Kernel& kernel, int phase) {
  std::vector<TermId> roots;
  for (const fusion::Reduction& reduction : kernel.reductions)
    if (reduction.phase == phase) std::ranges::copy(reduction.values, std::back_inserter(roots));
  if (roots.empty()) std::ranges::transform(kernel.stores, std::back_inserter(roots), &fusion::Store::value);
  return terms_beneath(kernel, roots, fusion::Reach::Always);
}

bool is_dear(const fusion::Term& term) {
  return term.kind == fusion::TermKind::Loop || term.kind == fusion::TermKind::Fold ||
         cost_of(term) >= cost_worth_carrying;
}

bool varies_along_row(const Kernel& kernel, TermId id) {
  const int last = static_cast<int>(kernel.axes.size()) - 1;
  return std::ranges::any_of(terms_beneath(kernel, {&id, 1}, fusion::Reach::Ever),
                             [&](TermId part) { return stride(kernel[part].index, last) != Expr(0); });
}

}  // namespace

std::vector<Monoid> phase_monoids(Emitter& emitter, const Kernel& kernel) {
  std::vector<Monoid> monoids;
  monoids.reserve(reducing_passes(kernel));
  for (int phase = 0; phase < reducing_passes(kernel); ++phase) monoids.emplace_back(emitter, kernel, phase);
  return monoids;
}

Point& Phases::inform(Point& point) const {
  for (std::size_t phase = 0; phase < results_.size(); ++phase)
    monoids_[phase].provide_results(point, results_[phase]);
  return point;
}

std::vector<Carried> find_carried_terms(const Kernel& kernel) {
  std::vector<std::vector<int>> passes(kernel.terms.size());
  for (int phase = 0; phase <= reducing_passes(kernel); ++phase)
    for (const TermId id : terms_of_pass(kernel, phase)) passes[index_of(id)].push_back(phase);
  // The last terms first: carrying one spares all that is beneath it.
  std::vector<Carried> carried;
  for (std::size_t i = passes.size(); i-- > 0 && carried.size() < carried_limit;) {
    const auto id = static_cast<TermId>(i);
    if (passes[i].size() < 2 || !is_dear(kernel[id]) || !varies_along_row(kernel, id)) continue;
    carried.push_back({id, passes[i].front()});
    for (const TermId spared : terms_beneath(kernel, {&id, 1}, fusion::Reach::Always))
      passes[index_of(spared)].clear();
  }
  return carried;
}

}  // namespace skel::schedule
