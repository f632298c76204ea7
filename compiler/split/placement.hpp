#pragma once

#include "compiler/split/steps.hpp"

namespace skel::split {

/// Sets the step's `partition` and `bulk`, so that it is computed where most of what it reads already lies.
///
/// This is policy alone: any partition gives the right values. A reduction, scan, sort or scatter gets that
/// of the arrays that it combines, which `lower` then judges.
void place(Step& step, const Steps& steps);

/// A stretch of axes on each side of a reshape that hold the same elements. Neither starts with extent 1.
struct ReshapedAxes {
  Range from;
  Range to;
  /// The elements for each position on the first axis.
  std::int64_t from_row;
  std::int64_t to_row;
};

std::vector<ReshapedAxes> reshaped_axes(const Shape& from, const Shape& to);

}  // namespace skel::split
