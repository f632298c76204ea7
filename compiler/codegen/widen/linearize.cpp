#include "compiler/codegen/widen/linearize.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ProfDataUtils.h>

#include <map>

#include "compiler/codegen/widen/widener.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// Code that costs more than this, in simple vector instructions, is worth a test that may skip it.
constexpr unsigned cheap_enough_to_blend = 12;
/// An edge is unlikely if it has at most one part in this many of its branch's weight.
constexpr std::uint64_t unlikely_odds = 64;

/// The lanes that wait at a step, and the values they bring for its phis.
struct Arrival {
  Mask mask;
  SmallVector<Value*, 4> values;
};

/// Every lane waits at exactly one of these steps.
using Waiting = std::map<StepIndex, Arrival>;

/// A block of the new code that has no terminator yet, and where the lanes stand at its end.
struct Path {
  BasicBlock* block;
  Waiting waiting;
};

unsigned cost_of(const Instruction& instruction) {
  if (isa<PHINode>(instruction) || instruction.isTerminator()) return 0;
  const auto* call = dyn_cast<CallInst>(&instruction);
  const bool is_slow = instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv ||
                       (call && call->getIntrinsicID() == Intrinsic::sqrt);
  return is_slow ? 8 : 1;
}

bool is_unlikely(const BasicBlock& block) {
  const BasicBlock* source = block.getSinglePredecessor();
  SmallVector<std::uint32_t, 2> weights;
  if (!source || !extractBranchWeights(*source->getTerminator(), weights)) return false;
  std::uint64_t total = 0;
  std::uint64_t own = 0;
  for (const auto& [successor, weight] : zip(successors(source), weights)) {
    total += weight;
    if (successor == &block) own = weight;
  }
  return own * unlikely_odds <= total;
}

class Linearizer {
 public:
  Linearizer(Function& function, ArrayRef<Step> steps, const Divergence& divergence,
             const PrivateAccesses& private_accesses, unsigned lanes)
      : function_(function),
        steps_(steps),
        divergence_(divergence),
        builder_(function.getContext(), TargetFolder(function.getDataLayout())),
        widener_(builder_, divergence, private_accesses, lanes),
        paths_(steps.size()),
        masks_(steps.size()),
        dominated_costs_(steps.size()) {
    for (StepIndex index = steps.size(); index-- > 1;) {
      if (steps[index].kind != Step::Kind::LoopEnd)
        for (const Instruction& instruction : *steps[index].block)
          dominated_costs_[index] += cost_of(instruction);
      dominated_costs_[steps[index].parent] += dominated_costs_[index];
    }
  }

  void run() {
    const SmallVector<BasicBlock*> originals(make_pointer_range(function_));
    BasicBlock* entry = BasicBlock::Create(function_.getContext(), "", &function_, originals.front());
    entry->takeName(originals.front());
    paths_.front().push_back({entry, {{0, {widener_.full_mask()}}}});
    for (StepIndex index = 0; index < steps_.size(); ++index) emit_step(index);
    for (BasicBlock* block : originals) block->dropAllReferences();
    for (BasicBlock* block : originals) block->eraseFromParent();
  }

 private:
  void emit_step(StepIndex index) {
    const Step& step = steps_[index];
    merge_paths(index);
    Arrival arrival = std::move(waiting_.extract(index).mapped());
    if (waiting_.empty()) {
      arrival.mask = widener_.full_mask();
    } else if (step.rejoins_parent) {
      arrival.mask = masks_[step.parent];
    }
    if (step.kind == Step::Kind::LoopEnd) return close_loop(step, arrival);

    if (step.kind == Step::Kind::LoopHeader) {
      open_loop(index, arrival);
    } else if (!arrival.mask.known_nonempty && should_skip_if_empty(index)) {
      skip_if_empty(step, arrival.mask);
    }
    masks_[index] = arrival.mask;
    for (const auto& [phi, value] : zip(step.block->phis(), arrival.values)) widener_.define(&phi, value);
    for (Instruction& instruction : *step.block)
      if (!isa<PHINode>(instruction) && !instruction.isTerminator())
        widener_.translate(instruction, arrival.mask);

    if (step.targets.empty()) {
      builder_.CreateRetVoid();
    } else if (divergence_.splits(step)) {
      emit_divergent_branch(step, arrival.mask);
    } else {
      emit_uniform_branch(step, arrival.mask);
    }
  }

  /// Hands the open block on to the earliest step at which lanes wait.
  void defer(BasicBlock* block, Waiting waiting) {
    const StepIndex next = waiting.begin()->first;
    paths_[next].push_back({block, std::move(waiting)});
  }

