#pragma once

#include <optional>

#include "compiler/schedule/crossing.hpp"
#include "compiler/schedule/scan/scanner.hpp"

// On a GPU, a scan's points form a grid in which each row is a column, or else all rows follow one another in
// one column. A group takes a span of some columns, a tile at a time, and in each column a team of lanes
// shares the tile. The layout fixes the order of float sums, so it does not depend on the GPU's size.
namespace skel::schedule {

/// With fewer columns than this, lanes that read their own runs would waste most of each memory transaction.
inline constexpr int fewest_direct_columns = 16;

struct ScanLayout {
  /// With `may_join_rows`, rows that lie along memory make one column.
  ScanLayout(const Kernel& kernel, const Context& context, bool may_join_rows);

  int team() const { return lanes / width; }
  /// The positions in a tile.
  int tile() const { return team() * run; }
  /// The distance between a tile's positions in shared memory. An odd one spreads a column over all banks.
  int pitch() const { return width < fewest_direct_columns ? width : width + 1; }
  Expr column_tiles() const { return ceil_div(columns, width); }

  Crossing crossing;
  /// Whether a group takes one column, which lies along memory.
  bool is_along;
  bool crosses_rows;
  /// Of a row.
  Expr length;
  Expr positions;
  Expr columns;
  int lanes;
  /// The columns in a tile.
  int width = 1;
  /// The positions that a lane takes in a tile.
  int run;
  /// How many of them are in one access, and the fewest rows that make a whole number of accesses.
  int vector = 1;
  int rows_in_step = 1;
  /// The `bool` whose running count is the only scan, if warps are to count it by votes.
  std::optional<TermId> counted;
};

/// One lane's view of its group.
class ScanGroup {
 public:
  ScanGroup(Emitter& group_emitter, const Kernel& group_kernel, const ScanLayout& group_layout);

  struct Sums {
    /// Of the earlier members, and of all.
    Tuple before;
    Tuple aggregate;
  };
  /// Scans the members' parts, through shared memory where shuffles do not reach. All lanes must get here.
  Sums scan_team(const Tuple& part) const;

  Value leads_team() const { return emitter.below(member, 1); }
  Value has_column() const;
  /// Lanes beyond the last column read that one again, so that no load waits behind a branch.
  Expr nearest_column() const { return nearest_column_; }
  Coordinates coordinates(Expr position) const { return coordinates(position, nearest_column_); }
  Coordinates coordinates(Expr position, Expr some_column) const;

  Emitter& emitter;
  const Kernel& kernel;
  const ScanLayout& layout;
  const Scanner scanner;
  /// The lane's place in its team, and that team's among the group's.
  Expr member;
  Expr team;
  Expr span;
  Expr column;

 private:
  Expr nearest_column_;
  TupleArray exchange_;
};

}  // namespace skel::schedule
