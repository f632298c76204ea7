#pragma once

#include <vector>

#include "compiler/schedule/cpu_stores.hpp"

// The lanes of a tile run along the kernel's axis before the last, and walk along the last. What lies in
// memory along the walk is *turned*: it passes through the cache, and is transposed in registers on the way.
namespace skel::schedule {

/// A rectangle of a tile's points.
struct Block {
  /// On the axes before the lanes'.
  Coordinates outer;
  /// Along the lanes.
  Expr left;
  Expr right;
  /// Along the walk.
  Expr top;
  Expr bottom;

  /// The index of the kernel's at a position along the lanes and a step.
  Expr index(Expr of_kernel, Expr position, Expr step) const {
    return symbolic::Substitution::of_variables(join(outer, {position, step}))(of_kernel);
  }
};

/// The terms that are best computed along the walk: loads that run that way, and operations on only those.
/// On a short walk that would leave many lanes idle, so only cheap operations are taken.
std::vector<TermId> find_turned_terms(const Kernel& kernel, bool is_walk_short);

/// One value for each point of a block that is at most `width` by `depth`.
class TurnedBlock {
 public:
  /// `index` is where the values lie in an array, if they are its elements.
  TurnedBlock(Emitter& emitter, const Kernel& kernel, ScalarType type, int width, int depth,
              std::optional<Expr> index);

  Value get(const Block& block, Expr position, Expr step) const;
  void set(const Block& block, Expr position, Expr step, Value value) const;

  void compute(const Block& block, TermId term) const;
  /// `next` is the block that will be stored after it.
  void store(const Block& block, const Block& next, const fusion::Store& store, const Stores& stores) const;

 private:
  void for_each_strip(const Block& block, const std::function<void(Expr left, Expr right)>& body) const;
  /// Moves positions [left, right) between the block and `walks`.
  void turn_walks(ir::Opcode opcode, const Rows& walks, const Block& block, Expr left, Expr right) const;
  void load_densely(const fusion::Term& load, const Block& block, Expr left, Expr right) const;

  Emitter* emitter_;
  const Kernel* kernel_;
  /// Whether a block's elements follow one another in the array, and then in the strip.
  bool is_dense_;
  /// The steps that are turned at once.
  int piece_;
  /// A strip holds a few of the block's walks, as they lie in memory.
  int strip_walks_;
  Expr strip_pitch_;
  ir::MemoryId strip_;
  int pitch_;
  ir::MemoryId values_;
};

}  // namespace skel::schedule
