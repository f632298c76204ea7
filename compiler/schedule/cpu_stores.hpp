#pragma once

#include <optional>
#include <string_view>

#include "compiler/schedule/sweep.hpp"

namespace skel::schedule {

inline constexpr int cache_line = 64;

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

 private:
  std::optional<Expr> skew_;
};

}  // namespace skel::schedule
