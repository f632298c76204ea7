#pragma once

#include <cstddef>
#include <memory>

#include "compiler/graph/signature.hpp"
#include "compiler/split/members.hpp"
#include "compiler/symbolic/facts.hpp"
#include "runtime/plan/executable.hpp"

namespace skel::jit {

struct PlanRequest {
  graph::Signature signature;
  /// The same, by contents. It is empty unless the disk cache is to be asked.
  graph::Signature portable;
  runtime::Device* device = nullptr;
  bool has_foreign_output = false;
  /// Places share plans, but each may guess wrongly as often as a lone device.
  split::Place place = split::Place::First;
};

using SharedPlan = std::shared_ptr<const runtime::Executable>;

struct NewPlan {
  SharedPlan plan;
  /// The guards from here on are guesses.
  std::size_t first_guess = 0;
};

/// Takes the plan from the disk cache, or compiles it. Call it on the compiler's thread, without the graph's
/// lock.
///
/// A plan on disk serves only the very parameters that it was compiled for. It would be right for all that
/// pass its guards, but perhaps not the best, and no process should run slower for what an earlier one did.
/// Other parameters go through the pipeline, and mostly find their kernels on disk.
NewPlan make_plan(const PlanRequest& request, symbolic::Knowledge knowledge);

}  // namespace skel::jit
