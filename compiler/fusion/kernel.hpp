#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compiler/program/program.hpp"

// The one form of a fused kernel: axes, a scalar body and sinks. It says what is computed at each point, and
// leaves to a schedule who computes it and when. In its expressions, variable k is the position on axis k,
// and a datum is the value of a `Position` term or of a fold's counter.
namespace skel::fusion {

/// What the points of a kernel have to do with each other.
enum class Form : std::uint8_t {
  Map,
  /// A map with scatters.
  Scatter,
  /// Nothing but `results` uses the reductions.
  Reduce,
  /// Several passes over the reduced axes: stores, and reductions of later phases, use earlier results.
  Rows,
  /// The last axis is the only reduced one, and a `Result` is what the reduction has reached at that point.
  /// Stores and scatters may use those. The scatters are `Place`.
  Scan,
  /// The last axis is the only reduced one. The one reduction gives the keys, and says by `Min` or `ArgMin`
  /// whether the one store is of the sorted keys or of their positions.
  Sort,
  /// All its work is in the stages of `chain`. Its axes cover the arrays that they write.
  Chain,
};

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
  Load,      ///< Element `index` of `array`.
  Scalar,    ///< The bits of `index`.
  Index,     ///< `index`, converted to the term's type.
  Apply,     ///< `op` of `operands`.
  Choose,    ///< `operands[0]` within `bounds`, else `operands[1]`. Each is valid only where it is chosen.
  Replace,   ///< As `Choose`, but `operands[1]` is valid everywhere.
  Result,    ///< What reduction number `index` gave.
  Position,  ///< The integer `operands[0]` if it is in [0, `index`), and otherwise some position that is.
  Variable,  ///< A value of the loop, fold, combiner or tap that lists it.
  Loop,      ///< The operands are n initial values, n variables, n next values and the condition.
  Fold,      ///< What fold number `index` gives. The operands are the terms that its reduction names.
  Call,      ///< `callee` of `operands`.
  Whole,     ///< All of `array`, as an operand of a call.
};

struct Term {
  TermKind kind;
  ScalarType type;
  Expr index = 0;
  NodeId array{};
  Op op = Op::Array;
  Math math = Math::precise;
  const graph::Callee* callee = nullptr;
  std::vector<TermId> operands;
  std::vector<Bound> bounds;
  /// Whether `bounds` hold at most points, as they do inside padding.
  bool is_usual = false;
  /// Which element of a tuple it is. The terms for one tuple's elements follow one another.
  int component = 0;
  bool checks_indices = false;
  /// A load's `index` axis by axis, without those of extent 1. It lasts until the axes are arranged.
  std::vector<Expr> positions;

  auto operator<=>(const Term&) const = default;
};

struct Store {
  NodeId array;
  Expr index;
  TermId value;
};

/// Combines `value` into element `row * pitch + column` of `array`, unless `row` is outside [0, `rows`).
struct Scatter {
  NodeId array;
  program::Reducer reducer;
  /// Of any integer type.
  TermId row;
  Expr rows;
  Expr pitch;
  Expr column;
  TermId value;
};

/// The user's function of two tuples. It does not depend on the kernel's axes.
struct Combiner {
  std::vector<TermId> identities;
  std::vector<TermId> earlier;
  std::vector<TermId> later;
  std::vector<TermId> combined;
};

struct Reduction {
  program::Reducer reducer;
  /// One, unless the reducer is `Custom`.
  std::vector<TermId> values;
  /// What `ArgMin` and `ArgMax` report for this point.
  Expr position = 0;
  Math math = Math::precise;
  Combiner combiner;
  /// In a kernel of `Form::Rows`, the pass that makes it. It uses only results of earlier passes.
  int phase = 0;
  /// Whether it is a fold that must not be summed in parts.
  bool is_sequential = false;
  bool checks_indices = false;
};

/// A reduction within one point, which takes its elements in order as `counter` runs through [0, `length`).
struct Fold {
  Expr length;
  TermId counter;
  Reduction reduction;
};

struct Chain;

struct Kernel {
  /// What it does, as an identifier.
  std::string name;
  Form form = Form::Map;
  /// Outermost first, with the reduced axes last. None has extent 1.
  std::vector<Axis> axes;
  /// Operands and data come before their readers.
  std::vector<Term> terms;
  std::vector<Fold> folds;
  /// Made at every point.
  std::vector<Store> stores;
  std::vector<Scatter> scatters;
  std::vector<Reduction> reductions;
  /// Made once for each point of the axes that are not reduced.
  std::vector<Store> results;
  /// Whether the reduced axes are the innermost in the memory that the kernel reads.
  bool reduces_along_memory = false;
  std::shared_ptr<const Chain> chain;

  const Term& operator[](TermId id) const { return terms[index_of(id)]; }

  std::vector<Expr> extents() const;
  /// The extents of the axes that are reduced, or of those that are not.
  std::vector<Expr> extents(bool reduced) const;
  /// Roughly the machine instructions at each point. A loop counts as a great many.
  int work() const;
  /// The kernels of its stages if it is a chain, and otherwise itself.
  std::vector<const Kernel*> parts() const;
  std::vector<NodeId> read_arrays() const;
  /// Those of the stores, the scatters and the results.
  std::vector<NodeId> written_arrays() const;
};

/// The term's share of `Kernel::work`.
int cost_of(const Term& term);

/// Whether it is a loop, or a call of a function with one.
bool may_loop(const Term& term);

/// Whether it may be computed from any values at all, such as those that lie beyond an array.
bool is_total(const Term& term);

/// Applies `change` to every expression of the kernel that may vary.
void transform_expressions(Kernel& kernel, const std::function<Expr(Expr)>& change);

/// The terms whose values the term's index and bounds use.
std::vector<TermId> data_of(const Term& term);

/// Which choices a search through terms enters. Only `Ever` enters loops and folds.
enum class Reach : std::uint8_t { Always, Usually, Ever };

/// The terms that `roots` need, themselves included, in order.
std::vector<TermId> terms_beneath(const Kernel& kernel, std::span<const TermId> roots, Reach reach);

/// For each term, whether it depends on any of `variables`.
std::vector<bool> terms_affected_by(const Kernel& kernel, std::span<const TermId> variables);

/// The terms that the stores and scatters take at a point.
std::vector<TermId> sink_terms(const Kernel& kernel);

/// The terms that the stores, scatters and reductions need at a point, in order.
std::vector<TermId> body_terms(const Kernel& kernel, Reach reach);

/// An identifier made of the kernel's form, its calls and its dearest operations, for profilers.
std::string kernel_name(const Kernel& kernel);

std::string to_string(const Kernel& kernel);

}  // namespace skel::fusion
