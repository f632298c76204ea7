#pragma once

#include <algorithm>
#include <optional>

#include "compiler/schedule/cpu_stores.hpp"
#include "compiler/schedule/scatters.hpp"

// What the CPU's scans share. Their constants fix the order of float sums, so none depends on the processor
// or on its threads.
namespace skel::schedule {

inline constexpr int scan_lanes = 16;
/// What a group keeps on its stack.
inline constexpr int scan_buffer_bytes = 64 << 10;

/// Makes the stores and scatters of points whose scans are known.
class ScanSinks {
 public:
  /// It may stream only if the stores are consecutive along `axis`.
  ScanSinks(Emitter& emitter, const Kernel& kernel, std::optional<int> axis) {
    const auto is_consecutive = [&](const fusion::Store& store) {
      return stride(store.index, *axis) == Expr(1);
    };
    if (axis && !kernel.stores.empty() && std::ranges::all_of(kernel.stores, is_consecutive))
      stores_.emplace(emitter, kernel);
  }

  std::optional<Expr> skew() const { return stores_ ? stores_->skew() : std::nullopt; }
  std::string_view description() const { return stores_ ? stores_->description() : ""; }

  void make(Point& point, const Sweep::Step& step) const {
    if (stores_)
      stores_->make(point, step);
    else
      point.store(step.kernel.stores);
    for (const fusion::Scatter& scatter : step.kernel.scatters) scatter_directly(point, scatter);
  }

 private:
  std::optional<Stores> stores_;
};

}  // namespace skel::schedule
