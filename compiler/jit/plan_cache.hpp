#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/jit/planning.hpp"

// Plans, by the structure of the graph that they compute. One structure may have several, each for the
// parameters that pass its guards. The graph's lock guards the cache.
namespace skel::jit {

/// A cached plan that serves the request, or null. Leaves its evaluated formulas in `values`. The caller
/// holds the graph's lock.
SharedPlan find_plan(const PlanRequest& request, std::vector<std::int64_t>& values);

/// The same, by making a plan and adding it to the cache. The caller does not hold the lock.
SharedPlan compile_plan(const PlanRequest& request, std::vector<std::int64_t>& values);

/// The cache holds at most this many plans, and drops those unused for longest, with the kernels that only
/// they have.
inline constexpr std::size_t usual_plan_limit = 4096;

/// Takes effect as plans are added. The caller does not hold the lock.
void set_plan_limit(std::size_t limit);

}  // namespace skel::jit
