#include "compiler/codegen/opencl/legalize.hpp"

#include <fmt/core.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/ModRef.h>
#include <llvm/Transforms/Utils/Local.h>

#include <array>

#include "compiler/codegen/dialect.hpp"
#include "compiler/codegen/opencl/print.hpp"
#include "compiler/codegen/passes.hpp"

namespace skel::codegen::opencl {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;
namespace patterns = llvm::PatternMatch;

Value* builtin(IrBuilder& builder, std::string_view name, Operands arguments) {
  llvm::Type* type = arguments[0]->getType();
  return call_external(builder, fmt::format("{}{}.{}", builtin_prefix, name, type->getScalarSizeInBits()),
                       type, arguments, llvm::MemoryEffects::none());
}

const char* float_builtin(intrinsic::ID id) {
  switch (id) {
    case intrinsic::fabs: return "fabs";
    case intrinsic::fma:
    case intrinsic::fmuladd: return "fma";
    case intrinsic::sqrt: return "sqrt";
    case intrinsic::floor: return "floor";
    case intrinsic::ceil: return "ceil";
    case intrinsic::trunc: return "trunc";
    case intrinsic::round: return "round";
    case intrinsic::rint:
    case intrinsic::nearbyint:
    case intrinsic::roundeven: return "rint";
    case intrinsic::copysign: return "copysign";
    case intrinsic::minnum: return "fmin";
    case intrinsic::maxnum: return "fmax";
    default: return nullptr;
  }
}

Value* constant_like(Value* value, std::uint64_t number) {
  return llvm::ConstantInt::get(value->getType(), number);
}

unsigned width_of(const Value* value) { return value->getType()->getScalarSizeInBits(); }

/// Calls a built-in function on an integer of any width, widened to one that OpenCL C has.
Value* count_bits(IrBuilder& builder, std::string_view name, Value* value) {
  Value* wide = builder.CreateZExt(value, builder.getIntNTy(width_of(value) <= 32 ? 32 : 64));
  return builder.CreateTrunc(builtin(builder, name, {wide}), value->getType());
}

/// NVIDIA's assembler does not wrap a 16-bit negation of -32768 if the result is then widened. Its compiler
/// finds that negation in any plain arithmetic, but does not look into `mul24`.
Value* negate(IrBuilder& builder, Value* value) {
  if (width_of(value) != 16) return builder.CreateNeg(value);
  Value* wide = builder.CreateZExt(value, builder.getInt32Ty());
  return builder.CreateTrunc(builtin(builder, "mul24", {wide, builder.getInt32(0xffff)}), value->getType());
}

Value* leading_zeros(IrBuilder& builder, Value* value) {
  const unsigned padding = (width_of(value) <= 32 ? 32 : 64) - width_of(value);
  Value* count = count_bits(builder, "clz", value);
  return padding == 0 ? count : builder.CreateSub(count, constant_like(value, padding));
}

Value* trailing_zeros(IrBuilder& builder, Value* value) {
  Value* less_one = builder.CreateSub(value, constant_like(value, 1));
  return count_bits(builder, "popcount", builder.CreateAnd(less_one, builder.CreateNot(value)));
}

/// Reverses the order of the value's fields of `field` bits.
Value* reverse(IrBuilder& builder, Value* value, unsigned field) {
  Value* result = constant_like(value, 0);
  for (unsigned from = 0; from < width_of(value); from += field) {
    Value* part = builder.CreateAnd(builder.CreateLShr(value, from), (1U << field) - 1);
    result = builder.CreateOr(builder.CreateShl(part, width_of(value) - field - from), result);
  }
  return result;
}

Value* funnel_shift(IrBuilder& builder, bool left, Value* high, Value* low, Value* count) {
  Value* width = constant_like(count, width_of(count));
  Value* near = builder.CreateURem(count, width);
  Value* far = builder.CreateSub(width, near);
  Value* from_high = builder.CreateShl(high, left ? near : far);
  Value* joined = builder.CreateOr(from_high, builder.CreateLShr(low, left ? far : near));
  return builder.CreateSelect(builder.CreateIsNull(near), left ? high : low, joined);
}

Value* product_overflows(IrBuilder& builder, bool has_sign, Value* a, Value* b, Value* product) {
  Value* is_zero = builder.CreateIsNull(a);
  Value* is_minus_one =
      has_sign ? builder.CreateICmpEQ(a, llvm::Constant::getAllOnesValue(a->getType())) : builder.getFalse();
  Value* cannot_divide = builder.CreateOr(is_zero, is_minus_one);
  Value* divisor = builder.CreateSelect(cannot_divide, constant_like(a, 1), a);
  Value* quotient = has_sign ? builder.CreateSDiv(product, divisor) : builder.CreateUDiv(product, divisor);
  Value* is_least = builder.CreateICmpEQ(b, builder.getInt(llvm::APInt::getSignedMinValue(width_of(b))));
  Value* negates_least = builder.CreateAnd(is_minus_one, is_least);
  return builder.CreateSelect(cannot_divide, negates_least, builder.CreateICmpNE(quotient, b));
}

struct Checked {
  Value* wrapped;
  Value* overflows;
};

Checked checked(IrBuilder& builder, const llvm::BinaryOpIntrinsic& call) {
  Value* a = call.getLHS();
  Value* b = call.getRHS();
  Value* result = builder.CreateBinOp(call.getBinaryOp(), a, b);
  if (call.getBinaryOp() == llvm::Instruction::Mul)
    return {result, product_overflows(builder, call.isSigned(), a, b, result)};
  const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
  if (!call.isSigned())
    return {result, adds ? builder.CreateICmpULT(result, a) : builder.CreateICmpULT(a, b)};
  // With no overflow, the result is on the side of `a` that the sign of `b` says.
  Value* moved_against = adds ? builder.CreateICmpSLT(result, a) : builder.CreateICmpSGT(result, a);
  return {result, builder.CreateXor(moved_against, builder.CreateIsNeg(b))};
}

Value* saturate(IrBuilder& builder, const llvm::SaturatingInst& call) {
  const auto [wrapped, overflows] = checked(builder, call);
  const unsigned width = width_of(wrapped);
  Value* limit = builder.getInt(call.getBinaryOp() == llvm::Instruction::Add ? llvm::APInt::getMaxValue(width)
                                                                             : llvm::APInt::getZero(width));
  if (call.isSigned())
    limit = builder.CreateXor(builder.CreateAShr(wrapped, width - 1), llvm::APInt::getSignMask(width));
  return builder.CreateSelect(overflows, limit, wrapped);
}

/// In each sign, a class of floats is a range of bit patterns.
Value* is_in_classes(IrBuilder& builder, Value* value, llvm::FPClassTest classes) {
  const llvm::fltSemantics& format = value->getType()->getFltSemantics();
  const llvm::APInt zero = llvm::APInt::getZero(width_of(value));
  const llvm::APInt sign = llvm::APInt::getSignMask(width_of(value));
  const llvm::APInt normal = llvm::APFloat::getSmallestNormalized(format).bitcastToAPInt();
  const llvm::APInt infinity = llvm::APFloat::getInf(format).bitcastToAPInt();
  const llvm::APInt quiet = llvm::APFloat::getQNaN(format).bitcastToAPInt();
  const std::array starts{zero, zero + 1, normal, infinity, infinity + 1, quiet, sign};
  const std::array positive{llvm::fcPosZero, llvm::fcPosSubnormal, llvm::fcPosNormal,
                            llvm::fcPosInf,  llvm::fcSNan,         llvm::fcQNan};

  Value* bits = builder.CreateBitCast(value, builder.getIntNTy(width_of(value)));
  Value* result = builder.getFalse();
  for (std::size_t i = 0; i < positive.size(); ++i) {
    for (const bool negative : {false, true}) {
      if ((classes & (negative ? llvm::fneg(positive[i]) : positive[i])) == llvm::fcNone) continue;
      Value* offset = builder.CreateSub(bits, builder.getInt(negative ? starts[i] | sign : starts[i]));
      result =
          builder.CreateOr(builder.CreateICmpULT(offset, builder.getInt(starts[i + 1] - starts[i])), result);
    }
  }
  return result;
}

/// Null for an intrinsic that is not known here, which `print` then reports.
Value* expand(IrBuilder& builder, const llvm::IntrinsicInst& call) {
  const llvm::SmallVector<Value*, 3> x(call.args());
  if (const char* name = float_builtin(call.getIntrinsicID())) return builtin(builder, name, x);
  if (const auto* extremum = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call))
    return builder.CreateSelect(builder.CreateICmp(extremum->getPredicate(), x[0], x[1]), x[0], x[1]);
  if (const auto* saturating = llvm::dyn_cast<llvm::SaturatingInst>(&call))
    return saturate(builder, *saturating);
  switch (call.getIntrinsicID()) {
    case intrinsic::abs: {
      Value* negated = negate(builder, x[0]);
      return builder.CreateSelect(builder.CreateIsNeg(x[0]), negated, x[0]);
    }
    case intrinsic::ctpop: return count_bits(builder, "popcount", x[0]);
    case intrinsic::ctlz: return leading_zeros(builder, x[0]);
    case intrinsic::cttz: return trailing_zeros(builder, x[0]);
    case intrinsic::bswap: return reverse(builder, x[0], 8);
    case intrinsic::bitreverse: return reverse(builder, x[0], 1);
    case intrinsic::fshl: return funnel_shift(builder, /*left=*/true, x[0], x[1], x[2]);
    case intrinsic::fshr: return funnel_shift(builder, /*left=*/false, x[0], x[1], x[2]);
    case intrinsic::is_fpclass:
      return is_in_classes(
          builder, x[0], static_cast<llvm::FPClassTest>(llvm::cast<llvm::ConstantInt>(x[1])->getZExtValue()));
    default: return nullptr;
  }
}

