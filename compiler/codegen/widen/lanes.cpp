#include "compiler/codegen/widen/lanes.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/codegen/widen/widen.hpp"
#include "skel/error.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

bool calls(const Value& value, std::string_view prefix) {
  const auto* call = dyn_cast<CallInst>(&value);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isIntrinsic() && callee->getName().starts_with(prefix);
}

unsigned width_of(Mask mask) { return cast<FixedVectorType>(mask.lanes->getType())->getNumElements(); }

Value* bits_of(Builder& builder, Mask mask) {
  return builder.CreateBitCast(mask.lanes, builder.getIntNTy(width_of(mask)));
}

Value* word_of(Builder& builder, Mask mask) {
  return builder.CreateZExt(bits_of(builder, mask), builder.getInt64Ty());
}

}  // namespace

void refuse(const Function& function, std::string_view reason) {
  throw CompileError(fmt::format("cannot vectorise {}: {}", function.getName().str(), reason));
}

void refuse(const Instruction& instruction, std::string_view reason) {
  std::string text;
  raw_string_ostream(text) << instruction;
  refuse(*instruction.getFunction(), fmt::format("{}, at `{}`", reason, StringRef(text).trim().str()));
}

bool is_lane_number(const Value& value) { return calls(value, lane_function_prefix); }
bool is_shuffle(const Value& value) { return calls(value, shuffle_function_prefix); }
bool is_any(const Value& value) { return calls(value, any_function); }

Mask Mask::of(Value* lanes) {
  const auto* constant = dyn_cast<Constant>(lanes);
  return {lanes, constant && !constant->containsConstantExpression() && !constant->isNullValue() &&
                     !constant->containsUndefOrPoisonElement()};
}

bool Mask::is_full() const {
  const auto* constant = dyn_cast<Constant>(lanes);
  return constant && constant->isAllOnesValue();
}

Mask where(Builder& builder, Mask mask, Value* condition) {
  return Mask::of(mask.is_full() ? condition : builder.CreateLogicalAnd(mask.lanes, condition));
}

Mask either(Builder& builder, Mask first, Mask second) {
  return {builder.CreateOr(first.lanes, second.lanes), first.known_nonempty || second.known_nonempty};
}

Value* any_active(Builder& builder, Mask mask) {
  return builder.CreateIsNotNull(bits_of(builder, mask), "any");
}

Value* all_active(Builder& builder, Mask mask) {
  Value* bits = bits_of(builder, mask);
  return builder.CreateICmpEQ(bits, Constant::getAllOnesValue(bits->getType()), "all");
}

Value* last_active(Builder& builder, Mask mask) {
  Value* word = word_of(builder, mask);
  if (const auto* constant = dyn_cast<ConstantInt>(word))
    return builder.getInt64(constant->getValue().logBase2());
  return builder.CreateXor(builder.CreateBinaryIntrinsic(Intrinsic::ctlz, word, builder.getTrue()), 63);
}

Constant* lane_offsets(Type* element, unsigned lanes, std::uint64_t stride) {
  SmallVector<Constant*, 64> offsets;
  for (unsigned lane = 0; lane < lanes; ++lane) offsets.push_back(ConstantInt::get(element, lane * stride));
  return ConstantVector::get(offsets);
}

BasicBlock* add_block(Builder& builder, const Twine& name) {
  BasicBlock* current = builder.GetInsertBlock();
  return BasicBlock::Create(builder.getContext(), name, current->getParent(), current->getNextNode());
}

Value* for_each_active(Builder& builder, Mask mask, Value* initial, LaneBody body) {
  Value* word = word_of(builder, mask);
  if (const auto* constant = dyn_cast<ConstantInt>(word); constant && constant->getValue().isPowerOf2())
    return body(last_active(builder, mask), initial);

  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* after = add_block(builder, "lanes.done");
  BasicBlock* loop = add_block(builder, "lanes");
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  PHINode* remaining = builder.CreatePHI(word->getType(), 2, "remaining");
  PHINode* carried = initial ? builder.CreatePHI(initial->getType(), 2) : nullptr;
  Value* result = body(builder.CreateBinaryIntrinsic(Intrinsic::cttz, remaining, builder.getTrue()), carried);
  Value* rest = builder.CreateAnd(remaining, builder.CreateSub(remaining, builder.getInt64(1)));
  builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, after);
  remaining->addIncoming(word, before);
  remaining->addIncoming(rest, loop);
  if (carried) {
    carried->addIncoming(initial, before);
    carried->addIncoming(result, loop);
  }
  builder.SetInsertPoint(after);
  return result;
}

void for_each_run(Builder& builder, Mask mask, unsigned longest, function_ref<void(Value*, unsigned)> body) {
  Value* word = word_of(builder, mask);
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* after = add_block(builder, "runs.done");
  BasicBlock* single = add_block(builder, "runs.single");
  BasicBlock* whole = add_block(builder, "runs.whole");
  BasicBlock* loop = add_block(builder, "runs");
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  PHINode* remaining = builder.CreatePHI(word->getType(), 3, "remaining");
  remaining->addIncoming(word, before);
  Value* lane = builder.CreateBinaryIntrinsic(Intrinsic::cttz, remaining, builder.getTrue());
  Value* run = builder.getInt64(maskTrailingOnes<std::uint64_t>(longest));
  Value* ahead = builder.CreateAnd(builder.CreateLShr(remaining, lane), run);
  builder.CreateCondBr(builder.CreateICmpEQ(ahead, run), whole, single);
  for (BasicBlock* arm : {whole, single}) {
    builder.SetInsertPoint(arm);
    body(lane, arm == whole ? longest : 1);
    Value* taken = builder.CreateShl(arm == whole ? run : builder.getInt64(1), lane);
    Value* rest = builder.CreateXor(remaining, taken);
    remaining->addIncoming(rest, arm);
    builder.CreateCondBr(builder.CreateIsNotNull(rest), loop, after);
  }
  builder.SetInsertPoint(after);
}

void remove_dead_code(Function& function) {
  DenseSet<const Instruction*> live(function.getInstructionCount());
  SmallVector<const Instruction*, 64> unvisited;
  const auto keep = [&](const Instruction* instruction) {
    if (instruction && live.insert(instruction).second) unvisited.push_back(instruction);
  };
  for (const Instruction& instruction : instructions(function))
    if (!wouldInstructionBeTriviallyDead(&instruction)) keep(&instruction);
  while (!unvisited.empty())
    for (const Value* operand : unvisited.pop_back_val()->operand_values())
      keep(dyn_cast<Instruction>(operand));

  SmallVector<Instruction*, 64> dead;
  for (Instruction& instruction : instructions(function))
    if (!live.contains(&instruction)) dead.push_back(&instruction);
  for (Instruction* instruction : dead) instruction->dropAllReferences();
  for (Instruction* instruction : dead) instruction->eraseFromParent();
}

}  // namespace skel::codegen::widening
