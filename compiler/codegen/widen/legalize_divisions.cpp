#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

#include "compiler/codegen/widen/legalize.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// LLVM turns division by a constant into multiplication, and no float holds a 64-bit integer.
bool gains_from_floats(const Instruction& instruction) {
  return instruction.isIntDivRem() && instruction.getType()->isVectorTy() &&
         instruction.getType()->getScalarSizeInBits() <= 32 && !isa<Constant>(instruction.getOperand(1));
}

/// Exact: a quotient that is not whole is at least one part in the dividend away from any integer, and the
/// float has more bits than the dividend, so rounding cannot reach one.
Value* divide_as_floats(Instruction& division) {
  IRBuilder<> builder(&division);
  const unsigned opcode = division.getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Type* integers = division.getType();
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

}  // namespace

void legalize_divisions(Function& function) {
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (!gains_from_floats(instruction)) continue;
    instruction.replaceAllUsesWith(divide_as_floats(instruction));
    instruction.eraseFromParent();
  }
}

}  // namespace skel::codegen::widening
