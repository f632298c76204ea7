#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/symbolic/expr.hpp"

namespace skel::symbolic {

/// Replaces atoms throughout expressions, from the leaves up, visiting each shared part once.
class Substitution {
 public:
  /// Is given an atom and its operands as already rewritten. With no answer, the atom is rebuilt from those.
  using Rule = std::function<std::optional<Expr>(const Atom& atom, Expr a, Expr b)>;

  explicit Substitution(Rule rule) : rule_(std::move(rule)) {}
  /// Replaces variable k by `values[k]`.
  static Substitution of_variables(std::vector<Expr> values);

  Expr operator()(Expr expr);

 private:
  Expr rewrite(const Atom& atom, Algebra& algebra);

  Rule rule_;
  std::unordered_map<const Sum*, Expr> sums_;
};

/// A product of atoms that vary, times a uniform coefficient.
struct VaryingTerm {
  std::vector<const Atom*> factors;
  Expr coefficient;
};

/// An expression as a uniform part plus terms that vary.
struct Separated {
  Expr uniform;
  std::vector<VaryingTerm> terms;
};

Separated separate(Expr expr);

/// The distinct atoms of `expr` at any depth, operands first.
std::vector<const Atom*> atoms_of(Expr expr);

/// How much `expr` grows with variable `number`, if that is uniform.
std::optional<Expr> stride(Expr expr, std::int64_t number);

}  // namespace skel::symbolic
