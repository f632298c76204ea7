#pragma once

#include <functional>

#include "compiler/schedule/team.hpp"

namespace skel::schedule {

/// Rows that are too long for one group's registers are held by several neighbouring groups, a *split* each,
/// which exchange their parts after each pass.
///
/// Nothing promises that those groups run at once. So a group that waits long computes the others' parts
/// itself, to the same bits.
class SharedRows {
 public:
  /// All lanes must get here. `groups` counts those of the launch.
  SharedRows(Emitter& emitter, Schedule& schedule, const Team& team, Expr splits, Expr groups);

  /// A lane's part of the split with that number.
  using PartOf = std::function<Tuple(Expr split)>;
  /// From each lane's part of its own split to the part for its whole row. All lanes must get here.
  Tuple combine(const Monoid& monoid, const Tuple& own, const PartOf& compute) const;

  /// Which of the launch's sets of rows this group has, and which split of them.
  Expr tile() const { return tile_; }
  Expr split() const { return emitter_.group() - tile_ * splits_; }

 private:
  Emitter& emitter_;
  Schedule& schedule_;
  const Team& team_;
  Expr splits_;
  Expr groups_;
  Expr tile_;
  ir::MemoryId has_given_up_;
};

}  // namespace skel::schedule
