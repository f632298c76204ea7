#include "compiler/codegen/widen/steps.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace skel::codegen::widening {
namespace {

using namespace llvm;

BasicBlock* parent_of(BasicBlock* block, const DominatorTree& dominators, const LoopInfo& loops) {
  BasicBlock* parent = dominators.getNode(block)->getIDom()->getBlock();
  for (const Loop* loop = loops.getLoopFor(parent); loop && !loop->contains(block);
       loop = loop->getParentLoop())
    parent = loop->getLoopPreheader();
  return parent;
}

std::vector<Step> walk_dominators(Function& function, const DominatorTree& dominators,
                                  const LoopInfo& loops) {
  // Each list is in post-order, which the stack reverses.
  DenseMap<BasicBlock*, SmallVector<BasicBlock*, 2>> children;
  for (BasicBlock* block : post_order(&function))
    if (!block->isEntryBlock()) children[parent_of(block, dominators, loops)].push_back(block);

  std::vector<Step> steps;
  std::vector<Step> stack{{.block = &function.getEntryBlock()}};
  while (!stack.empty()) {
    const auto index = static_cast<StepIndex>(steps.size());
    Step& step = steps.emplace_back(std::move(stack.back()));
    stack.pop_back();
    if (step.kind == Step::Kind::LoopEnd) continue;
    if (loops.isLoopHeader(step.block)) {
      step.kind = Step::Kind::LoopHeader;
      stack.push_back({.kind = Step::Kind::LoopEnd, .block = step.block, .parent = index});
    }
    for (BasicBlock* child : children[step.block]) stack.push_back({.block = child, .parent = index});
  }
  return steps;
}

void connect(std::vector<Step>& steps) {
  // Going backward, a header's entry names the loop's end until the header itself is passed.
  DenseMap<const BasicBlock*, StepIndex> target_of;
  for (StepIndex index = steps.size(); index-- > 0;) {
    Step& step = steps[index];
    if (step.kind != Step::Kind::LoopEnd)
      for (const BasicBlock* successor : successors(step.block))
        step.targets.push_back(target_of.at(successor));
    target_of[step.block] = index;
  }
}

void find_exits(std::vector<Step>& steps) {
  for (StepIndex end = 0; end < steps.size(); ++end) {
    if (steps[end].kind != Step::Kind::LoopEnd) continue;
    auto& exits = steps[steps[end].parent].exits;
    for (StepIndex index = steps[end].parent; index < end; ++index)
      for (const StepIndex target : steps[index].targets)
        if (target > end && !is_contained(exits, target)) exits.push_back(target);
  }
}

/// A step rejoins its parent if no edge from between the two jumps over it.
void find_rejoins(std::vector<Step>& steps) {
  std::vector<StepIndex> farthest;
  farthest.reserve(steps.size());
  for (const Step& step : steps) farthest.push_back(step.targets.empty() ? 0 : *max_element(step.targets));
  std::vector<StepIndex> farthest_below = farthest;
  for (StepIndex index = steps.size(); index-- > 1;) {
    StepIndex& above = farthest_below[steps[index].parent];
    above = std::max(above, farthest_below[index]);
  }
  for (StepIndex index = 1; index < steps.size(); ++index) {
    StepIndex& so_far = farthest[steps[index].parent];
    steps[index].rejoins_parent = so_far <= index;
    so_far = std::max(so_far, farthest_below[index]);
  }
}

}  // namespace

std::vector<Step> order_steps(Function& function, const DominatorTree& dominators, const LoopInfo& loops) {
  std::vector<Step> steps = walk_dominators(function, dominators, loops);
  connect(steps);
  find_exits(steps);
  find_rejoins(steps);
  return steps;
}

}  // namespace skel::codegen::widening
