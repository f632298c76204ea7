#pragma once

#include <memory>

#include "compiler/schedule/scan/gpu_group.hpp"

namespace skel::schedule {

/// The positions that a group takes at once, scanned by themselves. All lanes must make each call.
class ScanTile {
 public:
  virtual ~ScanTile() = default;

  /// It means nothing in a tile that the end of its span cuts short.
  virtual const Tuple& aggregate() const = 0;
  /// Does the rest of what can be done without knowing what comes before the tile.
  virtual void prepare() {}
  /// Makes the stores and scatters, given the total of all earlier positions.
  virtual void deliver(const Tuple& total) = 0;
};

/// The tile at `begin`, in a span that stops at `end`.
std::unique_ptr<ScanTile> scan_tile(const ScanGroup& group, Expr begin, Expr end);

/// Where its loads start. The last tile moves back rather than leave the array, so that they are at constant
/// distances too.
Expr tile_origin(const ScanGroup& group, Expr begin);

/// The tile for a layout with vectors.
std::unique_ptr<ScanTile> vector_tile(const ScanGroup& group, Expr begin, Expr end);
/// Changes a layout to take vectors, if its accesses allow that in spans of up to `longest_span` positions.
void take_vectors(ScanLayout& layout, const Kernel& kernel, const Context& context, Expr longest_span);

/// The tile for a layout that counts by votes.
std::unique_ptr<ScanTile> counting_tile(const ScanGroup& group, Expr begin);
/// Changes a layout for long rows on CUDA to count by votes, if that is all that the kernel's scans do.
void count_by_votes(ScanLayout& layout, const Kernel& kernel, symbolic::Facts& facts);

}  // namespace skel::schedule
