#include "compiler/math/expand.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "compiler/math/fast.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

using detail::Op;

constexpr Bits largest_cheap_integer_exponent = 8;

bool is_bool(Value x) { return x.type() == ScalarType::Bool; }
Value less(Value a, Value b) { return is_bool(a) ? ~a & b : a < b; }
Value less_equal(Value a, Value b) { return is_bool(a) ? ~a | b : a <= b; }

Value sign(Value x) {
  if (is_unsigned(x.type())) return min(x, 1);
  if (is_signed(x.type())) return max(min(x, 1), -1);
  const Value non_positive = select(x < 0, -1, abs(x));
  return select(x > 0, 1, non_positive);
}

Value expand_precisely(Op op, ScalarType type, std::span<const Value> operands) {
  const Value a = operands.front();
  const Value b = operands.back();
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return is_float(type) ? a / b : integer_divide(a, b);
    case Op::Mod: return is_float(type) ? fmod(a, b) : integer_remainder(a, b);
    case Op::Neg: return -a;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::Not: return ~a;
    case Op::ShiftLeft: return shift_left(a, b);
    case Op::ShiftRight: return shift_right(a, b);
    case Op::Equal: return is_bool(a) ? ~(a ^ b) : equal(a, b);
    case Op::NotEqual: return is_bool(a) ? a ^ b : not_equal(a, b);
    case Op::Less: return less(a, b);
    case Op::LessEqual: return less_equal(a, b);
    case Op::Greater: return less(b, a);
    case Op::GreaterEqual: return less_equal(b, a);
    case Op::Select: return select(operands[0], operands[1], operands[2]);
    case Op::Cast: return cast(type, a);
    case Op::BitCast: return bit_cast(type, a);
    case Op::Minimum: return is_bool(a) ? a & b : min(a, b);
    case Op::Maximum: return is_bool(a) ? a | b : max(a, b);
    case Op::Abs: return is_unsigned(type) ? a : abs(a);
    case Op::Sign: return sign(a);
    case Op::Fma: return fma(operands[0], operands[1], operands[2]);
    case Op::Floor: return unary(Opcode::Floor, a);
    case Op::Ceil: return unary(Opcode::Ceil, a);
    case Op::Round: return unary(Opcode::RoundEven, a);
    case Op::Trunc: return trunc(a);
    case Op::CopySign: return copy_sign(a, b);
    case Op::IsNan: return not_equal(a, a);
    case Op::IsInf: return equal(abs(a), infinity);
    case Op::IsFinite: return abs(a) < infinity;
    case Op::Popcount: return unary(Opcode::Popcount, a);
    case Op::Sqrt: return sqrt(a);
    case Op::Rsqrt: return 1 / sqrt(a);
    case Op::Cbrt: return cbrt(a);
    case Op::Hypot: return hypot(a, b);
    case Op::Pow: return is_float(type) ? pow(a, b) : integer_pow(a, b);
    case Op::Exp: return exp(a);
    case Op::Exp2: return exp2(a);
    case Op::Expm1: return expm1(a);
    case Op::Log: return log(a);
    case Op::Log2: return log2(a);
    case Op::Log10: return log10(a);
    case Op::Log1p: return log1p(a);
    case Op::Sin: return sin(a);
    case Op::Cos: return cos(a);
    case Op::Tan: return tan(a);
    case Op::Asin: return asin(a);
    case Op::Acos: return acos(a);
    case Op::Atan: return atan(a);
    case Op::Atan2: return atan2(a, b);
    case Op::Sinh: return sinh(a);
    case Op::Cosh: return cosh(a);
    case Op::Tanh: return tanh(a);
    case Op::Erf: return erf(a);
    case Op::Erfc: return erfc(a);
    case Op::MakeComplex: return make_complex(a, b);
    default: break;
  }
  throw CompileError(fmt::format("{} has no expansion", info(op).name));
}

Value expand_built_in(Op op, ScalarType type, std::span<const Value> operands, Options options) {
  std::optional<Value> result;
  if (options.mode == Math::fast && type == ScalarType::F32)
    result = options.has_approximations ? expand_approximated(op, operands) : expand_shortened(op, operands);
  return result ? *result : expand_precisely(op, type, operands);
}

Value expand_any(Op op, ScalarType type, std::span<const Value> operands, Options options) {
  if (op == Op::Philox) return philox(operands[0], operands[1], operands[2], options.has_approximations);
  const Value last = operands.back();
  if (op == Op::Select || op == Op::BitCast) return expand_precisely(op, type, operands);
  if (op == Op::Cast && (is_complex(type) || is_complex(last.type()))) return complex_cast(type, widen(last));
  if (is_complex(last.type())) return expand_complex(op, operands.front(), last).value();

  std::vector<Value> wide(operands.size());
  std::ranges::transform(operands, wide.begin(), widen);
  if (!is_narrow_float(type)) return expand_built_in(op, type, wide, options);
  if (op == Op::Fma) return narrow_fma(type, wide[0], wide[1], wide[2]);
  return narrow(type, op == Op::Cast ? wide[0] : expand_built_in(op, ScalarType::F32, wide, options));
}

}  // namespace

Value expand(Op op, ScalarType type, std::span<const Value> operands, Options options) {
  if (operands.empty() || std::ssize(operands) != info(op).arity || !accepts(op, operands.back().type()))
    throw CompileError(fmt::format("{} cannot give {} from these operands", info(op).name, name_of(type)));
  ir::Builder& builder = operands.front().builder();
  const bool is_fast = options.mode == Math::fast;
  // Longer expansions rely on each of their roundings, and already fuse what they can.
  builder.allow_contraction(is_fast && (op == Op::Add || op == Op::Sub || op == Op::Mul || op == Op::Div));
  const Value result = expand_any(op, type, operands, options);
  builder.allow_contraction(false);
  return result;
}

bool is_cheap_exponent(ScalarType type, Bits exponent) {
  if (is_complex(type)) return exponent == format_of(type).from_integer(2, /*is_signed=*/false);
  if (is_narrow_float(type))
    return is_product_exponent(ScalarType::F32, detail::float_format.from_float(exponent, format_of(type)));
  return is_float(type) ? is_product_exponent(type, exponent) : exponent <= largest_cheap_integer_exponent;
}

}  // namespace skel::math
