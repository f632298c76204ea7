#include "compiler/codegen/groups/crossings.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/codegen/groups/queries.hpp"
#include "compiler/codegen/widen/divergence.hpp"
#include "compiler/codegen/widen/normalize.hpp"

namespace skel::codegen::groups {
namespace {

using namespace llvm;

/// In instructions. Most of an address folds into its access or leaves the loop, so this is generous.
constexpr unsigned dearest_to_recompute = 16;
constexpr unsigned too_dear = dearest_to_recompute + 1;

}  // namespace

Crossings::Crossings(Function& function, const Instruction& vector) : vector_(vector) {
  if (none_of(instructions(function), is_barrier)) return;
  split_and_analyze(function);
  for (Instruction& instruction : instructions(function))
    if (&instruction != &vector) trace(instruction);
}

// Vectors differ within a group as lanes do within a vector, so the same analysis serves.
void Crossings::split_and_analyze(Function& function) {
  DominatorTree dominators;
  LoopInfo loops;
  widening::normalize_control_flow(function, dominators, loops);
  for (Instruction* call :
       to_vector(make_pointer_range(make_filter_range(instructions(function), is_barrier)))) {
    BasicBlock* resume = SplitBlock(call->getParent(), call, &dominators, &loops, nullptr, "resume");
    call->eraseFromParent();
    barrier_before_[resume] = barriers_.size();
    barriers_.push_back({resume});
  }
  for (Loop* loop : loops) formLCSSARecursively(*loop, dominators, &loops, nullptr);

  const std::vector<widening::Step> steps = widening::order_steps(function, dominators, loops);
  const widening::Divergence divergence(steps);
  for (const auto& [index, step] : enumerate(steps))
    if (barrier_before_.contains(step.block) && !divergence.has_all_lanes(index)) is_in_step_ = false;
  if (!is_in_step_) return;
  for (const Instruction& instruction : instructions(function))
    if (divergence.of(&instruction).is_uniform()) uniform_.insert(&instruction);
}

// Walks back from the uses to the definition.
void Crossings::trace(Instruction& value) {
  SmallVector<const BasicBlock*> unvisited;
  for (const Use& use : value.uses()) {
    const auto* phi = dyn_cast<PHINode>(use.getUser());
    unvisited.push_back(phi ? phi->getIncomingBlock(use) : cast<Instruction>(use.getUser())->getParent());
  }
  SmallPtrSet<const BasicBlock*, 8> visited{value.getParent()};
  while (!unvisited.empty()) {
    const BasicBlock* block = unvisited.pop_back_val();
    if (!visited.insert(block).second) continue;
    if (const auto found = barrier_before_.find(block); found != barrier_before_.end())
      add(barriers_[found->second], value);
    append_range(unvisited, predecessors(block));
  }
}

void Crossings::add(Barrier& barrier, Instruction& value) {
  if (&value == &vector_ || barrier.values.contains(&value)) return;
  const unsigned cost = recomputing_cost(&value);
  if (cost > 0 && cost <= dearest_to_recompute) {
    crossings_[&value] = Crossing::Recomputed;
    for (Value* operand : value.operand_values())
      if (auto* instruction = dyn_cast<Instruction>(operand)) add(barrier, *instruction);
  } else {
    crossings_[&value] = uniform_.contains(&value) ? Crossing::KeptOnce : Crossing::KeptByEachVector;
  }
  barrier.values.insert(&value);
}

// Zero for what is at hand anyway. A broadcast is made again, so as not to hold a vector register.
unsigned Crossings::recomputing_cost(const Value* value) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || instruction == &vector_) return 0;
  if (uniform_.contains(value) && !value->getType()->isVectorTy()) return 0;
  if (isa<PHINode, FreezeInst>(instruction) || instruction->mayReadOrWriteMemory() ||
      !isSafeToSpeculativelyExecute(instruction))
    return too_dear;
  if (const auto known = costs_.find(value); known != costs_.end()) return known->second;
  unsigned cost = 1;
  for (const Value* operand : instruction->operand_values()) cost += recomputing_cost(operand);
  return costs_[value] = std::min(cost, too_dear);
}

}  // namespace skel::codegen::groups
