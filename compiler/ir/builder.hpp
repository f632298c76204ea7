#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/ir/function.hpp"

namespace skel::ir {

class Builder;

template <class T>
concept Literal = std::is_arithmetic_v<T>;

/// A value under construction. Its operators emit instructions, and a literal takes the other side's type.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  Builder& builder() const { return *builder_; }
  ValueId id() const { return id_; }
  ScalarType type() const;
  /// Its bits, if it is a constant.
  std::optional<Bits> constant() const;
  /// A constant of this value's type.
  template <Literal T>
  Value like(T literal) const;

 private:
  Builder* builder_ = nullptr;
  ValueId id_{};
};

/// A lane's own mutable value: the way to carry one out of a branch or around a loop.
class Variable {
 public:
  explicit Variable(Value initial);

  Value get() const;
  void set(Value value) const;

 private:
  Builder* builder_;
  MemoryId memory_;
};

/// Appends to a function. Pure instructions are folded where that is exact, and reused where visible.
class Builder {
 public:
  using Block = std::function<void()>;

  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// Splits complex values, drops unused ones and gives up the function.
  Function finish();
  const Function& function() const { return function_; }

  void set_resident_groups(int count) { function_.resident_groups = count; }

  /// Whether the float `Add`, `Sub` and `Mul` that follow get `Hint::Contract`.
  void allow_contraction(bool allowed) { contract_ = allowed; }
  bool allows_contraction() const { return contract_; }

  /// Whether the arm or loop that defined `value` is still open.
  bool is_visible(Value value) const { return !expired_[index_of(value.id())]; }

  Value emit(Instruction instruction);
  Value emit(Opcode opcode, ScalarType type, std::initializer_list<Value> operands = {},
             std::uint64_t immediate = 0);

  Value bits(ScalarType type, Bits bits) { return emit(Opcode::Constant, type, {}, bits); }
  template <Literal T>
  Value constant(ScalarType type, T literal) {
    if (!is_built_in(type) && literal == T{0}) return bits(type, 0);
    return bits(type, with_type(type, [&]<class To>(To) { return to_bits(static_cast<To>(literal)); }));
  }

  MemoryId declare(Memory memory);
  /// Equal tables are declared once.
  MemoryId table(ScalarType type, std::vector<Bits> contents);
  Value load(MemoryId memory, Value index, std::int64_t offset = 0);
  void store(MemoryId memory, Value index, Value value, std::int64_t offset = 0, Hint hint = Hint::None);
  std::vector<Value> load_vector(MemoryId memory, Value index, std::int64_t offset, int width);
  void store_vector(MemoryId memory, Value index, std::int64_t offset, std::span<const Value> values);
  Value atomic(Opcode opcode, MemoryId memory, Value index, Value value, std::int64_t offset = 0);

  Value base(MemoryId input) {
    return emit({.opcode = Opcode::Base, .type = ScalarType::U64, .memory = input});
  }
  std::vector<Value> call(const graph::Callee& callee, std::span<const Value> arguments,
                          Hint hint = Hint::None);

  void barrier() { emit({.opcode = Opcode::Barrier}); }
  void warp_barrier() { emit({.opcode = Opcode::WarpBarrier}); }
  void fence() { emit({.opcode = Opcode::Fence}); }

  void when(Value condition, const Block& body, Hint hint = Hint::None);
  void branch(Value condition, const Block& if_true, const Block& if_false, Hint hint = Hint::None);
  /// As `select`, but computes only the side that is chosen.
  Value choose(Value condition, ScalarType type, const std::function<Value()>& if_true,
               const std::function<Value()>& if_false, Hint hint = Hint::None);
  void loop(const std::function<Value()>& condition, const Block& body);
  /// Runs `body` for begin, begin + step and so on below `end`.
  void for_range(Value begin, Value end, Value step, const std::function<void(Value)>& body);

 private:
  struct InstructionHash {
    std::size_t operator()(const Instruction& instruction) const;
  };

  void scoped(const Block& body);

  Function function_;
  bool contract_ = false;
  std::unordered_map<Instruction, ValueId, InstructionHash> visible_;
  /// The values of all open scopes, oldest first, so that a scope can withdraw its own.
  std::vector<ValueId> defined_;
  std::vector<bool> expired_;
};

template <Literal T>
Value Value::like(T literal) const {
  return builder_->constant(type(), literal);
}