  BasicBlock* append_block(const Twine& name = "") {
    return BasicBlock::Create(function_.getContext(), name, &function_);
  }

  Arrival nobody_at(StepIndex index) const {
    Arrival arrival{Mask::of(Constant::getNullValue(widener_.full_mask().lanes->getType()))};
    for (const PHINode& phi : steps_[index].block->phis())
      arrival.values.push_back(PoisonValue::get(widener_.translated_type(&phi)));
    return arrival;
  }

  void merge_paths(StepIndex index) {
    std::vector<Path> paths = std::move(paths_[index]);
    const bool is_join = paths.size() > 1;
    BasicBlock* block = is_join ? append_block() : paths.front().block;
    if (!block->hasName() && steps_[index].kind == Step::Kind::Block) block->takeName(steps_[index].block);
    builder_.SetInsertPoint(block);
    waiting_ = paths.front().waiting;
    if (!is_join) return;

    for (const Path& path : paths) {
      BranchInst::Create(block, path.block);
      waiting_.insert(path.waiting.begin(), path.waiting.end());
    }
    for (auto& [target, merged] : waiting_) {
      SmallVector<const Arrival*> arrivals;
      for (Path& path : paths) {
        if (!path.waiting.contains(target)) path.waiting.emplace(target, nobody_at(target));
        arrivals.push_back(&path.waiting.at(target));
        merged.mask.known_nonempty &= arrivals.back()->mask.known_nonempty;
      }
      const auto merge = [&](function_ref<Value*(const Arrival*)> value_of) -> Value* {
        Value* first = value_of(arrivals.front());
        if (all_equal(map_range(arrivals, value_of))) return first;
        PHINode* phi = builder_.CreatePHI(first->getType(), paths.size());
        for (const auto& [path, arrival] : zip(paths, arrivals))
          phi->addIncoming(value_of(arrival), path.block);
        return phi;
      };
      merged.mask.lanes = merge([](const Arrival* arrival) { return arrival->mask.lanes; });
      for (std::size_t phi = 0; phi < merged.values.size(); ++phi)
        merged.values[phi] = merge([&](const Arrival* arrival) { return arrival->values[phi]; });
    }
  }

  bool should_skip_if_empty(StepIndex index) const {
    const Step& step = steps_[index];
    // With no lane active, a uniform condition may be poison, and a loop might never end.
    const bool has_uniform_branch = step.targets.size() > 1 && !divergence_.splits(step);
    const bool enters_loop =
        !step.targets.empty() && steps_[step.targets.front()].kind == Step::Kind::LoopHeader;
    return has_uniform_branch || enters_loop || dominated_costs_[index] > cheap_enough_to_blend ||
           is_unlikely(*step.block) || !all_of(drop_end(*step.block), runs_without_lanes);
  }

  void skip_if_empty(const Step& step, Mask& mask) {
    BasicBlock* active = append_block();
    BasicBlock* skipped = append_block();
    MDNode* weights =
        is_unlikely(*step.block) ? MDBuilder(function_.getContext()).createUnlikelyBranchWeights() : nullptr;
    builder_.CreateCondBr(any_active(builder_, mask), active, skipped, weights);
    defer(skipped, waiting_);
    if (step.block->hasName()) active->takeName(step.block);
    builder_.SetInsertPoint(active);
    mask.known_nonempty = true;
  }

  /// Sends the lanes of `mask` from `step` to wait at `target`.
  void send(Waiting& waiting, const Step& step, StepIndex target, Mask mask) {
    Arrival arrival{mask};
    for (const PHINode& phi : steps_[target].block->phis()) {
      Value* value = phi.getIncomingValueForBlock(step.block);
      arrival.values.push_back(divergence_.of(&phi).is_varying() ? widener_.vector(value)
                                                                 : widener_.scalar(value));
    }
    const auto [entry, is_first] = waiting.try_emplace(target, arrival);
    if (is_first) return;
    Arrival& earlier = entry->second;
    earlier.mask = either(builder_, earlier.mask, mask);
    for (const auto& [old, value] : zip(earlier.values, arrival.values))
      if (old != value && !isa<UndefValue>(value)) old = widener_.blend(mask, value, old);
  }

