#include "compiler/ir/builder.hpp"

#include <algorithm>

#include "compiler/graph/callee.hpp"
#include "compiler/ir/fold.hpp"
#include "compiler/ir/split_complex.hpp"

namespace skel::ir {
namespace {

bool has_effect(Opcode opcode) {
  switch (opcode) {
    case Opcode::Store:
    case Opcode::StoreVector:
    case Opcode::Deinterleave:
    case Opcode::Interleave:
    case Opcode::Prefetch:
    case Opcode::Barrier:
    case Opcode::WarpBarrier:
    case Opcode::Fence:
    case Opcode::AtomicAdd:
    case Opcode::AtomicMin:
    case Opcode::AtomicMax:
    case Opcode::TakeTicket:
    case Opcode::If:
    case Opcode::Else:
    case Opcode::EndIf:
    case Opcode::Loop:
    case Opcode::While:
    case Opcode::EndLoop: return true;
    default: return false;
  }
}

bool is_reusable(const Function& function, const Instruction& instruction) {
  if (instruction.opcode != Opcode::Load && instruction.opcode != Opcode::LoadVector)
    return !has_effect(instruction.opcode);
  const Space space = function[instruction.memory].space;
  return space == Space::Input || space == Space::Table;
}

bool can_contract(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  return is_float(instruction.type) &&
         (opcode == Opcode::Add || opcode == Opcode::Sub || opcode == Opcode::Mul);
}

void drop_unused_values(std::vector<Instruction>& code) {
  std::vector<bool> used(code.size());
  for (std::size_t i = code.size(); i-- > 0;) {
    if (has_effect(code[i].opcode)) used[i] = true;
    if (!used[i]) continue;
    for (const ValueId operand : code[i].operands) used[index_of(operand)] = true;
  }
  std::vector<Instruction> kept;
  std::vector<ValueId> renamed(code.size());
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (!used[i]) continue;
    for (ValueId& operand : code[i].operands) operand = renamed[index_of(operand)];
    renamed[i] = append<ValueId>(kept, std::move(code[i]));
  }
  code = std::move(kept);
}

}  // namespace

ScalarType Value::type() const { return builder_->function()[id_].type; }

std::optional<Bits> Value::constant() const {
  const Instruction& instruction = builder_->function()[id_];
  if (instruction.opcode != Opcode::Constant) return std::nullopt;
  return instruction.immediate;
}

Variable::Variable(Value initial)
    : builder_(&initial.builder()),
      memory_(builder_->declare({.space = Space::Private, .type = initial.type(), .length = 1})) {
  set(initial);
}

Value Variable::get() const { return builder_->load(memory_, builder_->constant(ScalarType::I32, 0)); }

void Variable::set(Value value) const {
  builder_->store(memory_, builder_->constant(ScalarType::I32, 0), value);
}

std::size_t Builder::InstructionHash::operator()(const Instruction& instruction) const {
  std::size_t hash = index_of(instruction.opcode) << 8 | index_of(instruction.type);
  const auto mix = [&](std::size_t word) { hash = (hash ^ word) * 0x9e3779b97f4a7c15U + (hash >> 29); };
  mix(index_of(instruction.memory));
  mix(instruction.immediate);
  for (const ValueId operand : instruction.operands) mix(index_of(operand));
  return hash;
}

Function Builder::finish() {
  split_complex(function_);
  drop_unused_values(function_.code);
  return std::move(function_);
}

Value Builder::emit(Instruction instruction) {
  if (const std::optional<Value> folded = fold(*this, instruction)) return *folded;
  if (contract_ && can_contract(instruction)) instruction.hint = Hint::Contract;
  const ValueId id{static_cast<std::uint32_t>(function_.code.size())};
  if (is_reusable(function_, instruction)) {
    const auto [entry, is_new] = visible_.try_emplace(instruction, id);
    if (!is_new) return {*this, entry->second};
  }
  defined_.push_back(id);
  expired_.push_back(false);
  function_.code.push_back(std::move(instruction));
  return {*this, id};
}

Value Builder::emit(Opcode opcode, ScalarType type, std::initializer_list<Value> operands,
                    std::uint64_t immediate) {
  Instruction instruction{.opcode = opcode, .type = type, .immediate = immediate};
  for (const Value operand : operands) instruction.operands.push_back(operand.id());
  return emit(std::move(instruction));
}

MemoryId Builder::declare(Memory memory) { return append<MemoryId>(function_.memories, std::move(memory)); }

MemoryId Builder::table(ScalarType type, std::vector<Bits> contents) {
  const auto length = std::ssize(contents);
  Memory table{.space = Space::Table, .type = type, .length = length, .contents = std::move(contents)};
  const auto found = std::ranges::find(function_.memories, table);
  if (found == function_.memories.end()) return declare(std::move(table));
  return static_cast<MemoryId>(found - function_.memories.begin());
}

