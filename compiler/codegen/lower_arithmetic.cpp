#include "compiler/codegen/lower_arithmetic.hpp"

#include "compiler/codegen/rounding.hpp"

namespace skel::codegen {
namespace {

using ir::Opcode;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// Float `Min` and `Max` from compare-and-select, which is one instruction on x86.
Value* extremum(IrBuilder& builder, bool is_max, Value* a, Value* b) {
  const auto beats = is_max ? llvm::CmpInst::FCMP_OGT : llvm::CmpInst::FCMP_OLT;
  const auto pick = [&](llvm::CmpInst::Predicate predicate, Value* first, Value* second) {
    return builder.CreateSelect(builder.CreateFCmp(predicate, first, second), first, second);
  };
  if (llvm::isa<llvm::ConstantFP>(b)) std::swap(a, b);
  if (const auto* bound = llvm::dyn_cast<llvm::ConstantFP>(a); bound != nullptr && !bound->isNaN()) {
    const bool wins_ties = bound->isZero() && bound->isNegative() != is_max;
    return pick(wins_ties ? llvm::CmpInst::getNonStrictPredicate(beats) : beats, a, b);
  }
  // The two orders disagree only on NaN and on zeros. Merging their bits keeps a NaN, and gives -0.
  const unsigned width = a->getType()->getScalarSizeInBits();
  Value* forward = builder.CreateBitCast(pick(beats, a, b), builder.getIntNTy(width));
  Value* backward = builder.CreateBitCast(pick(beats, b, a), builder.getIntNTy(width));
  Value* merged = builder.CreateOr(forward, backward);
  if (is_max) {
    Value* disputed_sign =
        builder.CreateAnd(builder.CreateXor(forward, backward), llvm::APInt::getSignMask(width));
    merged = builder.CreateXor(merged, disputed_sign);
  }
  return builder.CreateBitCast(merged, a->getType());
}

/// Uses only 32 by 32-bit products, which vector units have.
Value* multiply_high(IrBuilder& builder, Value* a, Value* b) {
  const auto high = [&](Value* x) { return builder.CreateLShr(x, 32); };
  const auto low = [&](Value* x) { return builder.CreateAnd(x, 0xffffffffU); };
  if (a->getType()->isIntegerTy(32)) {
    Value* wide_a = builder.CreateZExt(a, builder.getInt64Ty());
    Value* wide_b = builder.CreateZExt(b, builder.getInt64Ty());
    return builder.CreateTrunc(high(builder.CreateMul(wide_a, wide_b)), a->getType());
  }
  Value* a_low = low(a);
  Value* a_high = high(a);
  Value* b_low = low(b);
  Value* b_high = high(b);
  const auto multiply_add = [&](Value* x, Value* y, Value* addend) {
    return builder.CreateAdd(builder.CreateMul(x, y), addend);
  };
  Value* first = multiply_add(a_high, b_low, high(builder.CreateMul(a_low, b_low)));
  Value* second = multiply_add(a_low, b_high, low(first));
  Value* upper = multiply_add(a_high, b_high, high(first));
  return builder.CreateAdd(upper, high(second));
}

/// A count out of range gives poison, which would spread, where the IR promises some value.
Value* shift(IrBuilder& builder, llvm::Instruction::BinaryOps direction, Value* value, Value* count) {
  Value* result = builder.CreateBinOp(direction, value, count);
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(count);
  const bool in_range = known != nullptr && known->getValue().ult(known->getBitWidth());
  return in_range ? result : builder.CreateFreeze(result);
}

Value* convert(IrBuilder& builder, Value* value, ScalarType from, ScalarType to) {
  llvm::Type* type = register_type(builder.getContext(), to);
  if (to == ScalarType::Bool) {
    Value* zero = llvm::Constant::getNullValue(value->getType());
    return is_float(from) ? builder.CreateFCmpUNE(value, zero) : builder.CreateICmpNE(value, zero);
  }
  const auto cast = llvm::CastInst::getCastOpcode(value, is_signed(from), type, is_signed(to));
  Value* result = builder.CreateCast(cast, value, type);
  return is_float(from) && !is_float(to) ? builder.CreateFreeze(result) : result;
}

Value* float_operation(IrBuilder& builder, const ir::Instruction& instruction, Operands x) {
  const IrBuilder::FastMathFlagGuard restore_flags(builder);
  llvm::FastMathFlags flags;
  flags.setAllowContract(instruction.hint == ir::Hint::Contract);
  builder.setFastMathFlags(flags);
  const auto call = [&](intrinsic::ID id) { return builder.CreateIntrinsic(id, {x[0]->getType()}, x); };
  switch (instruction.opcode) {
    case Opcode::Add: return builder.CreateFAdd(x[0], x[1]);
    case Opcode::Sub: return builder.CreateFSub(x[0], x[1]);
    case Opcode::Mul: return builder.CreateFMul(x[0], x[1]);
    case Opcode::Div: return builder.CreateFDiv(x[0], x[1]);
    case Opcode::Neg: return builder.CreateFNeg(x[0]);
    case Opcode::Abs: return call(intrinsic::fabs);
    case Opcode::Min: return extremum(builder, /*is_max=*/false, x[0], x[1]);
    case Opcode::Max: return extremum(builder, /*is_max=*/true, x[0], x[1]);
    case Opcode::Equal: return builder.CreateFCmpOEQ(x[0], x[1]);
    case Opcode::NotEqual: return builder.CreateFCmpUNE(x[0], x[1]);
    case Opcode::Less: return builder.CreateFCmpOLT(x[0], x[1]);
    case Opcode::LessEqual: return builder.CreateFCmpOLE(x[0], x[1]);
    case Opcode::Fma: return call(intrinsic::fma);
    case Opcode::Sqrt: return call(intrinsic::sqrt);
    case Opcode::Floor: return call(intrinsic::floor);
    case Opcode::Ceil: return call(intrinsic::ceil);
    case Opcode::Trunc: return call(intrinsic::trunc);
    case Opcode::RoundEven: return call(intrinsic::roundeven);
    case Opcode::CopySign: return call(intrinsic::copysign);
    default: return nullptr;
  }
}

Value* integer_operation(IrBuilder& builder, Opcode opcode, bool has_sign, Operands x) {
  const auto call = [&](intrinsic::ID id) { return builder.CreateIntrinsic(id, {x[0]->getType()}, x); };
  const auto call_without_poison = [&](intrinsic::ID id) {
    return builder.CreateBinaryIntrinsic(id, x[0], builder.getFalse());
  };
  switch (opcode) {
    case Opcode::Add: return builder.CreateAdd(x[0], x[1]);
    case Opcode::Sub: return builder.CreateSub(x[0], x[1]);
    case Opcode::Mul: return builder.CreateMul(x[0], x[1]);
    case Opcode::Neg: return builder.CreateNeg(x[0]);
    case Opcode::Abs: return has_sign ? call_without_poison(intrinsic::abs) : x[0];
    case Opcode::Div: return has_sign ? builder.CreateSDiv(x[0], x[1]) : builder.CreateUDiv(x[0], x[1]);
    case Opcode::Rem: return has_sign ? builder.CreateSRem(x[0], x[1]) : builder.CreateURem(x[0], x[1]);
    case Opcode::MulHigh: return multiply_high(builder, x[0], x[1]);
    case Opcode::Min: return call(has_sign ? intrinsic::smin : intrinsic::umin);
    case Opcode::Max: return call(has_sign ? intrinsic::smax : intrinsic::umax);
    case Opcode::And: return builder.CreateAnd(x[0], x[1]);
    case Opcode::Or: return builder.CreateOr(x[0], x[1]);
    case Opcode::Xor: return builder.CreateXor(x[0], x[1]);
    case Opcode::Not: return builder.CreateNot(x[0]);
    case Opcode::ShiftLeft: return shift(builder, llvm::Instruction::Shl, x[0], x[1]);
    case Opcode::ShiftRight:
      return shift(builder, has_sign ? llvm::Instruction::AShr : llvm::Instruction::LShr, x[0], x[1]);
    case Opcode::Popcount: return call(intrinsic::ctpop);
    case Opcode::LeadingZeros: return call_without_poison(intrinsic::ctlz);
    case Opcode::Equal: return builder.CreateICmpEQ(x[0], x[1]);
    case Opcode::NotEqual: return builder.CreateICmpNE(x[0], x[1]);
    case Opcode::Less:
      return has_sign ? builder.CreateICmpSLT(x[0], x[1]) : builder.CreateICmpULT(x[0], x[1]);
    case Opcode::LessEqual:
      return has_sign ? builder.CreateICmpSLE(x[0], x[1]) : builder.CreateICmpULE(x[0], x[1]);
    default: return nullptr;
  }
}

}  // namespace

llvm::Value* lower_arithmetic(IrBuilder& builder, const ir::Function& kernel,
                              const ir::Instruction& instruction, Operands operands) {
  llvm::Type* type = register_type(builder.getContext(), instruction.type);
  if (instruction.opcode == Opcode::Constant) return constant_from_bits(type, instruction.immediate);
  if (operands.empty() || instruction.operands.empty()) return nullptr;
  const ScalarType operand_type = kernel[instruction.operands[0]].type;
  switch (instruction.opcode) {
    case Opcode::Select: return builder.CreateSelect(operands[0], operands[1], operands[2]);
    case Opcode::Convert: return convert(builder, operands[0], operand_type, instruction.type);
    case Opcode::BitCast: return builder.CreateBitCast(operands[0], type);
    case Opcode::FromHalf: return half_to_float(builder, operands[0]);
    case Opcode::ToHalf: return to_half(builder, operands[0], Rounding::ToNearest);
    case Opcode::ToBFloat: return to_bfloat(builder, operands[0]);
    default:
      return is_float(operand_type)
                 ? float_operation(builder, instruction, operands)
                 : integer_operation(builder, instruction.opcode, is_signed(operand_type), operands);
  }
}

llvm::Value* ieee_extremum(IrBuilder& builder, ir::Opcode opcode, Operands operands) {
  return builder.CreateBinaryIntrinsic(opcode == Opcode::Min ? intrinsic::minimum : intrinsic::maximum,
                                       operands[0], operands[1]);
}

llvm::Constant* constant_from_bits(llvm::Type* type, Bits bits) {
  const llvm::APInt pattern = llvm::APInt(64, bits).trunc(type->getScalarSizeInBits());
  if (type->isIntegerTy()) return llvm::ConstantInt::get(type, pattern);
  return llvm::ConstantFP::get(type, llvm::APFloat(type->getFltSemantics(), pattern));
}

}  // namespace skel::codegen
