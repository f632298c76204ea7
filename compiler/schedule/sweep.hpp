#pragma once

#include <functional>
#include <optional>

#include "compiler/schedule/interior.hpp"
#include "compiler/schedule/point.hpp"

namespace skel::schedule {

/// The vector lanes for a kernel whose order of operations does not depend on them.
int choose_lanes(const Kernel& kernel, const runtime::Target& target);

/// Up to this many results that lie side by side in memory are still too few to fill the lanes.
inline constexpr int few_outputs = 4;

/// Whether the lanes should share each of a reduction's results, rather than have results of their own.
bool lanes_share_results(const Kernel& kernel, symbolic::Facts& facts);

/// The CPU's loop over a row-major range of some of a kernel's axes, a vector of lanes at a time.
///
/// It goes row by row, so that nothing is divided in the inner loop. Whole vectors in the interior take a
/// copy of the body with no masks and no borders. Rows too short for that are packed into the lanes.
class Sweep {
 public:
  /// What one lane is to do.
  struct Step {
    /// The kernel, or its interior.
    const Kernel& kernel;
    /// On the axes before the swept ones, and on those.
    Coordinates coordinates;
    /// The row-major position among the swept axes.
    Expr position;
    /// Whether all lanes are active.
    bool is_whole;
  };
  using Visitor = std::function<void(const Step&)>;

  /// Shorter rows are packed.
  static constexpr int shortest_row = 8;

  /// Sweeps axes [first_axis, end_axis). Whole vectors also keep within the `assumed` bounds.
  Sweep(Emitter& emitter, const Kernel& kernel, int first_axis, int end_axis,
        std::span<const fusion::Bound> assumed = {});

  /// Whether the lanes of one step may be in different rows.
  bool packs_rows() const { return lane_extents_.size() > 1; }

  /// With a `skew`, position p falls on lane (p + skew) mod the number of lanes.
  void run(const Coordinates& outer, Expr begin, Expr end, std::optional<Expr> skew,
           const Visitor& visit) const;
  /// The same within one row: `row` is on all axes but the last swept one, and starts at position `origin`.
  void run_row(const Coordinates& row, Expr origin, Expr begin, Expr end, std::optional<Expr> skew,
               const Visitor& visit) const;
  /// As `run_row` with no skew, for steps that may be taken twice. The last vector then moves back rather
  /// than take masks, which some processors lack for small elements, and others store slowly.
  void cover_row(const Coordinates& row, Expr begin, Expr end, const Visitor& visit) const;

 private:
  void take_row(const Coordinates& row, Expr origin, Expr begin, Expr end, std::optional<Expr> skew,
                bool may_repeat, const Visitor& visit) const;
  Value is_interior(const Coordinates& row, Expr column) const;

  Emitter& emitter_;
  const Kernel& kernel_;
  /// The extents of the swept axes that are looped over, and of those that run across the lanes.
  std::vector<Expr> row_extents_;
  std::vector<Expr> lane_extents_;
  Interior interior_;
};

}  // namespace skel::schedule
