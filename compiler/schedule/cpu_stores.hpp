#pragma once

#include <optional>
#include <string_view>

#include "compiler/schedule/cpu_access.hpp"
#include "compiler/schedule/sweep.hpp"

namespace skel::schedule {

/// Whether the kernel has stores, and its axes are in the order of their memory.
bool is_stored_in_order(const Kernel& kernel, symbolic::Algebra& algebra);

/// Stores a kernel's outputs, past the cache if they would not stay in it anyway. That spares reading the
/// lines before they are overwritten. The stores must be to consecutive elements along the sweep.
class Stores {
 public:
  Stores(Emitter& emitter, const Kernel& kernel);

  /// What a sweep over the flat positions needs in order to align its whole vectors.
  std::optional<Expr> skew() const { return skew_; }
  std::string_view description() const { return skew_ ? ", streaming stores" : ""; }

  void make(Point& point, const Sweep::Step& step) const {
    point.store(step.kernel.stores, skew_ && step.is_whole ? ir::Hint::Streaming : ir::Hint::None);
  }

  /// Stores `count` elements of a shared buffer, from its position `from`, to an output from `to`.
  void copy(ir::MemoryId buffer, Expr from, NodeId array, Expr to, Expr count) const;
  /// Asks for the line in which a run of stores will start or end, if it fills only part of that.
  void expect_boundary(NodeId array, Expr index) const;

 private:
  Emitter* emitter_;
  std::optional<Expr> skew_;
};

}  // namespace skel::schedule
