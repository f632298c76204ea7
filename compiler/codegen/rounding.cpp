#include "compiler/codegen/rounding.hpp"

namespace skel::codegen {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

Value* round_to_whole(IrBuilder& builder, Value* value, Rounding rounding) {
  const intrinsic::ID id = rounding == Rounding::Up       ? intrinsic::ceil
                           : rounding == Rounding::Down   ? intrinsic::floor
                           : rounding == Rounding::ToZero ? intrinsic::trunc
                                                          : intrinsic::roundeven;
  return builder.CreateUnaryIntrinsic(id, value);
}

Value* half_to_float(IrBuilder& builder, Value* bits) {
  llvm::Type* single = builder.getFloatTy();
  Value* word = builder.CreateZExt(bits, builder.getInt32Ty());
  Value* fields = builder.CreateShl(builder.CreateAnd(word, 0x7fff), 13);
  // The product corrects the exponent's bias, and normalises a denormal.
  Value* finite =
      builder.CreateFMul(builder.CreateBitCast(fields, single), llvm::ConstantFP::get(single, 0x1p112));
  Value* is_finite = builder.CreateICmpULT(fields, builder.getInt32(0x7c00 << 13));
  Value* other = builder.CreateOr(fields, 0x7f800000);
  Value* magnitude = builder.CreateSelect(is_finite, builder.CreateBitCast(finite, word->getType()), other);
  return builder.CreateBitCast(
      builder.CreateOr(magnitude, builder.CreateShl(builder.CreateAnd(word, 0x8000), 16)), single);
}

Value* to_half(IrBuilder& builder, Value* value, Rounding rounding) {
  llvm::Type* type = value->getType();
  const unsigned width = type->getScalarSizeInBits();
  const int fraction_bits = type->getFPMantissaWidth() - 1;
  const int bias = llvm::APFloat::semanticsMaxExponent(type->getFltSemantics());
  const auto integer = [&](std::int64_t number) { return builder.getIntN(width, number); };
  const auto at_most = [&](Value* x, std::int64_t limit) {
    return builder.CreateBinaryIntrinsic(intrinsic::umin, x, integer(limit));
  };
  Value* bits = builder.CreateBitCast(value, builder.getIntNTy(width));
  Value* is_negative = builder.CreateIsNeg(bits);

  // Scaled so that a step between neighbouring halves is 1. A carry out of the fraction raises the exponent.
  Value* exponent = builder.CreateLShr(builder.CreateShl(bits, 1), fraction_bits + 1);
  exponent = at_most(builder.CreateBinaryIntrinsic(intrinsic::umax, exponent, integer(bias - 14)), bias + 16);
  Value* scale = builder.CreateShl(builder.CreateSub(integer(2 * bias + 10), exponent), fraction_bits);
  Value* steps =
      round_to_whole(builder, builder.CreateFMul(value, builder.CreateBitCast(scale, type)), rounding);
  steps = builder.CreateMinNum(builder.CreateUnaryIntrinsic(intrinsic::fabs, steps),
                               llvm::ConstantFP::get(type, 2048));
  Value* first_of_binade = builder.CreateShl(builder.CreateSub(exponent, integer(bias - 14)), 10);
  Value* magnitude = builder.CreateAdd(first_of_binade, builder.CreateFPToSI(steps, bits->getType()));

  constexpr int infinity = 0x7c00;
  Value* stays_finite = rounding == Rounding::Up     ? is_negative
                        : rounding == Rounding::Down ? builder.CreateNot(is_negative)
                                                     : builder.getInt1(rounding == Rounding::ToZero);
  Value* is_finite = builder.CreateFCmpOLT(builder.CreateUnaryIntrinsic(intrinsic::fabs, value),
                                           llvm::ConstantFP::getInfinity(type));
  Value* largest = builder.CreateSelect(builder.CreateAnd(stays_finite, is_finite), integer(infinity - 1),
                                        integer(infinity));
  magnitude = builder.CreateBinaryIntrinsic(intrinsic::umin, magnitude, largest);
  magnitude = builder.CreateSelect(builder.CreateFCmpUNO(value, value), integer(0x7e00), magnitude);
  Value* sign = builder.CreateSelect(is_negative, integer(0x8000), integer(0));
  return builder.CreateTrunc(builder.CreateOr(magnitude, sign), builder.getInt16Ty());
}

Value* to_bfloat(IrBuilder& builder, Value* value) {
  Value* bits = builder.CreateBitCast(value, builder.getInt32Ty());
  Value* is_odd = builder.CreateAnd(builder.CreateLShr(bits, 16), 1);
  Value* rounded = builder.CreateAdd(builder.CreateAdd(bits, builder.getInt32(0x7fff)), is_odd);
  // A NaN's payload could carry into its sign, or lie wholly in the bits that are dropped.
  rounded = builder.CreateSelect(builder.CreateFCmpUNO(value, value), builder.getInt32(0x7fc00000), rounded);
  return builder.CreateTrunc(builder.CreateLShr(rounded, 16), builder.getInt16Ty());
}

}  // namespace skel::codegen
