#include "compiler/symbolic/expr.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/symbolic/analysis.hpp"
#include "compiler/symbolic/formulas.hpp"

namespace skel::symbolic {
namespace {

std::int64_t add(std::int64_t a, std::int64_t b) { return runtime::apply(runtime::FormulaOp::Add, a, b); }
std::int64_t multiply(std::int64_t a, std::int64_t b) {
  return runtime::apply(runtime::FormulaOp::Mul, a, b);
}

Algebra& algebra_of(Expr a, Expr b) { return *(a.sum() ? a : b).sum()->algebra; }

/// The constant term is the last, and has no factors.
std::vector<Term> terms_of(Expr expr) {
  std::vector<Term> terms = expr.sum() ? expr.sum()->terms : std::vector<Term>();
  terms.push_back({{}, expr.constant_term()});
  return terms;
}

bool comes_before(const Term& a, const Term& b) {
  return std::ranges::lexicographical_compare(a.factors, b.factors, {}, &Atom::id, &Atom::id);
}

/// A uniform position takes its border on the host, so the border is spelled in a plan's operations.
Expr uniform_border(AtomKind kind, Expr position, Expr extent) {
  const auto wrap = [&](Expr period) { return (position % period + period) % period; };
  if (kind == AtomKind::Clamp) return max(min(position, extent - 1), 0);
  if (kind == AtomKind::Wrap) return wrap(extent);
  const Expr period = max(2 * extent - 2, 1);
  return min(wrap(period), period - wrap(period));
}

std::optional<Expr> simplify(AtomKind kind, Expr a, Expr b) {
  if (kind >= AtomKind::Clamp) {
    if (b == 1) return 0;
    return a.varies() ? std::nullopt : std::optional(uniform_border(kind, a, b));
  }
  if (a.is_constant() && b.is_constant()) return runtime::apply(formula_op(kind), a.hint(), b.hint());
  if (kind == AtomKind::Div && (a == 0 || b == 1)) return a;
  if (a.sum() != b.sum()) return std::nullopt;
  const bool is_less = a.constant_term() < b.constant_term();
  switch (kind) {
    case AtomKind::Min: return is_less ? a : b;
    case AtomKind::Max: return is_less ? b : a;
    case AtomKind::Equal: return a == b ? 1 : 0;
    case AtomKind::Less: return is_less ? 1 : 0;
    default: return std::nullopt;
  }
}

bool is_nested(const Atom& atom) {
  const auto has_operation = [](Expr operand) {
    return !std::ranges::all_of(atoms_of(operand), &Atom::is_leaf);
  };
  return has_operation(atom.a) || has_operation(atom.b);
}

/// Spells an expression. Nested operations get names, since spelling each use out can take exponential space.
class Printer {
 public:
  std::string run(Expr expr) {
    std::string definitions;
    for (const Atom* atom : atoms_of(expr)) {
      std::string& text = texts_[atom] = spell(*atom);
      if (!is_nested(*atom) || atom->kind == AtomKind::Datum) continue;
      const std::string name = fmt::format("e{}", names_++);
      definitions +=
          fmt::format("{} {} = {}", definitions.empty() ? " where" : ",", name, std::exchange(text, name));
    }
    return spell(expr) + definitions;
  }

 private:
  std::string spell(const Atom& atom) const {
    if (atom.is_leaf()) return fmt::format("{}{}", atom.varies ? 'i' : 'p', atom.a.constant_term());
    if (atom.kind == AtomKind::Datum) return fmt::format("t{}", atom.b.constant_term());
    static constexpr std::array names{"div",       "min",        "max",   "equal", "less",
                                      "ceil_log2", "reciprocal", "clamp", "wrap",  "mirror"};
    const auto row = static_cast<std::size_t>(atom.kind) - static_cast<std::size_t>(AtomKind::Div);
    return fmt::format("{}({}, {})", names[row], spell(atom.a), spell(atom.b));
  }

  std::string spell(Expr expr) const {
    std::string text;
    for (const Term& term : terms_of(expr)) {
      if (term.coefficient == 0) continue;
      const bool is_negative = term.coefficient < 0;
      text += text.empty() ? (is_negative ? "-" : "") : (is_negative ? " - " : " + ");
      const std::uint64_t magnitude = is_negative ? multiply(term.coefficient, -1) : term.coefficient;
      std::string factors = magnitude != 1 || term.factors.empty() ? fmt::format("{}", magnitude) : "";
      for (const Atom* factor : term.factors) factors += (factors.empty() ? "" : "*") + texts_.at(factor);
      text += factors;
    }
    return text.empty() ? "0" : text;
  }

