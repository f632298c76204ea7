#include "compiler/symbolic/analysis.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_set>
#include <utility>

namespace skel::symbolic {
namespace {

void collect_atoms(Expr expr, std::unordered_set<const Atom*>& seen, std::vector<const Atom*>& atoms) {
  if (expr.is_constant()) return;
  for (const Term& term : expr.sum()->terms) {
    for (const Atom* atom : term.factors) {
      if (!seen.insert(atom).second) continue;
      collect_atoms(atom->a, seen, atoms);
      collect_atoms(atom->b, seen, atoms);
      atoms.push_back(atom);
    }
  }
}

}  // namespace

Substitution Substitution::of_variables(std::vector<Expr> values) {
  return Substitution([values = std::move(values)](const Atom& atom, Expr a, Expr) -> std::optional<Expr> {
    if (atom.kind != AtomKind::Variable) return std::nullopt;
    return values[a.constant_term()];
  });
}

Expr Substitution::rewrite(const Atom& atom, Algebra& algebra) {
  const Expr a = (*this)(atom.a);
  const Expr b = (*this)(atom.b);
  if (const std::optional<Expr> replacement = rule_(atom, a, b)) return *replacement;
  if (atom.kind == AtomKind::Datum) return algebra.datum(a, b);
  return atom.is_leaf() ? algebra.sum({{{&atom}, 1}}) : apply(atom.kind, a, b);
}

Expr Substitution::operator()(Expr expr) {
  if (expr.is_constant()) return expr;
  auto found = sums_.find(expr.sum());
  if (found == sums_.end()) {
    Algebra& algebra = *expr.sum()->algebra;
    // Adding them one by one would sort and keep every partial sum.
    std::vector<Term> terms;
    for (const Term& term : expr.sum()->terms) {
      Expr rewritten = term.coefficient;
      for (const Atom* factor : term.factors) rewritten *= rewrite(*factor, algebra);
      if (!rewritten.is_constant()) std::ranges::copy(rewritten.sum()->terms, std::back_inserter(terms));
      terms.push_back({{}, rewritten.constant_term()});
    }
    found = sums_.emplace(expr.sum(), algebra.sum(std::move(terms))).first;
  }
  return found->second + expr.constant_term();
}

Separated separate(Expr expr) {
  if (!expr.varies()) return {.uniform = expr};
  using Factors = std::vector<const Atom*>;
  // The uniform parts of the terms, for each set of varying factors in order of appearance.
  std::vector<std::pair<Factors, std::vector<Term>>> groups(1);
  std::map<Factors, std::size_t> numbers{{{}, 0}};
  for (const Term& term : expr.sum()->terms) {
    Factors varying;
    Term uniform{.coefficient = term.coefficient};
    for (const Atom* factor : term.factors) (factor->varies ? varying : uniform.factors).push_back(factor);
    const auto [number, is_new] = numbers.try_emplace(varying, groups.size());
    if (is_new) groups.emplace_back(std::move(varying), std::vector<Term>());
    groups[number->second].second.push_back(std::move(uniform));
  }
  Algebra& algebra = *expr.sum()->algebra;
  Separated parts{.uniform = algebra.sum(std::move(groups.front().second)) + expr.constant_term()};
  for (auto& [factors, terms] : std::span(groups).subspan(1))
    parts.terms.push_back({std::move(factors), algebra.sum(std::move(terms))});
  return parts;
}

std::vector<const Atom*> atoms_of(Expr expr) {
  std::unordered_set<const Atom*> seen;
  std::vector<const Atom*> atoms;
  collect_atoms(expr, seen, atoms);
  return atoms;
}

std::optional<Expr> stride(Expr expr, std::int64_t number) {
  const auto is_variable = [&](const Atom* atom) {
    return atom->kind == AtomKind::Variable && atom->a == number;
  };
  const auto involves_variable = [&](const Atom* atom) {
    return is_variable(atom) || std::ranges::any_of(atoms_of(atom->a), is_variable);
  };
  Expr result = 0;
  for (const VaryingTerm& term : separate(expr).terms) {
    if (term.factors.size() == 1 && is_variable(term.factors.front()))
      result = term.coefficient;
    else if (std::ranges::any_of(term.factors, involves_variable))
      return std::nullopt;
  }
  return result;
}

}  // namespace skel::symbolic
