#include "compiler/ir/fold.hpp"

#include <algorithm>

namespace skel::ir {
namespace {

/// The constant as a 64-bit integer of the same value, modulo 2^64.
std::uint64_t widened(ScalarType type, Bits bits) {
  const int spare = 64 - 8 * size_of(type);
  return is_signed(type) ? static_cast<std::int64_t>(bits << spare) >> spare : bits;
}

std::optional<std::uint64_t> compute(Opcode opcode, ScalarType type, std::uint64_t a, std::uint64_t b) {
  const bool less = is_signed(type) ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
  switch (opcode) {
    case Opcode::Add: return a + b;
    case Opcode::Sub: return a - b;
    case Opcode::Mul: return a * b;
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::Min: return less ? a : b;
    case Opcode::Max: return less ? b : a;
    case Opcode::Equal: return a == b;
    case Opcode::NotEqual: return a != b;
    case Opcode::Less: return less;
    case Opcode::LessEqual: return less || a == b;
    default: return std::nullopt;
  }
}

/// `other` combined with a constant that is the operation's identity or absorbs everything.
std::optional<Value> fold_identity(Opcode opcode, Value other, Value constant, bool constant_is_last) {
  const Bits bits = *constant.constant();
  const bool is_true = constant.type() == ScalarType::Bool && bits == 1;
  switch (opcode) {
    case Opcode::Add:
    case Opcode::Xor:
      if (bits == 0) return other;
      break;
    case Opcode::Sub:
    case Opcode::ShiftLeft:
    case Opcode::ShiftRight:
      if (bits == 0 && constant_is_last) return other;
      break;
    case Opcode::Mul:
      if (bits <= 1) return bits == 0 ? constant : other;
      break;
    case Opcode::Div:
      if (bits == 1 && constant_is_last) return other;
      break;
    case Opcode::And:
      if (bits == 0 || is_true) return is_true ? other : constant;
      break;
    case Opcode::Or:
      if (bits == 0 || is_true) return is_true ? constant : other;
      break;
    default: break;
  }
  return std::nullopt;
}

std::optional<Value> fold_unary(const Instruction& instruction, Value a) {
  const bool converts = instruction.opcode == Opcode::Convert;
  if ((converts || instruction.opcode == Opcode::BitCast) && instruction.type == a.type()) return a;
  if (instruction.opcode == Opcode::RealPart || instruction.opcode == Opcode::ImagPart) {
    const bool is_real = instruction.opcode == Opcode::RealPart;
    if (a.constant()) return a.builder().bits(instruction.type, is_real ? *a.constant() : 0);
    if (const Instruction& source = a.builder().function()[a.id()]; source.opcode == Opcode::MakeComplex)
      return Value(a.builder(), source.operands[is_real ? 0 : 1]);
  }
  if (!a.constant() || is_float(a.type()) || is_float(instruction.type)) return std::nullopt;
  if (converts) return a.builder().constant(instruction.type, widened(a.type(), *a.constant()));
  if (instruction.opcode == Opcode::Not && a.type() == ScalarType::Bool) return a.like(*a.constant() == 0);
  return std::nullopt;
}

std::optional<Value> fold_binary(const Instruction& instruction, Value a, Value b) {
  if (is_float(a.type())) return std::nullopt;
  if (a.constant() && b.constant()) {
    const ScalarType type = a.type();
    if (const auto result =
            compute(instruction.opcode, type, widened(type, *a.constant()), widened(type, *b.constant())))
      return a.builder().constant(instruction.type, *result);
  }
  if (b.constant()) return fold_identity(instruction.opcode, a, b, true);
  if (a.constant()) return fold_identity(instruction.opcode, b, a, false);
  return std::nullopt;
}

}  // namespace

std::optional<Value> fold(Builder& builder, const Instruction& instruction) {
  const auto operand = [&](int i) { return Value(builder, instruction.operands[i]); };
  if (instruction.opcode == Opcode::Select) {
    if (const std::optional<Bits> known = operand(0).constant()) return operand(*known != 0 ? 1 : 2);
    if (operand(1).id() == operand(2).id()) return operand(1);
  }
  if (instruction.operands.size() == 1) return fold_unary(instruction, operand(0));
  if (instruction.operands.size() == 2) return fold_binary(instruction, operand(0), operand(1));
  return std::nullopt;
}

}  // namespace skel::ir
