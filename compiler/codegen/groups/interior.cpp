#include "compiler/codegen/groups/interior.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/ModRef.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/dialect.hpp"
#include "compiler/codegen/groups/queries.hpp"
#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/widen.hpp"

namespace skel::codegen::groups {
namespace {

using namespace llvm;

/// A longer kernel would take too long to compile twice, and has little to gain.
constexpr unsigned longest_copied = 1500;
/// Every vector pays for each test, even of code that it does not reach.
constexpr unsigned most_tests = 48;
/// Dividing by a constant of fewer vectors than this seldom gives all lanes one quotient.
constexpr unsigned shortest_row = 4;

/// Moves what depends only on ids and arguments to the entry block, and there tests what it assumes of it.
/// Such a value is *uniform*, or *linear* in the lane's number.
class Specializer {
 public:
  Specializer(BasicBlock& entry, unsigned lanes)
      : builder_(entry.getTerminator()), lanes_(lanes), fails_(builder_.getFalse()) {}

  void visit(Instruction& instruction) {
    if (widening::is_lane_number(instruction)) {
      hoist(instruction);
      in_first_lane_[&instruction] = Constant::getNullValue(instruction.getType());
      return;
    }
    if (auto* choice = dyn_cast<SelectInst>(&instruction); choice && guards_quotient(*choice)) {
      fails_ = builder_.CreateOr(fails_, builder_.CreateFreeze(choice->getCondition()));
      return choice->replaceAllUsesWith(choice->getFalseValue());
    }
    const auto is_known = [&](const Value* value) { return is_uniform(value) || is_linear(value); };
    if (!instruction.getType()->isIntegerTy() || isa<PHINode>(instruction) ||
        instruction.mayReadOrWriteMemory() || !all_of(instruction.operand_values(), is_known))
      return;
    if (none_of(instruction.operand_values(), [&](const Value* value) { return is_linear(value); })) {
      if (isSafeToSpeculativelyExecute(&instruction)) uniform_.insert(hoist(instruction));
    } else if (stays_linear(instruction)) {
      add_linear(hoist(instruction));
    } else if (tests_ < most_tests) {
      if (Value* assumed = assume(instruction)) {
        ++tests_;
        instruction.replaceAllUsesWith(assumed);
      }
    }
  }

  bool has_assumed() const { return tests_ > 0; }
  /// Whether some assumption is wrong of this vector.
  Value* fails() { return in_any_lane_ ? builder_.CreateOr(fails_, any(in_any_lane_)) : fails_; }

 private:
  bool is_uniform(const Value* value) const { return !isa<Instruction>(value) || uniform_.contains(value); }
  bool is_linear(const Value* value) const { return in_first_lane_.contains(value); }

  Instruction* hoist(Instruction& instruction) {
    if (instruction.getParent() != builder_.GetInsertBlock())
      instruction.moveBefore(&*builder_.GetInsertPoint());
    return &instruction;
  }

  Value* add_linear(Value* value) {
    Instruction* first = cast<Instruction>(value)->clone();
    for (Use& operand : first->operands())
      if (is_linear(operand)) operand = in_first_lane_.at(operand);
    first->dropPoisonGeneratingFlags();
    in_first_lane_[value] = builder_.Insert(first);
    return value;
  }

  /// As the front end does for divisors that would trap.
  bool guards_quotient(const SelectInst& choice) const {
    return is_uniform(choice.getCondition()) && quotients_.contains(choice.getFalseValue());
  }

  bool stays_linear(const Instruction& instruction) const {
    switch (instruction.getOpcode()) {
      case Instruction::Add:
      case Instruction::Sub: return true;
      case Instruction::Or: return cast<PossiblyDisjointInst>(instruction).isDisjoint();
      case Instruction::Mul: return any_of(instruction.operand_values(), IsaPred<ConstantInt>);
      case Instruction::Shl: return isa<ConstantInt>(instruction.getOperand(1));
      case Instruction::Trunc: return instruction.getType()->isIntegerTy(32);
      case Instruction::Select:
        return is_linear(instruction.getOperand(1)) && is_linear(instruction.getOperand(2));
      case Instruction::SExt:
      case Instruction::ZExt:
        return instruction.hasMetadata(small_index_metadata) || is_id(instruction.getOperand(0));
      default: return false;
    }
  }

