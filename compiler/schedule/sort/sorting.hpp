#pragma once

#include <optional>

#include "compiler/schedule/point.hpp"

namespace skel::schedule {

/// A kernel of `Form::Sort`, seen as numbered rows of keys.
class Sorting {
 public:
  Sorting(const Kernel& kernel, const Context& context);

  /// The same, but with no rows unless `condition` is 1.
  Sorting only_if(Expr condition) const;

  const Context& context() const { return *context_; }
  Expr rows() const { return rows_; }
  Expr length() const { return kernel_->axes.back().extent; }
  ScalarType key_type() const { return (*kernel_)[key_term()].type; }
  bool gives_positions() const { return kernel_->reductions.front().reducer == program::Reducer::ArgMin; }
  /// Whether neighbours in memory are in different rows.
  bool is_across() const { return kernel_->axes.size() > 1 && !kernel_->reduces_along_memory; }
  /// Whether several copies of the code for a key are still quick to compile.
  bool has_cheap_keys() const;

  NodeId result() const { return kernel_->stores.front().array; }
  /// Whether the result holds one row after another.
  bool has_dense_result() const { return is_dense(kernel_->stores.front().index); }
  /// The array that holds the keys, one row after another, if there is one.
  std::optional<NodeId> dense_keys() const;

  Value key(Emitter& emitter, Expr row, Expr position) const;
  /// Converts a key or a position to the result's type, and stores it.
  void store(Emitter& emitter, Expr row, Expr position, Value value) const;

 private:
  TermId key_term() const { return kernel_->reductions.front().values.front(); }
  Point point(Emitter& emitter, Expr row, Expr position) const;
  bool is_dense(Expr index) const;

  const Kernel* kernel_;
  const Context* context_;
  Expr rows_;
};

/// The bits of `ordinal` that may be set.
int ordinal_bits(ScalarType key_type);
ScalarType ordinal_type(ScalarType key_type);
/// An unsigned number that is in the order of the keys. Both zeros have the same one, and so have all NaNs.
Value ordinal(Value key);
/// A key that no other comes after.
Value last_key(ir::Builder& builder, ScalarType type);

}  // namespace skel::schedule