  void emit_uniform_branch(const Step& step, Mask mask) {
    if (step.targets.size() == 1) {
      send(waiting_, step, step.targets.front(), mask);
      return defer(builder_.GetInsertBlock(), std::move(waiting_));
    }
    Instruction* branch = builder_.Insert(step.block->getTerminator()->clone());
    branch->setOperand(0, widener_.scalar(branch->getOperand(0)));
    branch->setMetadata(LLVMContext::MD_loop, nullptr);
    SmallDenseMap<StepIndex, BasicBlock*> edges;
    for (const auto& [successor, target] : enumerate(step.targets)) {
      BasicBlock*& edge = edges[target];
      if (!edge) {
        edge = append_block();
        builder_.SetInsertPoint(edge);
        Waiting waiting = waiting_;
        send(waiting, step, target, mask);
        defer(edge, std::move(waiting));
      }
      branch->setSuccessor(successor, edge);
    }
  }

  void emit_divergent_branch(const Step& step, Mask mask) {
    Instruction* branch = step.block->getTerminator();
    Value* selector = widener_.vector(branch->getOperand(0));
    if (auto* choice = dyn_cast<SwitchInst>(branch)) {
      Value* unmatched = widener_.full_mask().lanes;
      for (const auto& option : choice->cases()) {
        Value* matches = builder_.CreateICmpEQ(selector, widener_.vector(option.getCaseValue()));
        send(waiting_, step, step.targets[option.getSuccessorIndex()], where(builder_, mask, matches));
        unmatched = builder_.CreateXor(unmatched, matches);
      }
      send(waiting_, step, step.targets.front(), where(builder_, mask, unmatched));
    } else {
      send(waiting_, step, step.targets[0], where(builder_, mask, selector));
      send(waiting_, step, step.targets[1], where(builder_, mask, builder_.CreateNot(selector)));
    }
    defer(builder_.GetInsertBlock(), std::move(waiting_));
  }

  /// What changes between iterations: the header's values and, if lanes leave early, all that records who.
  SmallVector<Value**> loop_state(StepIndex header, Arrival& arrival) {
    SmallVector<Value**> state(make_pointer_range(arrival.values));
    if (!divergence_.early_exits(header).empty()) state.push_back(&arrival.mask.lanes);
    for (const StepIndex exit : divergence_.early_exits(header)) {
      Arrival& left = waiting_.at(exit);
      state.push_back(&left.mask.lanes);
      append_range(state, make_pointer_range(left.values));
    }
    return state;
  }

  void open_loop(StepIndex index, Arrival& arrival) {
    for (const StepIndex exit : divergence_.early_exits(index)) waiting_.try_emplace(exit, nobody_at(exit));
    BasicBlock* preheader = builder_.GetInsertBlock();
    BasicBlock* header = open_loops_.emplace_back(append_block());
    header->takeName(steps_[index].block);
    builder_.CreateBr(header);
    builder_.SetInsertPoint(header);
    for (Value** value : loop_state(index, arrival)) {
      PHINode* phi = builder_.CreatePHI((*value)->getType(), 2);
      phi->addIncoming(std::exchange(*value, phi), preheader);
    }
  }

  void close_loop(const Step& end, Arrival& arrival) {
    BasicBlock* header = open_loops_.pop_back_val();
    for (const auto& [phi, value] : zip(header->phis(), loop_state(end.parent, arrival)))
      phi.addIncoming(*value, builder_.GetInsertBlock());

    Instruction* back_edge = nullptr;
    if (arrival.mask.known_nonempty) {
      back_edge = builder_.CreateBr(header);
    } else {
      BasicBlock* finished = append_block();
      back_edge = builder_.CreateCondBr(any_active(builder_, arrival.mask), header, finished);
      defer(finished, std::move(waiting_));
    }
    for (const BasicBlock* source : predecessors(end.block))
      back_edge->copyMetadata(*source->getTerminator(), LLVMContext::MD_loop);
  }

  Function& function_;
  ArrayRef<Step> steps_;
  const Divergence& divergence_;
  Builder builder_;
  Widener widener_;
  /// For each step: the paths that lead to it, the mask it ran under, and the cost of all it dominates.
  std::vector<std::vector<Path>> paths_;
  std::vector<Mask> masks_;
  std::vector<unsigned> dominated_costs_;
  /// The lanes that are not running the current step.
  Waiting waiting_;
  SmallVector<BasicBlock*> open_loops_;
};

}  // namespace

void linearize(Function& function, ArrayRef<Step> steps, const Divergence& divergence,
               const PrivateAccesses& private_accesses, unsigned lanes) {
  Linearizer(function, steps, divergence, private_accesses, lanes).run();
}

}  // namespace skel::codegen::widening
