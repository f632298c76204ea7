#include "compiler/symbolic/formulas.hpp"

#include "runtime/vocabulary.hpp"

namespace skel::symbolic {

using runtime::FormulaOp;
using runtime::ValueId;

FormulaOp formula_op(AtomKind kind) {
  switch (kind) {
    case AtomKind::Min: return FormulaOp::Min;
    case AtomKind::Max: return FormulaOp::Max;
    case AtomKind::Equal: return FormulaOp::Equal;
    case AtomKind::Less: return FormulaOp::Less;
    case AtomKind::CeilLog2: return FormulaOp::CeilLog2;
    case AtomKind::Reciprocal: return FormulaOp::Reciprocal;
    default: return FormulaOp::Div;
  }
}

std::vector<Expr> read_formulas(const runtime::Formulas& formulas, std::span<const Expr> parameters) {
  std::vector<Expr> values(parameters.begin(), parameters.end());
  values.insert(values.end(), formulas.constants.begin(), formulas.constants.end());
  for (const runtime::Formula& formula : formulas.code) {
    const Expr a = values[index_of(formula.a)];
    const Expr b = values[index_of(formula.b)];
    auto kind = AtomKind::Div;
    while (kind < AtomKind::Reciprocal && formula_op(kind) != formula.op)
      kind = static_cast<AtomKind>(index_of(kind) + 1);
    values.push_back(formula.op == FormulaOp::Add   ? a + b
                     : formula.op == FormulaOp::Mul ? a * b
                                                    : apply(kind, a, b));
  }
  return values;
}

FormulaWriter::FormulaWriter(std::uint32_t parameter_count, std::span<const Expr> expressions) {
  formulas_.parameter_count = parameter_count;
  // Constants are numbered before formulas, so a first pass finds them all.
  for (const Expr expr : expressions) write(expr);
  std::erase_if(values_, [](const auto& entry) { return !entry.first.is_constant(); });
  written_.clear();
  formulas_.code.clear();
  for (const Expr expr : expressions) write(expr);
}

ValueId FormulaWriter::write(FormulaOp op, ValueId a, ValueId b) {
  const auto [entry, is_new] =
      written_.try_emplace({op, a, b}, static_cast<ValueId>(formulas_.value_count()));
  if (is_new) formulas_.code.push_back({op, a, b});
  return entry->second;
}

ValueId FormulaWriter::write(const Atom& atom) {
  if (atom.kind == AtomKind::Parameter) return static_cast<ValueId>(atom.a.constant_term());
  const ValueId a = write(atom.a);
  return write(formula_op(atom.kind), a, write(atom.b));
}

ValueId FormulaWriter::write(Expr expr) {
  if (const auto found = values_.find(expr); found != values_.end()) return found->second;
  if (expr.is_constant()) {
    formulas_.constants.push_back(expr.constant_term());
    return values_[expr] = static_cast<ValueId>(formulas_.parameter_count + formulas_.constants.size() - 1);
  }
  std::optional<ValueId> total;
  const auto extend = [&](std::optional<ValueId>& chain, FormulaOp op, ValueId next) {
    chain = chain ? write(op, *chain, next) : next;
  };
  for (const Term& term : expr.sum()->terms) {
    std::optional<ValueId> value;
    for (const Atom* factor : term.factors) extend(value, FormulaOp::Mul, write(*factor));
    if (term.coefficient != 1) extend(value, FormulaOp::Mul, write(term.coefficient));
    extend(total, FormulaOp::Add, *value);
  }
  if (expr.constant_term() != 0) extend(total, FormulaOp::Add, write(expr.constant_term()));
  return values_[expr] = *total;
}

}  // namespace skel::symbolic
