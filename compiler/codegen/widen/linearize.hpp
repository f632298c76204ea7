#pragma once

#include "compiler/codegen/widen/divergence.hpp"
#include "compiler/codegen/widen/normalize.hpp"

namespace skel::codegen::widening {

/// Replaces the function's body with one that runs `steps` for all lanes, under masks where they diverge.
void linearize(llvm::Function& function, llvm::ArrayRef<Step> steps, const Divergence& divergence,
               const PrivateAccesses& private_accesses, unsigned lanes);

}  // namespace skel::codegen::widening