  std::map<const Atom*, std::string> texts_;
  int names_ = 0;
};

}  // namespace

bool Expr::varies() const { return sum_ && sum_->varies; }

bool Expr::is_indirect() const { return sum_ && sum_->is_indirect; }

std::int64_t Expr::hint() const { return sum_ ? add(sum_->hint, constant_) : constant_; }

std::strong_ordering Expr::operator<=>(const Expr& other) const {
  const auto key = [](const Expr& expr) { return std::pair(expr.sum_ ? expr.sum_->id : 0, expr.constant_); };
  return key(*this) <=> key(other);
}

Expr Algebra::parameter(std::int64_t number, std::int64_t hint) {
  return atom(AtomKind::Parameter, number, 0, hint);
}

Expr Algebra::variable(std::int64_t number) { return atom(AtomKind::Variable, number, 0, 0); }

Expr Algebra::atom(AtomKind kind, Expr a, Expr b, std::int64_t hint) {
  std::unique_ptr<Atom>& entry = atoms_[{kind, a, b}];
  if (!entry) {
    const bool is_indirect = kind == AtomKind::Datum || a.is_indirect() || b.is_indirect();
    const bool varies = kind == AtomKind::Variable || is_indirect || a.varies() || b.varies();
    entry = std::make_unique<Atom>(
        Atom{kind, a, b, static_cast<std::uint32_t>(atoms_.size()), varies, is_indirect, hint});
  }
  return sum({{{entry.get()}, 1}});
}

Expr Algebra::sum(std::vector<Term> terms) {
  for (Term& term : terms) std::ranges::sort(term.factors, {}, &Atom::id);
  std::ranges::sort(terms, comes_before);
  std::int64_t constant = 0;
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.factors.empty())
      constant = add(constant, term.coefficient);
    else if (merged.empty() || merged.back().factors != term.factors)
      merged.push_back(std::move(term));
    else
      merged.back().coefficient = add(merged.back().coefficient, term.coefficient);
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return constant;

  std::vector<std::int64_t> key;
  Sum sum{.algebra = this};
  for (const Term& term : merged) {
    std::int64_t hint = term.coefficient;
    key.insert(key.end(), {term.coefficient, std::ssize(term.factors)});
    for (const Atom* factor : term.factors) {
      key.push_back(factor->id);
      hint = multiply(hint, factor->hint);
      sum.varies |= factor->varies;
      sum.is_indirect |= factor->is_indirect;
    }
    sum.hint = add(sum.hint, hint);
  }
  std::unique_ptr<Sum>& entry = sums_[std::move(key)];
  if (!entry) {
    sum.id = static_cast<std::uint32_t>(sums_.size());
    sum.terms = std::move(merged);
    entry = std::make_unique<Sum>(std::move(sum));
  }
  return {entry.get(), constant};
}

Expr operator+(Expr a, Expr b) {
  if (a.is_constant() || b.is_constant())
    return {a.sum() ? a.sum() : b.sum(), add(a.constant_term(), b.constant_term())};
  std::vector<Term> terms = terms_of(a);
  std::ranges::move(terms_of(b), std::back_inserter(terms));
  return algebra_of(a, b).sum(std::move(terms));
}

Expr operator*(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) return multiply(a.hint(), b.hint());
  if (a == 1 || b == 0) return b;
  if (b == 1 || a == 0) return a;
  std::vector<Term> terms;
  const std::vector<Term> right_terms = terms_of(b);
  for (const Term& left : terms_of(a)) {
    for (const Term& right : right_terms) {
      Term& term = terms.emplace_back(left.factors, multiply(left.coefficient, right.coefficient));
      term.factors.insert(term.factors.end(), right.factors.begin(), right.factors.end());
    }
  }
  return algebra_of(a, b).sum(std::move(terms));
}

Expr apply(AtomKind kind, Expr a, Expr b) {
  if (const std::optional<Expr> simpler = simplify(kind, a, b)) return *simpler;
  const std::int64_t hint = a.varies() ? 0 : runtime::apply(formula_op(kind), a.hint(), b.hint());
  return algebra_of(a, b).atom(kind, a, b, hint);
}

Expr product(std::span<const Expr> factors) {
  Expr result = 1;
  for (const Expr factor : factors) result *= factor;
  return result;
}

Expr flatten(std::span<const Expr> index, std::span<const Expr> shape) {
  Expr position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

std::vector<Expr> unflatten(Expr position, std::span<const Expr> shape) {
  std::vector<Expr> index(shape.size());
  const auto outermost = std::ranges::find_if(shape, [](Expr extent) { return extent != 1; }) - shape.begin();
  for (auto axis = std::ssize(shape) - 1; axis >= outermost; --axis) {
    index[axis] = axis == outermost ? position : position % shape[axis];
    position = position / shape[axis];
  }
  return index;
}

std::string to_string(Expr expr) { return Printer().run(expr); }

}  // namespace skel::symbolic
