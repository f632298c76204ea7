#pragma once

#include "compiler/schedule/monoid.hpp"
#include "compiler/schedule/pairs.hpp"

namespace skel::schedule {

/// What a group of so many lanes can stage for a reduction whose `results_share_reads`, if anything.
SharedTerms find_staged_terms(const Kernel& kernel, const Context& context, int lanes);

/// A lane's part in a reduction whose results all take the same values, as the forces on bodies do. Each warp
/// computes those for 32 positions into shared memory, and its lanes then meet them all, each with its own
/// results.
class SharedReadsLane {
 public:
  /// `rows` are the positions of the lane's results, and `begin` is the group's first reduced position.
  SharedReadsLane(Emitter& emitter, const Kernel& kernel, const Monoid& monoid, const SharedTerms& terms,
                  std::vector<Coordinates> rows, Expr begin);

  /// Adds the warp's share of a range to each result's part. All lanes must get here, with the range that
  /// follows the last.
  void add(Expr begin, Expr end, std::span<const TupleArray> parts);

 private:
  /// Where one of `terms_.shared` waits.
  struct Staged {
    std::size_t number;
    TupleArray array;
    int offset;
  };

  Tuple fetch(Expr first) const;
  void take_steps(Expr first, Expr slot, int count, std::span<const TupleArray> parts);

  Emitter& emitter_;
  const Kernel& kernel_;
  const Monoid& monoid_;
  const SharedTerms& terms_;
  std::vector<Coordinates> rows_;
  /// For each row, the values of `terms_.own`.
  std::vector<Tuple> own_;
  /// The lane's values for the next turn, which arrive while it works on this one.
  TupleArray ahead_;
  std::vector<Staged> staged_;
};

}  // namespace skel::schedule