/// The printer has no structures, so the uses of the pair take its parts directly.
void split_result(IrBuilder& builder, llvm::WithOverflowInst& call) {
  const auto [wrapped, overflows] = checked(builder, call);
  for (llvm::User* user : call.users())
    if (auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(user))
      part->replaceAllUsesWith(part->getIndices()[0] == 0 ? wrapped : overflows);
}

/// A sum or difference with a product in it as one `fma`, if both may contract.
Value* contract(IrBuilder& builder, const llvm::Instruction& sum) {
  const bool subtracts = sum.getOpcode() == llvm::Instruction::FSub;
  if ((!subtracts && sum.getOpcode() != llvm::Instruction::FAdd) || !sum.hasAllowContract()) return nullptr;
  for (const unsigned side : {0U, 1U}) {
    const auto* product = llvm::dyn_cast<llvm::Instruction>(sum.getOperand(side));
    if (product == nullptr || product->getOpcode() != llvm::Instruction::FMul || !product->hasAllowContract())
      continue;
    std::array arguments{product->getOperand(0), product->getOperand(1), sum.getOperand(1 - side)};
    Value*& subtrahend = arguments[side == 0 ? 2 : 0];
    if (subtracts) subtrahend = builder.CreateFNeg(subtrahend);
    return builtin(builder, "fma", arguments);
  }
  return nullptr;
}