  static bool is_id(const Value* value) {
    const auto* sum = dyn_cast<OverflowingBinaryOperator>(value);
    return widening::is_lane_number(*value) || (sum && sum->hasNoSignedWrap() && sum->hasNoUnsignedWrap() &&
                                                sum->getOpcode() == Instruction::Add);
  }

  /// What the instruction gives in the interior, or null.
  Value* assume(Instruction& instruction) {
    if (isa<ICmpInst>(instruction)) return assume_agreement(instruction);
    if (isa<SExtInst, ZExtInst>(instruction)) return assume_small(instruction);
    if (instruction.isIntDivRem()) return assume_one_quotient(instruction);
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (isa<SelectInst, MinMaxIntrinsic>(instruction) || (call && call->getIntrinsicID() == Intrinsic::abs))
      return assume_no_clamp(instruction);
    return nullptr;
  }

  Value* assume_agreement(const Instruction& comparison) {
    Value* holds = builder_.CreateFreeze(builder_.Insert(comparison.clone()));
    Value* somewhere = any(holds);
    fails_ = builder_.CreateOr(fails_, builder_.CreateAnd(somewhere, any(builder_.CreateNot(holds))));
    uniform_.insert(somewhere);
    return somewhere;
  }

  Value* assume_small(const Instruction& extension) {
    Value* index = extension.getOperand(0);
    if (!index->getType()->isIntegerTy(32) || !extension.getType()->isIntegerTy(64)) return nullptr;
    constexpr std::uint32_t bound = 1U << 30;
    fail_where(builder_.CreateICmpUGE(builder_.CreateAdd(index, builder_.getInt32(bound)),
                                      builder_.getInt32(2 * bound)));
    if (isa<ZExtInst>(extension)) fail_where(builder_.CreateIsNeg(index));
    Instruction* small = builder_.Insert(extension.clone());
    small->setMetadata(small_index_metadata, MDNode::get(builder_.getContext(), {}));
    return add_linear(small);
  }

  Value* assume_no_clamp(Instruction& clamp) {
    const SmallVector<Value*, 2> linear(
        make_filter_range(clamp.operand_values(), [&](const Value* value) { return is_linear(value); }));
    if (linear.size() != 1) return nullptr;
    Value* plain = linear.front();
    fail_where(builder_.CreateICmpNE(builder_.Insert(clamp.clone()), plain));
    return plain;
  }

  /// As when a flat id is split into a row and a column, or wrapped around a border.
  Value* assume_one_quotient(const Instruction& division) {
    Value* dividend = division.getOperand(0);
    Value* divisor = division.getOperand(1);
    const auto* constant = dyn_cast<ConstantInt>(divisor);
    if (!is_uniform(divisor) || (constant && constant->getValue().slt(shortest_row * lanes_))) return nullptr;
    const unsigned opcode = division.getOpcode();
    // With both at least zero, and the divisor above it, the signs of the operation do not matter.
    divisor = builder_.CreateFreeze(divisor);
    Value* safe =
        builder_.CreateBinaryIntrinsic(Intrinsic::smax, divisor, ConstantInt::get(divisor->getType(), 1));
    fails_ = builder_.CreateOr(fails_, builder_.CreateICmpNE(safe, divisor));
    fail_where(builder_.CreateIsNeg(dividend));
    Value* quotient = builder_.CreateUDiv(builder_.CreateFreeze(in_first_lane_.at(dividend)), safe);
    Value* row_start = builder_.CreateMul(quotient, safe);
    Value* remainder = add_linear(builder_.CreateSub(dividend, row_start));
    fail_where(builder_.CreateICmpUGE(remainder, safe));
    uniform_.insert(quotient);
    quotients_.insert(quotient);
    return opcode == Instruction::SDiv || opcode == Instruction::UDiv ? quotient : remainder;
  }

