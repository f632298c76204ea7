#pragma once

#include <optional>
#include <string_view>

#include "compiler/schedule/cpu_access.hpp"
#include "compiler/schedule/sweep.hpp"

namespace skel::schedule {

/// How many elements into a cache line the output starts.
Expr line_skew(Emitter& emitter, ir::MemoryId output);

/// Where a run of streaming stores starts or ends within a vector, that vector is stored through the cache,
/// and would hold up all later stores while its lines are read. This asks for them beforehand.
void expect_boundary(Emitter& emitter, ir::MemoryId output, Expr skew, Expr index);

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
  void expect_boundary(NodeId array, Expr index) const;

 private:
  Emitter* emitter_;
  std::optional<Expr> skew_;
};

}  // namespace skel::schedule
