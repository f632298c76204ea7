#include "compiler/ir/function.hpp"

#include <fmt/core.h>

#include <array>

#include "compiler/graph/callee.hpp"

namespace skel::ir {
namespace {

constexpr std::array space_names{"input", "output", "exchange", "shared", "private", "table"};
constexpr std::array hint_names{"", " contract", " streaming", " distant", " unlikely"};
static_assert(space_names.size() == index_of(Space::Table) + 1);
static_assert(hint_names.size() == index_of(Hint::Unlikely) + 1);

std::string to_string(const Instruction& instruction) {
  std::string text = fmt::format("{}{}", name_of(instruction.opcode), hint_names[index_of(instruction.hint)]);
  if (instruction.opcode < Opcode::Call) text += fmt::format(" {}", name_of(instruction.type));
  if (instruction.width != 1) text += fmt::format(" x{}", instruction.width);
  if (names_memory(instruction.opcode)) text += fmt::format(" m{}", index_of(instruction.memory));
  for (const ValueId operand : instruction.operands) text += fmt::format(" %{}", index_of(operand));
  if (instruction.immediate != 0 || instruction.opcode <= Opcode::Parameter)
    text += fmt::format(" #{}", static_cast<std::int64_t>(instruction.immediate));
  return text;
}

}  // namespace

bool names_memory(Opcode opcode) {
  return (opcode >= Opcode::Load && opcode <= Opcode::Prefetch && opcode != Opcode::Extract) ||
         (opcode >= Opcode::AtomicAdd && opcode <= Opcode::TakeTicket);
}

std::string_view name_of(Opcode opcode) {
#define SKEL_IR_NAME(name) #name,
  static constexpr std::array names{SKEL_IR_OPCODES(SKEL_IR_NAME)};
#undef SKEL_IR_NAME
  return names[index_of(opcode)];
}

std::string to_string(const Function& function) {
  std::string text = fmt::format("function {}: {} lanes, {} values\n", function.name, function.group_size,
                                 function.value_count);
  if (function.resident_groups != 0) text += fmt::format("  {} resident groups\n", function.resident_groups);
  if (function.has_busy_loops) text += "  busy loops\n";
  for (std::size_t i = 0; i < function.memories.size(); ++i) {
    const Memory& memory = function.memories[i];
    text += fmt::format("  m{}: {} {}", i, space_names[index_of(memory.space)], name_of(memory.type));
    if (!is_argument(memory.space)) text += fmt::format("[{}]", memory.length);
    for (const Bits bits : memory.contents) text += fmt::format(" {:x}", bits);
    text += '\n';
  }
  for (int i = 0; const graph::Callee* callee : function.callees)
    text += fmt::format("  callee {}: {} {}\n", i++, callee->name, callee->digest);
  int depth = 1;
  for (std::size_t i = 0; i < function.code.size(); ++i) {
    const Opcode opcode = function.code[i].opcode;
    depth -= opcode == Opcode::Else || opcode == Opcode::EndIf || opcode == Opcode::EndLoop ? 1 : 0;
    text += fmt::format("{:{}}%{} = {}\n", "", 2 * depth, i, to_string(function.code[i]));
    depth += opcode == Opcode::If || opcode == Opcode::Else || opcode == Opcode::Loop ? 1 : 0;
  }
  return text;
}

}  // namespace skel::ir