  void fail_where(Value* condition) {
    condition = builder_.CreateFreeze(condition);
    in_any_lane_ = in_any_lane_ ? builder_.CreateOr(in_any_lane_, condition) : condition;
  }

  Value* any(Value* condition) {
    return convergent(
        call_external(builder_, any_function, builder_.getInt1Ty(), {condition}, MemoryEffects::none()));
  }

  IRBuilder<> builder_;
  unsigned lanes_;
  unsigned tests_ = 0;
  Value* fails_;
  Value* in_any_lane_ = nullptr;
  DenseSet<const Value*> uniform_;
  DenseSet<const Value*> quotients_;
  /// The linear values.
  DenseMap<const Value*, Value*> in_first_lane_;
};

/// Leaves in the entry block only the variables, and what `remaining` needs. Gives the rest's first block.
BasicBlock* split_off_body(Function& function, Value* remaining) {
  BasicBlock& entry = function.getEntryBlock();
  BasicBlock* body = entry.splitBasicBlock(entry.begin(), "body");
  const auto keep = [&](auto& self, Value* value) -> void {
    auto* instruction = dyn_cast_or_null<Instruction>(value);
    if (!instruction || instruction->getParent() == &entry) return;
    for (Value* operand : instruction->operand_values()) self(self, operand);
    instruction->moveBefore(entry.getTerminator());
  };
  for (Instruction& instruction : make_early_inc_range(*body))
    if (isa<AllocaInst>(instruction)) keep(keep, &instruction);
  keep(keep, remaining);
  return body;
}

/// Gives the first block of a copy of all but the entry block.
BasicBlock* copy_body(Function& function) {
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks(make_pointer_range(drop_begin(function)));
  for (BasicBlock*& block : blocks) {
    BasicBlock* copy = CloneBasicBlock(block, copies, ".border", &function);
    copies[std::exchange(block, copy)] = copy;
  }
  remapInstructionsInBlocks(blocks, copies);
  return blocks.front();
}

BasicBlock* mask_lanes(BasicBlock* body, Value* remaining) {
  if (!remaining) return body;
  Function* function = body->getParent();
  BasicBlock* exit = BasicBlock::Create(function->getContext(), "beyond", function);
  ReturnInst::Create(function->getContext(), exit);
  IRBuilder<> builder(BasicBlock::Create(function->getContext(), "partial", function));
  builder.CreateCondBr(builder.CreateICmpSLT(lane_number(builder), remaining), body, exit);
  return builder.GetInsertBlock();
}

}  // namespace

void guard_lanes(Function& function, Value* remaining, unsigned lanes, bool may_copy) {
  BasicBlock& entry = function.getEntryBlock();
  BasicBlock* body = split_off_body(function, remaining);
  if (!may_copy || function.getInstructionCount() > longest_copied)
    return entry.getTerminator()->setSuccessor(0, mask_lanes(body, remaining));

  BasicBlock* border = mask_lanes(copy_body(function), remaining);
  SmallVector<Instruction*> order;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
    append_range(order, make_pointer_range(*block));
  Specializer specializer(entry, lanes);
  for (Instruction* instruction : order) specializer.visit(*instruction);
  if (!remaining && !specializer.has_assumed()) return;

  Value* fails = specializer.fails();
  IRBuilder<> builder(entry.getTerminator());
  if (remaining) fails = builder.CreateOr(fails, builder.CreateICmpSLT(remaining, builder.getInt32(lanes)));
  ReplaceInstWithInst(entry.getTerminator(), BranchInst::Create(border, body, fails));
}

}  // namespace skel::codegen::groups
