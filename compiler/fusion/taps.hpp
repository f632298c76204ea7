#pragma once

#include <array>
#include <set>
#include <variant>
#include <vector>

#include "compiler/fusion/chain.hpp"
#include "compiler/fusion/groups.hpp"

namespace skel::fusion {

/// Turns loads into taps.
///
/// Every slice brings offsets and extents of its own, as parameters. This takes small offsets for constants,
/// and extents for those of the first stage plus constants, and keeps what that assumes.
class TapFinder {
 public:
  explicit TapFinder(std::vector<Expr> first_extents);

  /// Whether they have the first stage's rank and channels.
  bool accepts(std::span<const Expr> extents) const;

  /// Restates the kernel's extents and bounds in those terms, so that all stages share their tests.
  void restate(Kernel& kernel);

  /// Whether a restated kernel's extents differ from the first stage's by constants.
  bool is_near_first(const Kernel& kernel) const;

  /// The tap that does what a load of a restated kernel does.
  std::variant<Tap, Split> find(const Kernel& kernel, TermId load);

  /// Merges the last axis into the one before, if it is of channels. Taps are made for the merged kernel.
  void merge_channels(Kernel& kernel, symbolic::Algebra& algebra) const;

  const std::set<Expr>& assumptions() const { return assumptions_; }
  /// The taps are right only for stages whose rows and columns are more than these.
  int fewest_rows() const { return fewest_[1]; }
  int fewest_columns() const { return fewest_[0] * channels_; }

 private:
  /// `expr` as `anchor` plus a constant, if they are near each other now.
  Expr tie(Expr expr, Expr anchor, int reach);
  std::variant<Shift, Split> find_shift(const Kernel& kernel, Expr position, int axis);

  std::vector<Expr> first_extents_;
  /// The last extent if it is short and known, as that of colours is, and otherwise 1.
  int channels_ = 1;
  std::set<Expr> assumptions_;
  std::array<int, 2> fewest_{};
};

}  // namespace skel::fusion
