#include "compiler/schedule/interior.hpp"

#include <map>
#include <set>

#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {

using fusion::Bound;

std::vector<Bound> outermost(const std::set<Bound>& bounds) {
  std::map<Bound, std::set<Bound>> families;
  for (const Bound& bound : bounds) families[{{bound.position.sum(), 0}, bound.limit}].insert(bound);
  std::set<Bound> kept;
  for (const auto& [key, family] : families) kept.insert({*family.begin(), *family.rbegin()});
  return {kept.begin(), kept.end()};
}

Interior find_interior(const fusion::Kernel& kernel, int axis) {
  const auto is_testable = [&](Expr position) {
    if (position.is_indirect()) return false;
    for (int later = axis + 1; later < std::ssize(kernel.axes); ++later)
      if (stride(position, later) != Expr(0)) return false;
    return stride(position, axis).has_value();
  };
  std::set<Bound> bounds;
  symbolic::Substitution drop_borders([&](const symbolic::Atom& atom, Expr a, Expr b) -> std::optional<Expr> {
    // A border across the axis is the same for all lanes, and costs next to nothing.
    if (!atom.is_border() || !is_testable(a) || stride(a, axis) == Expr(0)) return std::nullopt;
    bounds.insert({a, b});
    return a;
  });

  Interior interior{kernel};
  for (const fusion::TermId id : body_terms(kernel, fusion::Reach::Usually)) {
    fusion::Term& term = interior.kernel.terms[index_of(id)];
    term.index = drop_borders(term.index);
    for (Bound& bound : term.bounds) bound.position = drop_borders(bound.position);
    std::erase_if(term.bounds, [&](const Bound& bound) {
      const bool is_assumed = term.is_usual && is_testable(bound.position);
      if (is_assumed) bounds.insert(bound);
      return is_assumed;
    });
  }
  interior.bounds = outermost(bounds);
  return interior;
}

}  // namespace skel::schedule
