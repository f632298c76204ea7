#pragma once

#include <span>
#include <vector>

#include "compiler/symbolic/expr.hpp"
#include "runtime/plan/formula.hpp"

namespace skel::symbolic {

/// The plan operation of an atom that is neither a leaf nor a border.
runtime::FormulaOp formula_op(AtomKind kind);

/// The inverse of `FormulaWriter`: all the values of the formulas, with these for their parameters.
std::vector<Expr> read_formulas(const runtime::Formulas& formulas, std::span<const Expr> parameters);

/// Turns uniform expressions into a plan's straight-line formulas, sharing their common parts.
class FormulaWriter {
 public:
  /// `expressions` are all that `value_of` will be asked for.
  FormulaWriter(std::uint32_t parameter_count, std::span<const Expr> expressions);

  runtime::ValueId value_of(Expr expr) const { return values_.at(expr); }
  const runtime::Formulas& formulas() const { return formulas_; }

 private:
  runtime::ValueId write(Expr expr);
  runtime::ValueId write(const Atom& atom);
  runtime::ValueId write(runtime::FormulaOp op, runtime::ValueId a, runtime::ValueId b);

  runtime::Formulas formulas_;
  std::map<Expr, runtime::ValueId> values_;
  std::map<std::tuple<runtime::FormulaOp, runtime::ValueId, runtime::ValueId>, runtime::ValueId> written_;
};

}  // namespace skel::symbolic
