#pragma once

namespace llvm {
class Function;
class TargetTransformInfo;
}  // namespace llvm

namespace skel::codegen::widening {

/// Expands the masked loads, masked stores, gathers and scatters that `target` has no fast instruction for.
void legalize_accesses(llvm::Function& function, const llvm::TargetTransformInfo& target);

/// Vector units divide only floats, so LLVM would divide integers one lane at a time.
void legalize_divisions(llvm::Function& function);

/// On a target with no mask registers, keeps masks as vectors of integers, as its comparisons make them.
void legalize_masks(llvm::Function& function, const llvm::TargetTransformInfo& target);

}  // namespace skel::codegen::widening
