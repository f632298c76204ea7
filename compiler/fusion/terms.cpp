#include "compiler/fusion/terms.hpp"

#include "compiler/symbolic/analysis.hpp"

#include "skel/shape.hpp"

namespace skel::fusion {
namespace {

program::AxisSet axes_in(Expr expr) {
  program::AxisSet axes = 0;
  if (!expr.varies()) return axes;
  for (const symbolic::Atom* atom : atoms_of(expr))
    if (atom->kind == symbolic::AtomKind::Variable) axes |= 1 << atom->a.constant_term();
  return axes;
}

}  // namespace

TermId TermTable::append_term(Term term, std::span<const Expr> index) {
  program::AxisSet axes = axes_in(term.index);
  for (const Expr position : index) axes |= axes_in(position);
  for (const Bound& bound : term.bounds) axes |= axes_in(bound.position);
  for (const TermId operand : term.operands) axes |= axes_[index_of(operand)];
  axes_.push_back(axes);
  return append<TermId>(terms_, std::move(term));
}

TermId TermTable::add(Term term) {
  const auto [entry, is_new] = ids_.try_emplace(term);
  if (is_new) entry->second = append_term(std::move(term), {});
  return entry->second;
}

TermId TermTable::add_tuple(Term term, std::span<const ScalarType> types, std::span<const Expr> index) {
  const auto first = static_cast<TermId>(terms_.size());
  for (const ScalarType type : types) {
    term.type = type;
    append_term(term, index);
    ++term.component;
  }
  return first;
}

TermId TermTable::variable(ScalarType type, std::span<const Expr> index) {
  return append_term({.kind = TermKind::Variable, .type = type}, index);
}

Expr TermTable::datum(TermId id) const {
  Expr variables = 0;
  for (int axis = 0; axis < max_rank; ++axis)
    if (graph::contains(axes_[index_of(id)], axis)) variables += algebra_.variable(axis);
  return algebra_.datum(variables, static_cast<std::int64_t>(index_of(id)));
}

}  // namespace skel::fusion
