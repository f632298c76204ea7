#pragma once

#include <map>
#include <span>
#include <vector>

#include "compiler/fusion/kernel.hpp"

namespace skel::fusion {

/// Appends to a kernel's terms, sharing equal ones. It knows along which axes each may vary, which a datum
/// must say so that strides can be read from an index alone.
class TermTable {
 public:
  TermTable(std::vector<Term>& terms, symbolic::Algebra& algebra) : terms_(terms), algebra_(algebra) {}

  TermId add(Term term);
  /// A new term for each of `types`. Returns the first. They vary at least as `index` does.
  TermId add_tuple(Term term, std::span<const ScalarType> types, std::span<const Expr> index);
  /// A new variable, which varies as `index` does.
  TermId variable(ScalarType type, std::span<const Expr> index);

  /// The value of a `Position` term or of a counter, for use in an index.
  Expr datum(TermId id) const;

 private:
  TermId append_term(Term term, std::span<const Expr> index);

  std::vector<Term>& terms_;
  symbolic::Algebra& algebra_;
  std::map<Term, TermId> ids_;
  std::vector<program::AxisSet> axes_;
};

}  // namespace skel::fusion
