#include "compiler/symbolic/analysis.hpp"

#include <algorithm>
#include <unordered_set>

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
    Expr result = 0;
    for (const Term& term : expr.sum()->terms) {
      Expr rewritten = term.coefficient;
      for (const Atom* factor : term.factors) rewritten *= rewrite(*factor, *expr.sum()->algebra);
      result += rewritten;
    }
    found = sums_.emplace(expr.sum(), result).first;
  }
  return found->second + expr.constant_term();
}

Separated separate(Expr expr) {
  if (!expr.varies()) return {.uniform = expr};
  Separated parts{.uniform = expr.constant_term()};
  for (const Term& term : expr.sum()->terms) {
    std::vector<const Atom*> varying;
    Term uniform{.coefficient = term.coefficient};
    for (const Atom* factor : term.factors) (factor->varies ? varying : uniform.factors).push_back(factor);
    const Expr coefficient = expr.sum()->algebra->sum({uniform});
    const auto like = std::ranges::find(parts.terms, varying, &VaryingTerm::factors);
    if (varying.empty())
      parts.uniform += coefficient;
    else if (like != parts.terms.end())
      like->coefficient += coefficient;
    else
      parts.terms.push_back({varying, coefficient});
  }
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
