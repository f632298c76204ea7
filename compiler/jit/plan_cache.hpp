#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compiler/graph/signature.hpp"
#include "compiler/split/members.hpp"
#include "runtime/plan/executable.hpp"

// Plans, by the structure of the graph that they compute. One structure may have several, each for the
// parameters that pass its guards. The graph's lock guards the cache.
namespace skel::jit {

struct PlanRequest {
  graph::Signature signature;
  runtime::Device* device = nullptr;
  bool has_foreign_output = false;
  /// Places share plans, but each may guess wrongly as often as a lone device.
  split::Place place = split::Place::First;
};

using SharedPlan = std::shared_ptr<const runtime::Executable>;

/// A cached plan that serves the request, or null. Leaves its evaluated formulas in `values`. The caller
/// holds the graph's lock.
SharedPlan find_plan(const PlanRequest& request, std::vector<std::int64_t>& values);

/// The same, by compiling a plan and adding it to the cache. The caller does not hold the lock.
SharedPlan compile_plan(const PlanRequest& request, std::vector<std::int64_t>& values);

}  // namespace skel::jit
