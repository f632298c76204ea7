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

/// The `bool` whose running count is the kernel's only scan, if there is one.
std::optional<TermId> counted_condition(const Kernel& kernel);

}  // namespace skel::schedule
