#include "compiler/codegen/widen/normalize.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LazyValueInfo.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/widen.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// What these say of one lane need not hold of the widened code.
void drop_hints(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (intrinsic && intrinsic->isAssumeLikeIntrinsic() && intrinsic->getType()->isVoidTy())
      instruction.eraseFromParent();
  }
}

void unify_exits(Function& function) {
  SmallVector<Instruction*> exits;
  for (BasicBlock& block : function) {
    Instruction* last = block.getTerminator();
    if (isa<ReturnInst, UnreachableInst>(last)) {
      exits.push_back(last);
    } else if (!isa<BranchInst, SwitchInst>(last)) {
      refuse(*last, "only branches and switches may transfer control");
    }
  }
  if (exits.size() <= 1) return;
  BasicBlock* exit = BasicBlock::Create(function.getContext(), "exit", &function);
  ReturnInst::Create(function.getContext(), exit);
  for (Instruction* old : exits) ReplaceInstWithInst(old, BranchInst::Create(exit));
}

bool is_irreducible(const Function& function, const LoopInfo& loops) {
  ReversePostOrderTraversal<const Function*> order(&function);
  return containsIrreducibleCFG<const BasicBlock*>(order, loops);
}

void make_reducible(Function& function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return LazyValueAnalysis(); });
  analyses.registerPass([] { return LoopAnalysis(); });
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return TargetLibraryAnalysis(); });
  analyses.invalidate(function, LowerSwitchPass().run(function, analyses));
  FixIrreduciblePass().run(function, analyses);
}

/// Fails if the pointer is put to any other use, such as escaping.
bool collect_accesses(Instruction& pointer, SmallVectorImpl<Instruction*>& accesses) {
  return all_of(pointer.uses(), [&](const Use& use) {
    auto* user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst>(user)) return collect_accesses(*user, accesses);
    accesses.push_back(user);
    return isa<LoadInst>(user) ||
           (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex());
  });
}

/// Accesses of one size, aligned to it, never straddle two elements.
bool are_whole_elements(ArrayRef<Instruction*> accesses, const DataLayout& layout) {
  const auto size_of = [&](Instruction* access) { return layout.getTypeStoreSize(getLoadStoreType(access)); };
  return all_of(accesses, [&](Instruction* access) {
    return size_of(access) == size_of(accesses.front()) && isPowerOf2_64(size_of(access)) &&
           getLoadStoreAlignment(access).value() >= size_of(access);
  });
}

Value* offset_from_alloca(IRBuilder<>& builder, const DataLayout& layout, Value* pointer) {
  auto* step = dyn_cast<GetElementPtrInst>(pointer);
  if (!step) return builder.getInt64(0);
  Value* before = offset_from_alloca(builder, layout, step->getPointerOperand());
  return builder.CreateAdd(before, emitGEPOffset(&builder, layout, step));
}

void interleave(Instruction& access, AllocaInst& memory, Value* lane, unsigned lanes) {
  const DataLayout& layout = access.getDataLayout();
  IRBuilder<> builder(&access);
  Value* offset = offset_from_alloca(builder, layout, getLoadStorePointerOperand(&access));
  Value* row = builder.CreatePtrAdd(&memory, builder.CreateMul(offset, builder.getInt64(lanes)));
  Value* element = builder.CreateGEP(getLoadStoreType(&access), row, lane);
  const Align alignment(layout.getTypeStoreSize(getLoadStoreType(&access)));
  if (auto* load = dyn_cast<LoadInst>(&access)) {
    load->setOperand(LoadInst::getPointerOperandIndex(), element);
    load->setAlignment(alignment);
  } else {
    access.setOperand(StoreInst::getPointerOperandIndex(), element);
    cast<StoreInst>(access).setAlignment(alignment);
  }
}

void share(AllocaInst& variable, unsigned lanes, PrivateAccesses& interleaved) {
  const DataLayout& layout = variable.getDataLayout();
  const std::optional<TypeSize> size = variable.getAllocationSize(layout);
  if (!size) refuse(variable, "private memory needs a constant size");

  IRBuilder<> builder(&*variable.getFunction()->getEntryBlock().begin());
  Type* part = ArrayType::get(builder.getInt8Ty(), alignTo(size->getFixedValue(), variable.getAlign()));
  AllocaInst* memory = builder.CreateAlloca(ArrayType::get(part, lanes), nullptr, variable.getName());
  memory->setAlignment(std::max(variable.getAlign(), Align(cache_line_bytes)));
  Value* lane = builder.CreateCall(variable.getModule()->getOrInsertFunction(
      std::string(lane_function_prefix) + "i64", builder.getInt64Ty()));

  SmallVector<Instruction*> accesses;
  if (collect_accesses(variable, accesses) && are_whole_elements(accesses, layout)) {
    for (Instruction* access : accesses) interleave(*access, *memory, lane, lanes);
    interleaved.insert(accesses.begin(), accesses.end());
  } else {
    variable.replaceAllUsesWith(builder.CreateGEP(part, memory, lane));
  }
}

}  // namespace

void normalize_control_flow(Function& function, DominatorTree& dominators, LoopInfo& loops) {
  EliminateUnreachableBlocks(function);
  drop_hints(function);
  unify_exits(function);
  const auto analyze = [&] {
    dominators.recalculate(function);
    loops.releaseMemory();
    loops.analyze(dominators);
  };
  analyze();
  if (is_irreducible(function, loops)) {
    make_reducible(function);
    analyze();
    if (is_irreducible(function, loops)) refuse(function, "it has a loop with several entries");
  }
  for (Loop* loop : to_vector(loops))
    simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
}

PrivateAccesses share_private_memory(Function& function, DominatorTree& dominators, unsigned lanes) {
  SmallVector<AllocaInst*> scalars;
  SmallVector<AllocaInst*> arrays;
  for (Instruction& instruction : instructions(function)) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (variable && !variable->getMetadata(shared_metadata))
      (isAllocaPromotable(variable) ? scalars : arrays).push_back(variable);
  }
  PromoteMemToReg(scalars, dominators);
  PrivateAccesses interleaved;
  for (AllocaInst* variable : arrays) share(*variable, lanes, interleaved);
  return interleaved;
}

}  // namespace skel::codegen::widening