/// A user's function may keep pointers in an array. The printer loads and stores only numbers.
void store_pointers_as_numbers(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) ||
        !llvm::getLoadStoreType(&instruction)->isPointerTy())
      continue;
    IrBuilder builder(&instruction);
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      Value* number =
          builder.CreateAlignedLoad(builder.getInt64Ty(), load->getPointerOperand(), load->getAlign());
      load->replaceAllUsesWith(builder.CreateIntToPtr(number, load->getType()));
      load->eraseFromParent();
    } else {
      // The builder would fold a table's address into a constant expression.
      instruction.setOperand(
          0, builder.Insert(new llvm::PtrToIntInst(instruction.getOperand(0), builder.getInt64Ty())));
    }
  }
}

}  // namespace

void legalize(llvm::Function& function) {
  store_pointers_as_numbers(function);
  run_passes(function, std::array{Pass::Scalarize}, nullptr);
  llvm::SmallVector<llvm::WeakTrackingVH> maybe_dead;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    IrBuilder builder(&instruction);
    Value* replacement = nullptr;
    if (auto* pair = llvm::dyn_cast<llvm::WithOverflowInst>(&instruction))
      split_result(builder, *pair);
    else if (auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction))
      replacement = expand(builder, *call);
    else if (Value* operand = nullptr; match(&instruction, patterns::m_Neg(patterns::m_Value(operand))))
      replacement = negate(builder, operand);
    else
      replacement = contract(builder, instruction);
    if (replacement != nullptr) instruction.replaceAllUsesWith(replacement);
    if (instruction.use_empty()) maybe_dead.emplace_back(&instruction);
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(maybe_dead);
}

}  // namespace skel::codegen::opencl
