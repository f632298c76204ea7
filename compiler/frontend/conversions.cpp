#include "compiler/frontend/conversions.hpp"

#include <llvm/ADT/StringSwitch.h>

#include <cmath>

#include "compiler/codegen/work_item.hpp"

namespace skel::frontend {
namespace {

using codegen::IrBuilder;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

Value* plain_cast(IrBuilder& builder, Value* value, ScalarType from, ScalarType to) {
  llvm::Type* type = codegen::register_type(builder.getContext(), to);
  return builder.CreateCast(llvm::CastInst::getCastOpcode(value, is_signed(from), type, is_signed(to)), value,
                            type);
}

Value* saturating_cast(IrBuilder& builder, Value* value, ScalarType from, ScalarType to) {
  return codegen::call_math(builder, {detail::Op::Cast, to, from}, std::array{value});
}

int magnitude_bits(ScalarType integer) { return 8 * size_of(integer) - (is_signed(integer) ? 1 : 0); }

Value* clamp_integer(IrBuilder& builder, Value* value, ScalarType from, ScalarType to) {
  const auto bound = [&](intrinsic::ID id, std::uint64_t limit) {
    value = builder.CreateBinaryIntrinsic(id, value,
                                          llvm::ConstantInt::get(value->getType(), limit, is_signed(from)));
  };
  const std::uint64_t largest = llvm::maskTrailingOnes<std::uint64_t>(magnitude_bits(to));
  const bool narrows = magnitude_bits(to) < magnitude_bits(from);
  if (narrows) bound(is_signed(from) ? intrinsic::smin : intrinsic::umin, largest);
  if (is_signed(from) && (narrows || !is_signed(to))) bound(intrinsic::smax, is_signed(to) ? ~largest : 0);
  return value;
}

/// Rounds to nearest, and steps to the neighbour if that went the wrong way.
Value* round_directed(IrBuilder& builder, Value* value, Conversion conversion) {
  const auto [from, to, rounding, saturates] = conversion;
  Value* nearest = plain_cast(builder, value, from, to);
  Value* is_above = nullptr;
  Value* is_below = nullptr;
  if (is_float(from)) {
    Value* back = plain_cast(builder, nearest, to, from);
    is_above = builder.CreateFCmpOGT(back, value);
    is_below = builder.CreateFCmpOLT(back, value);
  } else {
    Value* back = saturating_cast(builder, nearest, to, from);
    const auto less = is_signed(from) ? llvm::CmpInst::ICMP_SLT : llvm::CmpInst::ICMP_ULT;
    Value* is_beyond = builder.CreateFCmpOGE(
        nearest, llvm::ConstantFP::get(nearest->getType(), std::ldexp(1, magnitude_bits(from))));
    is_above = builder.CreateOr(builder.CreateICmp(less, value, back), is_beyond);
    is_below = builder.CreateICmp(less, back, value);
  }
  Value* bits = builder.CreateBitCast(nearest, builder.getIntNTy(8 * size_of(to)));
  Value* is_negative = builder.CreateIsNeg(bits);
  Value* inward = llvm::ConstantInt::getSigned(bits->getType(), -1);
  Value* outward = llvm::ConstantInt::get(bits->getType(), 1);
  Value* is_wrong = rounding == Rounding::Up     ? is_below
                    : rounding == Rounding::Down ? is_above
                                                 : builder.CreateSelect(is_negative, is_below, is_above);
  Value* step = rounding == Rounding::Up     ? builder.CreateSelect(is_negative, inward, outward)
                : rounding == Rounding::Down ? builder.CreateSelect(is_negative, outward, inward)
                                             : inward;
  return builder.CreateBitCast(builder.CreateSelect(is_wrong, builder.CreateAdd(bits, step), bits),
                               nearest->getType());
}

}  // namespace

Rounding rounding_of(llvm::StringRef name) {
  return llvm::StringSwitch<Rounding>(name)
      .EndsWith("_rte", Rounding::ToNearest)
      .EndsWith("_rtz", Rounding::ToZero)
      .EndsWith("_rtp", Rounding::Up)
      .EndsWith("_rtn", Rounding::Down)
      .Default(Rounding::Default);
}

Value* convert(IrBuilder& builder, Value* value, Conversion conversion) {
  const auto [from, to, rounding, saturates] = conversion;
  if (is_float(to)) {
    const bool is_exact = is_float(from) ? size_of(from) <= size_of(to) : size_of(from) < size_of(to);
    if (!is_exact && rounding > Rounding::ToNearest) return round_directed(builder, value, conversion);
  } else if (is_float(from)) {
    if (rounding != Rounding::Default && rounding != Rounding::ToZero)
      value = round_to_whole(builder, value, rounding);
    if (saturates) return saturating_cast(builder, value, from, to);
  } else if (saturates) {
    value = clamp_integer(builder, value, from, to);
  }
  return plain_cast(builder, value, from, to);
}

}  // namespace skel::frontend
