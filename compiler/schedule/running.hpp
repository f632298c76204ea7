#pragma once

#include <optional>

#include "compiler/schedule/cpu_tiles.hpp"
#include "compiler/schedule/monoid.hpp"

namespace skel::schedule {

/// What each lane of a tile has combined so far along its walk. The order of float sums depends on the steps
/// alone, and not on how tiles, blocks and stretches divide them.
class Running {
 public:
  Running(Emitter& emitter, const Kernel& kernel, const Monoid& monoid, const Tiles& tiles);

  /// `total_of` gives one of the monoid's totals for each column. Only a scan's may be other than empty.
  void start(const Tiles::Tile& tile, const std::function<Tuple(Expr column)>& total_of) const;
  /// Adds the points of a stretch. `before` sees each one first, and in a scan `after` gets what has been
  /// reached.
  void add(const Tiles::Stretch& stretch, const Tiles::PointVisitor& before = nullptr,
           const std::function<void(Point&, const Tuple&)>& after = nullptr) const;
  /// Gives `take` a part for all that each column has added.
  void finish(const Tiles::Tile& tile, const std::function<void(Expr column, const Tuple&)>& take) const;

 private:
  /// Adds a point to the part, and gives what a scan reaches there.
  Tuple add(Point& point, const TupleArray& part) const;
  Tuple result(Expr slot) const;

  Emitter* emitter_;
  const Kernel* kernel_;
  const Monoid* monoid_;
  int steps_at_once_;
  /// How many lanes apart packed steps are.
  int spacing_;
  /// Whether steps come in the order of the operand's positions.
  bool is_in_order_;
  TupleArray parts_;
  /// Only for long float sums.
  std::optional<TupleArray> totals_;
};

}  // namespace skel::schedule