Value Builder::load(MemoryId memory, Value index, std::int64_t offset) {
  return emit({.opcode = Opcode::Load,
               .type = function_[memory].type,
               .memory = memory,
               .immediate = to_bits(offset),
               .operands = {index.id()}});
}

void Builder::store(MemoryId memory, Value index, Value value, std::int64_t offset, Hint hint) {
  emit({.opcode = Opcode::Store,
        .type = function_[memory].type,
        .hint = hint,
        .memory = memory,
        .immediate = to_bits(offset),
        .operands = {index.id(), value.id()}});
}

std::vector<Value> Builder::load_vector(MemoryId memory, Value index, std::int64_t offset, int width) {
  const ScalarType type = function_[memory].type;
  const Value vector = emit({.opcode = Opcode::LoadVector,
                             .type = type,
                             .width = static_cast<std::uint8_t>(width),
                             .memory = memory,
                             .immediate = to_bits(offset),
                             .operands = {index.id()}});
  std::vector<Value> elements(width);
  for (int i = 0; i < width; ++i) elements[i] = emit(Opcode::Extract, type, {vector}, i);
  return elements;
}

void Builder::store_vector(MemoryId memory, Value index, std::int64_t offset, std::span<const Value> values) {
  Instruction store{.opcode = Opcode::StoreVector,
                    .type = function_[memory].type,
                    .width = static_cast<std::uint8_t>(values.size()),
                    .memory = memory,
                    .immediate = to_bits(offset),
                    .operands = {index.id()}};
  for (const Value value : values) store.operands.push_back(value.id());
  emit(std::move(store));
}

Value Builder::atomic(Opcode opcode, MemoryId memory, Value index, Value value, std::int64_t offset) {
  return emit({.opcode = opcode,
               .type = value.type(),
               .memory = memory,
               .immediate = to_bits(offset),
               .operands = {index.id(), value.id()}});
}

std::vector<Value> Builder::call(const graph::Callee& callee, std::span<const Value> arguments, Hint hint) {
  std::vector<const graph::Callee*>& callees = function_.callees;
  const auto number = static_cast<std::size_t>(std::ranges::find(callees, &callee) - callees.begin());
  if (number == callees.size()) callees.push_back(&callee);
  Instruction instruction{.opcode = Opcode::Call, .hint = hint, .immediate = number};
  for (const Value argument : arguments) instruction.operands.push_back(argument.id());
  const Value tuple = emit(std::move(instruction));
  std::vector<Value> results(callee.results.size());
  for (std::size_t k = 0; k < results.size(); ++k)
    results[k] = emit(Opcode::Extract, callee.results[k], {tuple}, k);
  return results;
}

void Builder::scoped(const Block& body) {
  const std::size_t outer = defined_.size();
  body();
  for (; defined_.size() > outer; defined_.pop_back()) {
    visible_.erase(function_[defined_.back()]);
    expired_[index_of(defined_.back())] = true;
  }
}

void Builder::when(Value condition, const Block& body, Hint hint) { branch(condition, body, nullptr, hint); }

void Builder::branch(Value condition, const Block& if_true, const Block& if_false, Hint hint) {
  if (const std::optional<Bits> known = condition.constant()) {
    if (const Block& taken = *known != 0 ? if_true : if_false) taken();
    return;
  }
  emit({.opcode = Opcode::If, .hint = hint, .operands = {condition.id()}});
  scoped(if_true);
  if (if_false) {
    emit({.opcode = Opcode::Else});
    scoped(if_false);
  }
  emit({.opcode = Opcode::EndIf});
}

Value Builder::choose(Value condition, ScalarType type, const std::function<Value()>& if_true,
                      const std::function<Value()>& if_false, Hint hint) {
  if (const std::optional<Bits> known = condition.constant()) return *known != 0 ? if_true() : if_false();
  const Variable result(constant(type, 0));
  branch(condition, [&] { result.set(if_true()); }, [&] { result.set(if_false()); }, hint);
  return result.get();
}

void Builder::loop(const std::function<Value()>& condition, const Block& body) {
  emit({.opcode = Opcode::Loop});
  scoped([&] {
    emit({.opcode = Opcode::While, .operands = {condition().id()}});
    body();
  });
  emit({.opcode = Opcode::EndLoop});
}

void Builder::for_range(Value begin, Value end, Value step, const std::function<void(Value)>& body) {
  const Variable counter(begin);
  Value current;
  loop([&] { return (current = counter.get()) < end; },
       [&] {
         body(current);
         counter.set(current + step);
       });
}

}  // namespace skel::ir
