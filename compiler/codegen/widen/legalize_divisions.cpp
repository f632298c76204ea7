#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/codegen/widen/legalize.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// LLVM turns division by a constant into multiplication.
bool gains_from_floats(const Instruction& instruction) {
  const unsigned bits = instruction.getType()->getScalarSizeInBits();
  return instruction.isIntDivRem() && instruction.getType()->isVectorTy() && (bits <= 32 || bits == 64) &&
         !isa<Constant>(instruction.getOperand(1));
}

bool has_sign(const Instruction& division) {
  return division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
}

/// Exact: a quotient that is not whole is at least one part in the dividend away from any integer, and the
/// float has more bits than the dividend, so rounding cannot reach one.
Value* divide_as_floats(IRBuilder<>& builder, Instruction& division) {
  const unsigned opcode = division.getOpcode();
  Type* integers = division.getType();
  // Converting with a sign is the quicker, where there is room for one.
  const bool is_signed = has_sign(division) || integers->getScalarSizeInBits() == 64;
  Type* floats = integers->getWithNewType(integers->getScalarSizeInBits() <= 16 ? builder.getFloatTy()
                                                                                : builder.getDoubleTy());
  const auto convert = [&](Value* value, Type* type) {
    return builder.CreateCast(CastInst::getCastOpcode(value, is_signed, type, is_signed), value, type);
  };
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  Value* numerator = convert(dividend, floats);
  Value* quotient = convert(builder.CreateFDiv(numerator, convert(divisor, floats)), integers);
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
  return builder.CreateSub(dividend, builder.CreateMul(quotient, divisor));
}

/// No float holds every 64-bit integer, so floats serve only where all lanes are small.
void divide_as_floats_if_small(Instruction& division) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 52;
  IRBuilder<> builder(&division);
  Type* type = division.getType();
  const auto biased = [&](unsigned operand) {
    return builder.CreateAdd(builder.CreateFreeze(division.getOperand(operand)),
                             ConstantInt::get(type, has_sign(division) ? limit / 2 : 0));
  };
  Value* dividend = biased(0);
  Value* bits = builder.CreateOr(dividend, biased(1));
  Value* are_small = builder.CreateAndReduce(builder.CreateICmpULT(bits, ConstantInt::get(type, limit)));

  Instruction* quick = nullptr;
  Instruction* slow = nullptr;
  SplitBlockAndInsertIfThenElse(are_small, &division, &quick, &slow);
  PHINode* result = PHINode::Create(type, 2, "", division.getIterator());
  division.replaceAllUsesWith(result);
  division.moveBefore(slow);
  builder.SetInsertPoint(quick);
  result->addIncoming(divide_as_floats(builder, division), quick->getParent());
  result->addIncoming(&division, slow->getParent());
}

}  // namespace

void legalize_divisions(Function& function) {
  SmallVector<Instruction*> divisions;
  for (Instruction& instruction : instructions(function))
    if (gains_from_floats(instruction)) divisions.push_back(&instruction);
  // Backward, so that splitting a block moves each instruction once.
  for (Instruction* division : reverse(divisions)) {
    if (division->getType()->getScalarSizeInBits() == 64) {
      divide_as_floats_if_small(*division);
    } else {
      IRBuilder<> builder(division);
      division->replaceAllUsesWith(divide_as_floats(builder, *division));
      division->eraseFromParent();
    }
  }
}

}  // namespace skel::codegen::widening
