#pragma once

#include <vector>

#include "compiler/schedule/point.hpp"

namespace skel::schedule {

/// The bytes in a GPU's widest access.
inline constexpr int widest_access = 16;

/// The lanes in a GPU group.
int gpu_group_size(const runtime::Target& target);

/// How many consecutive elements along `axis` a GPU lane should take: as many as fill a 16-byte access, but
/// fewer if so many copies of the body would be slow to compile.
int bundle_width(const Kernel& kernel, int axis);

/// How many times to repeat a bundle in straight-line code, to have about `elements` loads in flight.
int bundle_count(const Kernel& kernel, int width, int elements);

/// The condition under which every consecutive access of a bundle is aligned, if the bundle starts at a
/// multiple of `width` along `axis`.
Expr alignment_condition(const Kernel& kernel, int axis, int width);

/// The `bundle_width` for lanes that take the kernel's flat range in order, or 1 if bundles would not be
/// aligned.
int flat_bundle_width(const Kernel& kernel, symbolic::Facts& facts);

/// Points that follow one another along an axis, whose consecutive accesses are single vector instructions.
class Bundle {
 public:
  /// `alignment_condition` must hold, unless `width` is 1.
  Bundle(Emitter& emitter, const Kernel& kernel, Coordinates first, int axis, int width);

  std::vector<Point>& points() { return points_; }
  /// Emits the values of the kernel's stores.
  void compute();
  void store();
  /// Keeps the values of the stores, and nothing else, for points that start at `first`.
  void move_to(Coordinates first);

 private:
  bool is_vector(Expr index) const;

  Emitter* emitter_;
  const Kernel* kernel_;
  int axis_;
  std::vector<Point> points_;
};

}  // namespace skel::schedule
