#include "compiler/codegen/widen/widen.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/legalize.hpp"
#include "compiler/codegen/widen/linearize.hpp"

namespace skel::codegen {
namespace {

using namespace llvm;
using namespace widening;

constexpr unsigned most_lanes = 64;

/// Lets LLVM's value tracking prove that arithmetic on lane numbers does not wrap.
void bound_lane_numbers(Function& function, unsigned lanes) {
  for (Instruction& instruction : instructions(function)) {
    if (!is_lane_number(instruction)) continue;
    const unsigned bits = instruction.getType()->getIntegerBitWidth();
    instruction.setMetadata(LLVMContext::MD_range,
                            MDBuilder(function.getContext()).createRange(APInt(bits, 0), APInt(bits, lanes)));
  }
}

/// A narrow index is extended anyway. Spelling that out lets the analysis see through it.
void extend_indices(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    if (!isa<GetElementPtrInst>(instruction)) continue;
    IRBuilder<> builder(&instruction);
    for (Use& index : drop_begin(instruction.operands()))
      if (!isa<Constant>(index) && index->getType()->isIntegerTy())
        index = builder.CreateSExtOrTrunc(index, builder.getInt64Ty());
  }
}

void remove_empty_blocks(Function& function) {
  for (BasicBlock& block : make_early_inc_range(drop_begin(function))) {
    const auto* branch = dyn_cast<BranchInst>(&block.front());
    if (branch && branch->isUnconditional()) TryToSimplifyUncondBranchFromEmptyBlock(&block);
  }
}

}  // namespace

void widen(Function& function, unsigned lanes) {
  if (!isPowerOf2_32(lanes) || lanes > most_lanes)
    refuse(function, "the lane count must be a power of two up to 64");
  if (function.isDeclaration() || !function.getReturnType()->isVoidTy())
    refuse(function, "it must have a body and return void");

  DominatorTree dominators;
  LoopInfo loops;
  normalize_control_flow(function, dominators, loops);
  const PrivateAccesses private_accesses = share_private_memory(function, dominators, lanes);
  bound_lane_numbers(function, lanes);
  extend_indices(function);
  // Last, so that every value that leaves a loop does so through a phi, which can hold each lane's own.
  for (Loop* loop : loops) formLCSSARecursively(*loop, dominators, &loops, nullptr);

  const std::vector<Step> steps = order_steps(function, dominators, loops);
  const Divergence divergence(steps);
  linearize(function, steps, divergence, private_accesses, lanes);
  remove_dead_code(function);
  remove_empty_blocks(function);
}

void legalize_vectors(Function& function, const TargetTransformInfo& target) {
  legalize_accesses(function, target);
  legalize_divisions(function);
  legalize_masks(function, target);
  remove_dead_code(function);
}

}  // namespace skel::codegen
