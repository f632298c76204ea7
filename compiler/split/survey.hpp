#pragma once

#include <memory>
#include <vector>

#include "compiler/split/box.hpp"

namespace skel::split {

class Members;
struct Step;

/// The least and the greatest values in each of some stretches of the first axis of an array of indices.
struct Survey {
  struct Stretch {
    Range positions;
    Range values;
  };

  /// A range that is not empty, lies within `limits`, and holds those of the values at `positions` that do.
  Range values_at(Range positions, Range limits) const;

  std::vector<Stretch> stretches;
};

using SharedSurvey = std::shared_ptr<const Survey>;

/// For a stored step. The first call for an array reads it, and waits. Null unless it is in plain blocks on
/// its first axis, or if that would be needed in a rehearsal.
SharedSurvey survey(Members& members, const Step& indices);

}  // namespace skel::split
