#pragma once

#include "compiler/schedule/monoid.hpp"
#include "compiler/schedule/scratch.hpp"

namespace skel::schedule {

/// The scans of a kernel as one operation on tuples, with the parts and totals of `Monoid`.
///
/// Where a schedule runs through rows one after another, a tuple ends with a flag that says whether a row
/// starts in it, and then holds only what follows the last such start. That is still associative (Blelloch,
/// "Prefix Sums and Their Applications", 1990), so the schedule need not know where rows end.
class Scanner {
 public:
  Scanner(Emitter& emitter, const Kernel& kernel, bool crosses_rows)
      : emitter_(emitter), monoid_(emitter, kernel), crosses_rows_(crosses_rows) {}

  const Monoid& monoid() const { return monoid_; }

  Tuple identity() const { return flagged(monoid_.identity()); }
  /// `place` is the point's position in its row.
  Tuple lift(Point& point, Expr place) const;
  /// The part for one of `Monoid`.
  Tuple flagged(Tuple part, Value starts_row) const;
  Tuple combine(const Tuple& earlier, const Tuple& later) const;

  Tuple empty_total() const { return flagged(monoid_.empty_total()); }
  Tuple accumulate(const Tuple& total, const Tuple& part) const;
  Tuple settle(const Tuple& total) const;

  /// Gives the point what the scans have reached there.
  void provide(Point& point, const Tuple& part) const { monoid_.provide_results(point, part); }

  // `reach` is how far back in its warp a lane may look.
  /// The part of the lane that is `distance` earlier, or the identity.
  Tuple from_earlier_lane(const Tuple& part, int distance, Expr reach) const;
  /// Combines each lane's part with those of the earlier lanes that are `spacing` apart, in a warp of
  /// `width`.
  Tuple scan_warp(Tuple part, int spacing, int width, Expr reach) const;

 private:
  Tuple flagged(Tuple part) const {
    return flagged(std::move(part), emitter_.constant(ScalarType::Bool, false));
  }

  Emitter& emitter_;
  Monoid monoid_;
  bool crosses_rows_;
};

Tuple shuffle_from(const Tuple& tuple, Value lane);

}  // namespace skel::schedule
