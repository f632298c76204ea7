#pragma once

#include "compiler/frontend/clang.hpp"

namespace llvm {
class Function;
}

namespace skel::frontend {

/// Wraps a flat function in one that takes and gives its parts, and simplifies that.
std::variant<graph::Callee, Obstacle> make_callee(llvm::Function& function, const Definition& definition,
                                                  const Effects& effects);

}  // namespace skel::frontend
