#include "compiler/codegen/lower_call.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/work_item.hpp"
#include "compiler/graph/callee.hpp"

namespace skel::codegen {
namespace {

void allow_contraction(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function))
    if (instruction.isBinaryOp() && instruction.getType()->isFloatingPointTy())
      instruction.setHasAllowContract(true);
}

/// Moves a space of work-item code to where the target keeps such memory.
void relocate(llvm::Module& module, AddressSpace from, AddressSpace to) {
  if (from != to) merge_address_spaces(module, std::array{static_cast<unsigned>(from)}, index_of(to));
}

llvm::Function& import_callee(const graph::Callee& callee, bool is_fast, const Dialect& dialect,
                              llvm::Module& module) {
  llvm::Function& function = import_work_item(
      module, callee.bitcode, {is_fast ? Math::fast : Math::precise, dialect.has_nvptx_intrinsics()});
  if (is_fast) allow_contraction(function);
  const std::string name = function.getName().str();
  relocate(module, AddressSpace::Global, dialect.address_space(ir::Space::Input));
  relocate(module, AddressSpace::Constant, dialect.address_space(ir::Space::Table));
  return *module.getFunction(name);
}

}  // namespace

Callees::Callees(const ir::Function& kernel, const Dialect& dialect, llvm::Module& module) {
  for (const ir::Instruction& instruction : kernel.code) {
    if (instruction.opcode != ir::Opcode::Call) continue;
    llvm::Function*& function = functions_[{instruction.immediate, instruction.hint}];
    if (function == nullptr)
      function = &import_callee(*kernel.callees[instruction.immediate],
                                instruction.hint == ir::Hint::Contract, dialect, module);
  }
}

llvm::Value* Callees::call(IrBuilder& builder, const ir::Instruction& instruction, Operands arguments) const {
  return builder.CreateCall(functions_.at({instruction.immediate, instruction.hint}), arguments);
}

void Callees::inline_all() {
  for (const auto& [key, function] : std::exchange(functions_, {})) {
    while (!function->use_empty()) {
      auto* call = llvm::cast<llvm::CallInst>(function->user_back());
      llvm::InlineFunctionInfo inlining;
      if (!llvm::InlineFunction(*call, inlining, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false)
               .isSuccess())
        throw CompileError("internal error: a function cannot be inlined");
    }
    function->eraseFromParent();
  }
}

}  // namespace skel::codegen
