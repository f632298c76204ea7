#include "compiler/frontend/guards.hpp"

#include <llvm/IR/InstIterator.h>

#include "compiler/codegen/work_item.hpp"
#include "compiler/frontend/built_in.hpp"

namespace skel::frontend {
namespace {

using codegen::IrBuilder;
using llvm::Instruction;
using llvm::Value;

/// The divisor that is used depends on the given one alone, so it stays the same in all lanes if that is.
Value* divide(IrBuilder& builder, llvm::BinaryOperator& division) {
  const Instruction::BinaryOps kind = division.getOpcode();
  Value* dividend = division.getOperand(0);
  Value* divisor = builder.CreateFreeze(division.getOperand(1));
  Value* one = llvm::ConstantInt::get(divisor->getType(), 1);
  Value* is_zero = builder.CreateIsNull(divisor);
  const bool has_sign = kind == Instruction::SDiv || kind == Instruction::SRem;
  Value* is_special = has_sign ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one) : is_zero;
  Value* result = builder.CreateBinOp(kind, dividend, builder.CreateSelect(is_special, one, divisor));
  if (kind == Instruction::SRem || kind == Instruction::URem)
    return builder.CreateSelect(is_zero, dividend, result);
  return builder.CreateSelect(is_special, builder.CreateMul(dividend, divisor), result);
}

Value* to_integer(IrBuilder& builder, Instruction& cast, OutOfRange out_of_range) {
  Value* number = cast.getOperand(0);
  const unsigned bits = cast.getType()->getScalarSizeInBits();
  if (out_of_range == OutOfRange::AnyValue || bits > 64 || bits % 8 != 0)
    return builder.CreateFreeze(builder.Insert(cast.clone()));
  const codegen::MathCall saturate{
      detail::Op::Cast,
      detail::scalar_type(llvm::isa<llvm::FPToSIInst>(cast) ? TypeClass::Signed : TypeClass::Unsigned,
                          static_cast<int>(bits / 8)),
      number->getType()->getScalarType()->isDoubleTy() ? ScalarType::F64 : ScalarType::F32};
  return from_elements(builder, cast.getType(), [&](unsigned i) {
    return codegen::call_math(builder, saturate, std::array{element_of(builder, number, i)});
  });
}

}  // namespace

void guard_arithmetic(llvm::Function& function, OutOfRange out_of_range) {
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!instruction.isIntDivRem() && !llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction)) continue;
    IrBuilder builder(&instruction);
    instruction.replaceAllUsesWith(instruction.isIntDivRem()
                                       ? divide(builder, llvm::cast<llvm::BinaryOperator>(instruction))
                                       : to_integer(builder, instruction, out_of_range));
    instruction.eraseFromParent();
  }
}

}  // namespace skel::frontend
