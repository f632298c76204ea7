#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>

#include <numbers>

#include "compiler/codegen/work_item.hpp"
#include "compiler/frontend/built_in.hpp"
#include "compiler/frontend/conversions.hpp"

// The built-in functions on scalars that are skel's own.
namespace skel::frontend {
namespace {

using codegen::IrBuilder;
using detail::Op;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

/// Those that are one exactly rounded instruction.
intrinsic::ID instruction_named(llvm::StringRef name) {
  return llvm::StringSwitch<intrinsic::ID>(name)
      .Case("fabs", intrinsic::fabs)
      .Case("sqrt", intrinsic::sqrt)
      .Cases("fma", "mad", intrinsic::fma)
      .Case("floor", intrinsic::floor)
      .Case("ceil", intrinsic::ceil)
      .Case("trunc", intrinsic::trunc)
      .Case("rint", intrinsic::roundeven)
      .Case("copysign", intrinsic::copysign)
      .Case("fmin", intrinsic::minnum)
      .Case("fmax", intrinsic::maxnum)
      .Default(intrinsic::not_intrinsic);
}

/// From `sqrt` to `erfc`, the array language's functions have OpenCL's names and meanings.
std::optional<Op> operation_named(std::string_view name) {
  for (std::size_t i = index_of(Op::Sqrt); i <= index_of(Op::Erfc); ++i)
    if (detail::op_table[i].name == name) return static_cast<Op>(i);
  if (name == "fmod") return Op::Mod;
  return name == "divide" ? std::optional(Op::Div) : std::nullopt;
}

std::optional<ScalarType> type_named(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<ScalarType>>(name)
      .Case("char", ScalarType::I8)
      .Case("short", ScalarType::I16)
      .Case("int", ScalarType::I32)
      .Case("long", ScalarType::I64)
      .Case("uchar", ScalarType::U8)
      .Case("ushort", ScalarType::U16)
      .Case("uint", ScalarType::U32)
      .Case("ulong", ScalarType::U64)
      .Case("float", ScalarType::F32)
      .Case("double", ScalarType::F64)
      .Default(std::nullopt);
}

/// Halves go away from zero. Adding a whole half would round up the number just below one.
Value* round_away(IrBuilder& builder, Value* x) {
  llvm::APFloat below_half(x->getType()->getFltSemantics(), "0.5");
  below_half.next(/*nextDown=*/true);
  Value* nudge = builder.CreateCopySign(llvm::ConstantFP::get(x->getType(), below_half), x);
  return builder.CreateUnaryIntrinsic(intrinsic::trunc, builder.CreateFAdd(x, nudge));
}

/// libclc's flushes denormals. Powers of two round only in the last product: on the way down, each earlier
/// one leaves a result that is normal, or else the answer is zero anyway.
Value* scale_float(IrBuilder& builder, Value* x, Value* exponent) {
  const auto clamp = [&](Value* n, int low, int high) {
    n = builder.CreateBinaryIntrinsic(intrinsic::smin, n, builder.getInt32(high));
    return builder.CreateBinaryIntrinsic(intrinsic::smax, n, builder.getInt32(low));
  };
  const auto multiply = [&](Value* n) {
    Value* power = builder.CreateShl(builder.CreateAdd(n, builder.getInt32(127)), 23);
    x = builder.CreateFMul(x, builder.CreateBitCast(power, x->getType()));
  };
  for (int i = 0; i < 2; ++i) {
    Value* is_low = builder.CreateICmpSLT(exponent, builder.getInt32(-126));
    Value* is_high = builder.CreateICmpSGT(exponent, builder.getInt32(127));
    Value* step = builder.CreateSelect(is_high, builder.getInt32(127), builder.getInt32(0));
    step = builder.CreateSelect(is_low, builder.getInt32(-126 + 24), step);
    multiply(step);
    exponent = builder.CreateSub(exponent, step);
  }
  multiply(clamp(exponent, -126, 127));
  return x;
}

Value* call_libclc(IrBuilder& builder, const std::string& symbol, codegen::Operands operands) {
  llvm::Type* type = operands[0]->getType();
  const llvm::SmallVector<llvm::Type*> parameters(operands.size(), type);
  return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(
                                symbol, llvm::FunctionType::get(type, parameters, /*isVarArg=*/false)),
                            operands);
}

Value* high_product(IrBuilder& builder, const BuiltIn& call) {
  return call_libclc(builder, fmt::format("_Z6mul_hi{0}{0}", type_codes[index_of(call.type)]),
                     {call.arguments[0], call.arguments[1]});
}

/// For `long`, from the two words of the exact result.
Value* multiply_add_saturated(IrBuilder& builder, const BuiltIn& call) {
  const auto& x = call.arguments;
  Value* low = builder.CreateAdd(builder.CreateMul(x[0], x[1]), x[2]);
  Value* carry = builder.CreateZExt(builder.CreateICmpULT(low, x[2]), call.result);
  Value* high =
      builder.CreateAdd(high_product(builder, call), builder.CreateAdd(builder.CreateAShr(x[2], 63), carry));
  Value* bound = builder.CreateXor(builder.CreateAShr(high, 63), INT64_MAX);
  return builder.CreateSelect(builder.CreateICmpEQ(high, builder.CreateAShr(low, 63)), low, bound);
}

/// Stirling's series, after a shift to 10 or more, and the reflection formula below zero. libclc's takes the
/// exponential of `lgamma`, which loses several digits.
Value* gamma_of_double(IrBuilder& builder, Value* x) {
  const auto number = [&](double value) { return llvm::ConstantFP::get(x->getType(), value); };
  const auto apply = [&](Op op, std::initializer_list<Value*> operands) {
    return codegen::call_math(builder, {op, ScalarType::F64, ScalarType::F64}, operands);
  };
  const auto fma = [&](Value* a, Value* b, Value* c) {
    return builder.CreateIntrinsic(intrinsic::fma, {x->getType()}, {a, b, c});
  };
  Value* is_negative = builder.CreateFCmpOLT(x, number(0));
  Value* a = builder.CreateSelect(is_negative, builder.CreateFNeg(x), x);
  a = builder.CreateSelect(builder.CreateFCmpOGT(a, number(200)), number(200), a);

  Value* shift = number(0);
  Value* divisor = number(1);
  for (int i = 0; i < 10; ++i) {
    Value* is_small = builder.CreateFCmpOLT(a, number(10 - i));
    Value* factor = i == 0 ? a : builder.CreateFAdd(a, number(i));
    divisor = builder.CreateSelect(is_small, builder.CreateFMul(divisor, factor), divisor);
    shift = builder.CreateSelect(is_small, number(i + 1), shift);
  }
  Value* y = builder.CreateFAdd(a, shift);
  Value* lost = builder.CreateFSub(a, builder.CreateFSub(y, shift));

  Value* inverse = builder.CreateFDiv(number(1), y);
  Value* series = number(0);
  for (const double term : {-3617.0 / 122400, 1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260,
                            -1.0 / 360, 1.0 / 12})
    series = fma(series, builder.CreateFMul(inverse, inverse), number(term));
  series = fma(series, inverse, builder.CreateFMul(lost, apply(Op::Log, {y})));

  // The power comes in two halves, of which neither overflows.
  Value* half = apply(Op::Pow, {y, fma(y, number(0.5), number(-0.25))});
  Value* rest = builder.CreateFMul(half, apply(Op::Exp, {builder.CreateFNeg(y)}));
  rest = builder.CreateFMul(rest, builder.CreateFMul(apply(Op::Exp, {series}), number(2.5066282746310007)));
  Value* direct = builder.CreateFMul(builder.CreateFDiv(rest, divisor), half);
  Value* reflected = builder.CreateFDiv(number(std::numbers::pi), call_libclc(builder, "_Z5sinpid", {x}));
  reflected = builder.CreateFDiv(reflected, builder.CreateFMul(rest, builder.CreateFDiv(a, divisor)));
  reflected = builder.CreateFDiv(reflected, half);

  Value* is_whole = builder.CreateFCmpOEQ(x, builder.CreateUnaryIntrinsic(intrinsic::floor, x));
  Value* at_whole = builder.CreateSelect(is_negative, llvm::ConstantFP::getNaN(x->getType()),
                                         builder.CreateUnaryIntrinsic(intrinsic::roundeven, direct));
  return builder.CreateSelect(is_whole, at_whole, builder.CreateSelect(is_negative, reflected, direct));
}

/// Those that libclc lacks, or has with a fault.
Value* supplement(IrBuilder& builder, const BuiltIn& call) {
  const auto& x = call.arguments;
  if (call.name == "round") return round_away(builder, x[0]);
  if (call.name == "ldexp" && call.type == ScalarType::F32) return scale_float(builder, x[0], x[1]);
  if (call.name == "tgamma")
    return builder.CreateFPTrunc(gamma_of_double(builder, builder.CreateFPExt(x[0], builder.getDoubleTy())),
                                 call.result);
  if (call.name == "add_sat" || call.name == "sub_sat") {
    const bool adds = call.name == "add_sat";
    return builder.CreateBinaryIntrinsic(is_signed(call.type)
                                             ? (adds ? intrinsic::sadd_sat : intrinsic::ssub_sat)
                                             : (adds ? intrinsic::uadd_sat : intrinsic::usub_sat),
                                         x[0], x[1]);
  }
  if (call.name == "mad_sat" && call.type == ScalarType::I64) return multiply_add_saturated(builder, call);
  return call.name == "mad_hi" ? builder.CreateAdd(high_product(builder, call), x[2]) : nullptr;
}

}  // namespace

