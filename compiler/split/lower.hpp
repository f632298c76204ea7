#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/split/steps.hpp"

namespace skel::split {

/// As `survey`.
using Surveyor = std::function<SharedSurvey(const Step& indices)>;

/// Adds steps for a pending graph, given with operands first and with each node's `position` set. Returns the
/// node that stands for each.
///
/// What would need all members' elements at once becomes work on each member's own, and a little that joins
/// the results. After that, every step can be computed a box at a time.
std::vector<Handle> lower(std::span<const Handle> nodes, Steps& steps, const Surveyor& surveyor = {});

}  // namespace skel::split
