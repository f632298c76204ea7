#pragma once

#include <span>
#include <string>

#include "compiler/graph/node.hpp"
#include "compiler/jit/stage.hpp"

namespace skel::jit {

/// The kernels that evaluating `roots` would run, and the reason for each boundary. Runs nothing.
std::string explain(std::span<graph::Node* const> roots);

/// The same, for Graphviz.
std::string draw(std::span<graph::Node* const> roots);

/// What a stage of the compiler makes of `roots`, for a target that need not be present.
std::string emit(Stage stage, const runtime::Target& target, std::span<graph::Node* const> roots);

}  // namespace skel::jit
