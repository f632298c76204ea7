#include "compiler/ir/split_complex.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace skel::ir {
namespace {

/// The real and the imaginary part of a value or a memory. What is not complex stands for both.
template <class Id>
using Parts = std::array<Id, 2>;

class Splitter {
 public:
  explicit Splitter(Function& function) : function_(function), source_(std::exchange(function.code, {})) {
    for (std::size_t k = 0, count = function.memories.size(); k < count; ++k) {
      Memory& memory = function.memories[k];
      const bool is_doubled = is_complex(memory.type) && !is_argument(memory.space);
      is_interleaved_.push_back(is_complex(memory.type) && !is_doubled);
      memory.type = part_type(memory.type);
      const auto id = static_cast<MemoryId>(k);
      memories_.push_back({id, is_doubled ? append<MemoryId>(function.memories, memory) : id});
    }
  }

  void run() {
    for (const Instruction& instruction : source_) values_.push_back(split(instruction));
  }

 private:
  static Parts<ValueId> both(ValueId id) { return {id, id}; }
  ValueId add(Instruction instruction) { return append<ValueId>(function_.code, std::move(instruction)); }
  Parts<ValueId> parts_of(ValueId id) const { return values_[index_of(id)]; }

  ValueId constant(ScalarType type, Bits bits) {
    return add({.opcode = Opcode::Constant, .type = type, .immediate = bits});
  }
  ValueId wide(ValueId index) {
    return add({.opcode = Opcode::Convert, .type = ScalarType::I64, .operands = {index}});
  }
  ValueId wide_sum(ValueId a, ValueId b) {
    return add({.opcode = Opcode::Add, .type = ScalarType::I64, .operands = {wide(a), wide(b)}});
  }

  /// The instruction as it applies to one part of its operands.
  Instruction on_part(Instruction instruction, int part) const {
    instruction.type = part_type(instruction.type);
    for (ValueId& operand : instruction.operands) operand = parts_of(operand)[part];
    if (names_memory(instruction.opcode)) instruction.memory = memories_[index_of(instruction.memory)][part];
    if (instruction.opcode == Opcode::Deinterleave || instruction.opcode == Opcode::Interleave)
      instruction.immediate = index_of(memories_[instruction.immediate][part]);
    return instruction;
  }

  bool is_interleaved(const Instruction& access) const {
    return names_memory(access.opcode) && !access.operands.empty() &&
           is_interleaved_[index_of(access.memory)];
  }

  Parts<ValueId> split(const Instruction& instruction) {
    const auto operand = [&](int k) { return parts_of(instruction.operands[k]); };
    if (instruction.opcode == Opcode::RealPart) return both(operand(0)[0]);
    if (instruction.opcode == Opcode::ImagPart) return both(operand(0)[1]);
    if (is_interleaved(instruction)) return access_pairs(instruction);
    if (!is_complex(instruction.type)) return both(add(on_part(instruction, 0)));
    if (instruction.opcode == Opcode::MakeComplex) return {operand(0)[0], operand(1)[0]};
    if (instruction.opcode == Opcode::Constant)
      return {add(on_part(instruction, 0)), constant(part_type(instruction.type), 0)};
    if (instruction.opcode == Opcode::Extract && is_interleaved(source_[index_of(instruction.operands[0])]))
      return extract(operand(0)[0], instruction.immediate);
    return {add(on_part(instruction, 0)), add(on_part(instruction, 1))};
  }

  Parts<ValueId> extract(ValueId vector, std::uint64_t element) {
    const ScalarType type = function_[vector].type;
    return {
        add({.opcode = Opcode::Extract, .type = type, .immediate = 2 * element, .operands = {vector}}),
        add({.opcode = Opcode::Extract, .type = type, .immediate = 2 * element + 1, .operands = {vector}})};
  }

  Parts<ValueId> access_pairs(const Instruction& original) {
    Instruction access = on_part(original, 0);
    access.immediate *= 2;
    access.operands = {wide_sum(access.operands[0], access.operands[0])};
    if (access.opcode == Opcode::Prefetch) return both(add(access));

    for (std::size_t k = 1; k < original.operands.size(); ++k)
      for (const ValueId part : parts_of(original.operands[k])) access.operands.push_back(part);
    access.opcode = access.operands.size() == 1 ? Opcode::LoadVector : Opcode::StoreVector;
    access.width *= 2;
    const ValueId vector = add(access);
    return original.opcode == Opcode::Load ? extract(vector, 0) : both(vector);
  }

  Function& function_;
  std::vector<Instruction> source_;
  /// By the source's `ValueId` and `MemoryId`.
  std::vector<Parts<ValueId>> values_;
  std::vector<Parts<MemoryId>> memories_;
  std::vector<bool> is_interleaved_;
};

}  // namespace

void split_complex(Function& function) {
  if (std::ranges::any_of(function.code, detail::is_complex, &Instruction::type) ||
      std::ranges::any_of(function.memories, detail::is_complex, &Memory::type))
    Splitter(function).run();
}

}  // namespace skel::ir
