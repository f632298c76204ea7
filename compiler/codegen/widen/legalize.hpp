#pragma once

namespace llvm {
class Function;
class TargetTransformInfo;
}  // namespace llvm

namespace skel::codegen::widening {

/// Expands the masked loads, masked stores, gathers and scatters that `target` has no fast instruction for.
void legalize_accesses(llvm::Function& function, const llvm::TargetTransformInfo& target);

/// On a target with no mask registers, keeps masks as vectors of integers, as its comparisons make them.
void legalize_masks(llvm::Function& function, const llvm::TargetTransformInfo& target);

}  // namespace skel::codegen::widening