Value* emit_scalar_math(IrBuilder& builder, const BuiltIn& call) {
  llvm::StringRef name = call.name;
  const auto& x = call.arguments;
  if (name.consume_front("convert_")) {
    const std::optional<ScalarType> to = type_named(name.take_while(llvm::isLower));
    return to ? convert(builder, x[0], {call.type, *to, rounding_of(name), name.contains("_sat")}) : nullptr;
  }
  if (Value* own = supplement(builder, call)) return own;
  if (!is_float(call.type)) return nullptr;

  const bool is_native = name.consume_front("native_") || name.consume_front("half_");
  const bool is_fast = is_native || call.mode == Math::fast;
  const auto apply = [&](Op op, std::initializer_list<Value*> operands) {
    return codegen::call_math(builder, {op, call.type, call.type, is_fast}, operands);
  };
  const auto number = [&](double value) { return llvm::ConstantFP::get(call.result, value); };
  if (const intrinsic::ID id = instruction_named(name);
      id != intrinsic::not_intrinsic && !(is_fast && name == "sqrt"))
    return builder.CreateIntrinsic(id, {call.result}, x);
  if (const std::optional<Op> op = operation_named(name))
    return x.size() == 1 ? apply(*op, {x[0]}) : apply(*op, {x[0], x[1]});
  if (name == "sincos") {
    builder.CreateStore(apply(Op::Cos, {x[0]}), x[1]);
    return apply(Op::Sin, {x[0]});
  }
  if (!is_native) return nullptr;
  if (name == "recip") return apply(Op::Div, {number(1), x[0]});
  if (name == "exp10")
    return apply(Op::Exp2, {builder.CreateFMul(x[0], number(std::numbers::ln10 / std::numbers::ln2))});
  return name == "powr" ? apply(Op::Exp2, {builder.CreateFMul(x[1], apply(Op::Log2, {x[0]}))}) : nullptr;
}

}  // namespace skel::frontend
