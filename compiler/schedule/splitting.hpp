#pragma once

#include <functional>

#include "compiler/schedule/monoid.hpp"

namespace skel::schedule {

/// How a reduction is shared among groups. A group takes one *tile* of the outputs, and one *split* of what
/// each of them reduces. It is made from the extents alone, which fixes the order of a float sum.
struct Splitting {
  /// Splits are a multiple of `step` long and at least `shortest`, and no more than `most` in number.
  Splitting(const Kernel& kernel, Expr tile_width, Expr shortest, Expr step, Expr most);

  std::vector<Expr> kept_extents;
  std::vector<Expr> reduced_extents;
  Expr outputs;
  Expr length;
  Expr tile;
  Expr tiles;
  Expr split_length;
  Expr splits;
};

/// One group's part of a reduction: the means to pass its results on, whether or not they are final.
class ReductionGroup {
 public:
  ReductionGroup(Emitter& group_emitter, const Kernel& group_kernel, const Splitting& shares, bool is_split);

  /// Hands over this split's part for an output.
  void deliver(Expr output, const Tuple& part) const;
  /// Stores the kernel's results for an output.
  void complete(Expr output, const Tuple& part) const;
  /// Combines the delivered parts of splits `first`, `first + step` and so on.
  Tuple gather(Expr output, Expr first, Expr step) const;
  /// Whether this group is the last of its tile to have delivered. All lanes must ask.
  Value is_last() const;

  Emitter& emitter;
  const Kernel& kernel;
  const Splitting& splitting;
  const Monoid monoid;
  /// The flat ranges of the outputs and of the reduced positions.
  Expr first_output;
  Expr end_output;
  Expr begin;
  Expr end;

 private:
  TupleArray parts() const;

  bool is_split_;
  Expr tile_;
  Expr split_;
};

/// Calls `body` with each of the group's outputs, which are dealt out to its lanes.
void for_each_lane_output(const ReductionGroup& group, const std::function<void(Expr)>& body);

/// Merges the splits of each output on one lane.
void merge_by_lane(const ReductionGroup& group);

/// A way to reduce: the code for a group's own split, and that for merging a tile's splits.
struct ReductionStrategy {
  std::string description;
  int group_size;
  std::function<void(const ReductionGroup&)> reduce;
  std::function<void(const ReductionGroup&)> merge;
};

/// The last group of each tile merges it. OpenCL does not let groups see each other's stores, so there it
/// takes a second launch.
Schedule schedule_reduction(const Kernel& kernel, const Context& context, const Splitting& splitting,
                            const ReductionStrategy& strategy);

}  // namespace skel::schedule
