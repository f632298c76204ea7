#pragma once

#include <functional>
#include <span>
#include <string_view>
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
///
/// The kernels are called `name_0`, `name_1` and so on, since they become symbols of the user's program.
runtime::Plan compile_general_plan(std::string_view name, const TracedFunction& function,
                                   std::span<const TracedInput> inputs, const runtime::Target& target);

}  // namespace skel::jit
