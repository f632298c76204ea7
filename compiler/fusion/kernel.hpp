#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler/program/program.hpp"

// The one form of a fused kernel: axes, a scalar body and sinks. It says what is computed at each point, and
// leaves to a schedule who computes it and when. In its expressions, variable k is the position on axis k.
namespace skel::fusion {

struct Axis {
  Expr extent;
  bool is_reduced = false;
};

/// The test 0 <= position < limit.
struct Bound {
  Expr position;
  Expr limit;

  auto operator<=>(const Bound&) const = default;
};

enum class TermId : std::uint32_t {};

enum class TermKind : std::uint8_t {
  Load,     ///< Element `index` of `array`.
  Scalar,   ///< The bits of `index`.
  Index,    ///< `index`, converted to the term's type.
  Apply,    ///< `op` of `operands`.
  Choose,   ///< `operands[0]` within `bounds`, else `operands[1]`. Each is valid only where it is chosen.
  Replace,  ///< As `Choose`, but `operands[1]` is valid everywhere.
  Result,   ///< What reduction number `index` gave.
};

struct Term {
  TermKind kind;
  ScalarType type;
  Expr index = 0;
  NodeId array{};
  Op op = Op::Array;
  Math math = Math::precise;
  std::vector<TermId> operands;
  std::vector<Bound> bounds;
  /// Whether `bounds` hold at most points, as they do inside padding.
  bool is_usual = false;

  auto operator<=>(const Term&) const = default;
};

struct Store {
  NodeId array;
  Expr index;
  TermId value;
};

struct Reduction {
  program::Reducer reducer;
  TermId value;
  /// What `ArgMin` and `ArgMax` report for this point.
  Expr position = 0;
};

struct Kernel {
  /// What it does, as an identifier.
  std::string name;
  /// Outermost first, with the reduced axes last. None has extent 1.
  std::vector<Axis> axes;
  /// Operands come before their readers.
  std::vector<Term> terms;
  /// Made at every point.
  std::vector<Store> stores;
  std::vector<Reduction> reductions;
  /// Made once for each point of the axes that are not reduced.
  std::vector<Store> results;
  /// Whether the reduced axes are the innermost in the memory that the kernel reads.
  bool reduces_along_memory = false;

  const Term& operator[](TermId id) const { return terms[index_of(id)]; }

  std::vector<Expr> extents() const;
  /// The extents of the axes that are reduced, or of those that are not.
  std::vector<Expr> extents(bool reduced) const;
  /// Roughly the machine instructions at each point.
  int work() const;
};

/// Applies `change` to every expression of the kernel but its extents.
void transform_expressions(Kernel& kernel, const std::function<Expr(Expr)>& change);

/// Which choices a search through terms enters.
enum class Reach : std::uint8_t { Always, Usually, Ever };

/// The terms that the stores and reductions need at a point, in order.
std::vector<TermId> body_terms(const Kernel& kernel, Reach reach);

std::string to_string(const Kernel& kernel);

}  // namespace skel::fusion
