#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "compiler/graph/signature.hpp"
#include "compiler/graph/trace.hpp"

namespace skel::jit {

/// An input of a traced function. The extents serve only to trace it.
struct TracedInput {
  ScalarType type;
  Shape example;
};

using TracedFunction = std::function<std::vector<Handle>(std::span<const Handle> inputs)>;

/// A function's graph, with extents that are formulas over those of its inputs.
struct Traced {
  graph::Fit fit;
  bool is_for_gpu;
  graph::Derivation derivation = {};
  /// The inputs' extents, in order.
  std::vector<std::int64_t> example = {};
  graph::Signature signature = {};
  /// The stored arrays that the function made or captured. A plan takes them after the inputs.
  std::vector<Handle> constants = {};
  std::vector<Handle> outputs = {};
};

/// Calls the function with stand-ins on the current device. If it throws, the derivation tells how far it
/// got.
void trace(Traced& traced, const TracedFunction& function, std::span<const TracedInput> inputs,
           const graph::Line& line);

}  // namespace skel::jit
