#pragma once

#include <llvm/ADT/SmallPtrSet.h>

namespace llvm {
class DominatorTree;
class Function;
class Instruction;
class LoopInfo;
}  // namespace llvm

namespace skel::codegen::widening {

/// Leaves at most one `ret`, and natural loops that have a preheader, one latch and exits of their own.
/// Fills `dominators` and `loops` for the result.
void normalize_control_flow(llvm::Function& function, llvm::DominatorTree& dominators, llvm::LoopInfo& loops);

/// Loads and stores of interleaved private memory.
using PrivateAccesses = llvm::SmallPtrSet<const llvm::Instruction*, 16>;

/// Turns each private `alloca` into registers, or into a shared one in which the lane's number picks its
/// part. Where it can, it interleaves the parts, so that the lanes' elements at one index form a vector.
PrivateAccesses share_private_memory(llvm::Function& function, llvm::DominatorTree& dominators,
                                     unsigned lanes);

}  // namespace skel::codegen::widening
