#pragma once

#include <vector>

#include "compiler/split/members.hpp"
#include "compiler/split/steps.hpp"

namespace skel::split {

/// Sorts one long row, of which `blocks` has each member's part. Each sorts its own, sends every other member
/// one run of it, and sorts what it is sent. The blocks of the result are about as large as before.
///
/// Follows Shi and Schaeffer, "Parallel Sorting by Regular Sampling" (JPDC, 1992). Equal keys are told apart
/// by their positions, so the sort is stable, and they do not all go to one member.
SharedParts sample_sort(Members& members, const Step& step, std::vector<Handle> blocks);

}  // namespace skel::split