inline Value unary(Opcode opcode, Value a) { return a.builder().emit(opcode, a.type(), {a}); }
inline Value binary(Opcode opcode, Value a, Value b) { return a.builder().emit(opcode, a.type(), {a, b}); }
inline Value compare(Opcode opcode, Value a, Value b) {
  return a.builder().emit(opcode, ScalarType::Bool, {a, b});
}

#define SKEL_IR_BINARY(function, expression)                                 \
  inline Value function(Value a, Value b) { return expression; }             \
  Value function(Value a, Literal auto b) { return function(a, a.like(b)); } \
  Value function(Literal auto a, Value b) { return function(b.like(a), b); }
SKEL_IR_BINARY(operator+, binary(Opcode::Add, a, b))
SKEL_IR_BINARY(operator-, binary(Opcode::Sub, a, b))
SKEL_IR_BINARY(operator*, binary(Opcode::Mul, a, b))
SKEL_IR_BINARY(operator/, binary(Opcode::Div, a, b))
SKEL_IR_BINARY(operator%, binary(Opcode::Rem, a, b))
SKEL_IR_BINARY(operator&, binary(Opcode::And, a, b))
SKEL_IR_BINARY(operator|, binary(Opcode::Or, a, b))
SKEL_IR_BINARY(operator^, binary(Opcode::Xor, a, b))
SKEL_IR_BINARY(operator<<, binary(Opcode::ShiftLeft, a, b))
SKEL_IR_BINARY(operator>>, binary(Opcode::ShiftRight, a, b))
SKEL_IR_BINARY(operator<, compare(Opcode::Less, a, b))
SKEL_IR_BINARY(operator<=, compare(Opcode::LessEqual, a, b))
SKEL_IR_BINARY(operator>, compare(Opcode::Less, b, a))
SKEL_IR_BINARY(operator>=, compare(Opcode::LessEqual, b, a))
SKEL_IR_BINARY(equal, compare(Opcode::Equal, a, b))
SKEL_IR_BINARY(not_equal, compare(Opcode::NotEqual, a, b))
SKEL_IR_BINARY(min, binary(Opcode::Min, a, b))
SKEL_IR_BINARY(max, binary(Opcode::Max, a, b))
#undef SKEL_IR_BINARY

inline Value operator-(Value a) { return unary(Opcode::Neg, a); }
inline Value operator~(Value a) { return unary(Opcode::Not, a); }
inline Value select(Value condition, Value a, Value b) {
  return a.builder().emit(Opcode::Select, a.type(), {condition, a, b});
}
inline Value fma(Value a, Value b, Value c) { return a.builder().emit(Opcode::Fma, a.type(), {a, b, c}); }
inline Value convert(ScalarType type, Value a) { return a.builder().emit(Opcode::Convert, type, {a}); }
inline Value bit_cast(ScalarType type, Value a) { return a.builder().emit(Opcode::BitCast, type, {a}); }

inline Value make_complex(Value real, Value imaginary) {
  const ScalarType type = scalar_type(TypeClass::Complex, 2 * size_of(real.type()));
  return real.builder().emit(Opcode::MakeComplex, type, {real, imaginary});
}
inline Value real_part(Value z) { return z.builder().emit(Opcode::RealPart, part_type(z.type()), {z}); }
inline Value imag_part(Value z) { return z.builder().emit(Opcode::ImagPart, part_type(z.type()), {z}); }

inline Value shuffle(Opcode opcode, Value a, int distance) {
  return a.builder().emit(opcode, a.type(), {a}, distance);
}
inline Value shuffle_xor(Value a, int distance) { return shuffle(Opcode::ShuffleXor, a, distance); }
inline Value shuffle_up(Value a, int distance) { return shuffle(Opcode::ShuffleUp, a, distance); }
inline Value shuffle_down(Value a, int distance) { return shuffle(Opcode::ShuffleDown, a, distance); }
inline Value shuffle_from(Value a, Value lane) { return binary(Opcode::ShuffleFrom, a, lane); }
inline Value ballot(Value vote) { return vote.builder().emit(Opcode::Ballot, ScalarType::U32, {vote}); }
inline Value match_any(Value key) { return key.builder().emit(Opcode::MatchAny, ScalarType::U32, {key}); }

}  // namespace skel::ir
