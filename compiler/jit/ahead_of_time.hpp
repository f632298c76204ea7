#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/graph/node.hpp"
#include "runtime/plan/plan.hpp"

namespace skel::jit {

/// An input of a traced function. The extents serve only to trace it.
struct TracedInput {
  ScalarType type;
  Shape example;
};

using TracedFunction = std::function<std::vector<Handle>(std::span<const Handle> inputs)>;

/// Traces `function` and compiles it with every class unknown, so that the plan serves any extents that
/// the function's own shape checks allow. The plan's parameters are the inputs' extents, in order.
runtime::Plan compile_general_plan(const TracedFunction& function, std::span<const TracedInput> inputs,
                                   const runtime::Target& target);

}  // namespace skel::jit
