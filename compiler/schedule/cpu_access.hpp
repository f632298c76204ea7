#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compiler/schedule/point.hpp"

// How a kernel's accesses move through the CPU's memory.
namespace skel::schedule {

inline constexpr int cache_line = 64;
/// Elements up to this far apart are read as whole vectors, and shuffled.
inline constexpr int longest_short_step = 4;

/// How far an index moves along an axis, borders aside, if that is a short, constant step or 0.
std::optional<int> short_step(Expr index, int axis);

/// Whether the index takes short steps along `axis`, and long ones along `other`.
bool runs_along(Expr index, int axis, int other);

/// The loads that every point makes from places that are known beforehand.
std::vector<TermId> regular_loads(const Kernel& kernel);

/// Whether one of those `runs_along` the axis.
bool has_load_along(const Kernel& kernel, int axis, int other);

/// Of the elements that it loads and stores.
int widest_element(const Kernel& kernel);

/// The kernel with two of its axes moved to the end.
Kernel with_last_axes(Kernel kernel, int before_last, int last, symbolic::Algebra& algebra);

/// Calls `body` for positions [begin, end), a vector of lanes at a time.
void for_each_lane(Emitter& emitter, Expr begin, Expr end, const std::function<void(Expr)>& body);

/// Rows in memory, `pitch` elements apart.
struct Rows {
  ir::MemoryId memory;
  Expr first;
  Expr pitch;
};

/// Emits a `Deinterleave` or an `Interleave`. Complex numbers can be turned only between shared memories.
void turn(Emitter& emitter, ir::Opcode opcode, int width, const Rows& from, const Rows& to);

/// The `width` at which that is cheapest.
int turned_width(const Emitter& emitter, ScalarType type);

/// Asks for the lines of `count` elements from `index`, which is the same in every lane.
void prefetch(Emitter& emitter, ir::MemoryId memory, Expr index, int count = 1);

/// Asks for what a vector of lanes along `axis` will load, if its first lane is at `first`.
void prefetch_loads(Emitter& emitter, const Kernel& kernel, std::span<const TermId> loads, int axis,
                    const Coordinates& first);

/// Those of `loads` that run along the axis, and of a stencil's reads of one array only the foremost.
std::vector<TermId> streams_along(const Kernel& kernel, std::span<const TermId> loads, int axis);

}  // namespace skel::schedule
