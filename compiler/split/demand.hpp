#pragma once

#include <span>
#include <vector>

#include "compiler/split/steps.hpp"

namespace skel::split {

/// The boxes of each step that each member needs.
///
/// Demand flows from results towards memory, and nearby boxes merge on the way. So a chain of stencils asks
/// for one deep halo of its input, and nothing in between is exchanged.
class Demand {
 public:
  /// For computing the steps at `targets` in their own partitions. A step that members would otherwise
  /// compute several times, or cannot compute as it is asked for, becomes cut.
  Demand(Steps& steps, std::span<const std::size_t> targets);

  std::span<const Box> of(std::size_t step, std::size_t member) const {
    return boxes_[step * members_ + member];
  }
  bool reaches(std::size_t step) const { return is_reached_[step]; }

 private:
  void ask(const Step& step, std::size_t member, Box box);
  bool should_cut(const Steps& steps, const Step& step) const;

  std::size_t members_;
  std::vector<std::vector<Box>> boxes_;
  std::vector<bool> is_reached_;
};

}  // namespace skel::split
