#pragma once

#include <llvm/ADT/SmallVector.h>

#include <vector>

namespace llvm {
class BasicBlock;
class DominatorTree;
class Function;
class LoopInfo;
}  // namespace llvm

namespace skel::codegen::widening {

using StepIndex = unsigned;

/// A place where lanes can wait for their turn.
struct Step {
  enum class Kind {
    Block,
    LoopHeader,
    /// Follows the last block of a loop, and is the target of its back edge. `block` is the loop's header.
    LoopEnd,
  };

  Kind kind = Kind::Block;
  llvm::BasicBlock* block = nullptr;
  /// The nearest dominator that is not in a deeper loop. For the end of a loop, its header.
  StepIndex parent = 0;
  /// Whether every lane that runs the parent comes here.
  bool rejoins_parent = false;
  /// One for each successor. All are later steps.
  llvm::SmallVector<StepIndex, 2> targets;
  /// For a loop header: where lanes go when they leave the loop.
  llvm::SmallVector<StepIndex, 2> exits;
};

/// Sorts the blocks topologically, keeping together each loop and all that each step dominates.
///
/// Widened code always runs the earliest step at which lanes wait. In this order that reunites lanes as soon
/// as possible, keeps uniform branches, and leaves each definition dominating its uses. See Moll and Hack,
/// "Partial Control-Flow Linearization" (PLDI 2018). Unlike there, divergent loops need no rewriting first.
std::vector<Step> order_steps(llvm::Function& function, const llvm::DominatorTree& dominators,
                              const llvm::LoopInfo& loops);

}  // namespace skel::codegen::widening
