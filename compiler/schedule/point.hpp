#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/schedule/emitter.hpp"
#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {

using fusion::Kernel;
using fusion::TermId;

/// A position on some of a kernel's axes, in terms of an emitter's variables.
using Coordinates = std::vector<Expr>;

Coordinates join(Coordinates outer, const Coordinates& inner);

/// A point's place in the kernel's flat range, in terms of the kernel's own variables.
Expr flat_position(const Kernel& kernel, symbolic::Algebra& algebra);

/// A kernel's body at one position. Terms are emitted when they are first asked for.
class Point {
 public:
  Point(Emitter& emitter, const Kernel& kernel, Coordinates coordinates);

  Emitter& emitter() const { return *emitter_; }
  const Kernel& kernel() const { return *kernel_; }

  /// One of the kernel's expressions, here. This emits the terms that its data need.
  Expr at(Expr expr);
  Value value(TermId id);
  std::vector<Value> values(std::span<const TermId> ids);
  /// Gives variables their values, and forgets all that was computed from earlier ones. A counter's value,
  /// like that of a `Position`, has the emitter's index type.
  void bind(std::span<const TermId> variables, const std::vector<Value>& values);
  /// Supplies a term's value, which the schedule has come by in a better way.
  void provide(TermId id, Value value) { values_[index_of(id)] = value; }
  /// The same for a tuple's terms, from the first.
  void provide(TermId first, std::span<const Value> values);

  /// Emits the stores' values without storing them, so that all loads come first.
  void compute(std::span<const fusion::Store> stores);
  void store(std::span<const fusion::Store> stores, ir::Hint hint = ir::Hint::None);

 private:
  Value build(TermId id);
  Value build_load(const fusion::Term& term);
  Value build_position(const fusion::Term& term);
  Value build_choice(const fusion::Term& term);

  Emitter* emitter_;
  const Kernel* kernel_;
  Coordinates coordinates_;
  symbolic::Substitution substitution_;
  std::vector<std::optional<Value>> values_;
};

}  // namespace skel::schedule
