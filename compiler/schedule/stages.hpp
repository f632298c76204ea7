#pragma once

#include <functional>
#include <vector>

#include "compiler/fusion/chain.hpp"
#include "compiler/schedule/point.hpp"

// What the schedules of a chain share.
namespace skel::schedule {

using fusion::Stage;

/// Cuts the arrays that a chain writes into tiles, one a group. A line is folded into rows of a tile's width.
class Tiling {
 public:
  Tiling(const Kernel& chain, int width);

  int width() const { return width_; }
  /// Of all tiles together.
  Expr total_rows() const { return product(batch_) * rows_ * strips_; }
  Expr groups(Expr height) const { return product(batch_) * ceil_div(rows_, height) * strips_; }

  /// Finds the group's own tile, for what follows.
  void locate(Emitter& emitter, Expr height);
  /// The last tile of a strip may be lower than the rest.
  Expr own_height() const { return own_height_; }
  /// A position counted from the tile's corner.
  Coordinates at(Expr row, Expr column) const;

 private:
  int width_;
  bool is_line_;
  std::vector<Expr> batch_;
  Expr rows_;
  Expr strips_;
  Coordinates corner_;
  Expr own_height_;
};

/// Whether the stage reads memory, and so may run only within its array.
bool has_loads(const Stage& stage);

/// The stage with that many more rows, so that the exceptions near its last row move too.
Stage lengthened(Stage stage, Expr rows);
/// 1 for a line.
Expr row_count(const Stage& stage);

/// Where none of the stage's taps makes an exception.
std::vector<fusion::Bound> regular_bounds(const Stage& stage, symbolic::Algebra& algebra);

/// Gives the element of the window that the stage's tap of that number reads, at that many rows and columns
/// from the point.
using WindowReader = std::function<Value(std::size_t tap, int rows, int columns)>;

/// Provides the stage's taps to a point at `here`. If it `is_regular`, it lies within `regular_bounds`.
void provide_taps(Point& point, const Stage& stage, const Coordinates& here, bool is_regular,
                  const WindowReader& read);

}  // namespace skel::schedule
