#pragma once

#include <vector>

#include "compiler/graph/callee.hpp"
#include "compiler/graph/node.hpp"

namespace skel::api {

/// Records a call with a node for each parameter. Those that the callee does not use may be null. The results
/// have the shape to which the others broadcast.
std::vector<Handle> call(const char* operation, const graph::Callee& callee, std::vector<Handle> arguments,
                         runtime::Device& device);

}  // namespace skel::api
