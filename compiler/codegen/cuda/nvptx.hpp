#pragma once

#include "compiler/codegen/machine.hpp"

// What scheduled kernels and users' own share on CUDA.
namespace skel::codegen {

/// The newest architecture that LLVM knows and the device can run: drivers compile PTX for any later one.
int choose_sm(const runtime::Target& target);

Processor nvptx_processor(int sm);

/// Gives a kernel one of NVVM's properties, such as "reqntidx".
void annotate(llvm::Function& function, llvm::StringRef key, int value);

/// As `Machine::emit`, but steers clear of what LLVM or NVIDIA's assembler is known to get wrong.
std::string emit_ptx(Machine& machine, llvm::Module& module,
                     llvm::ArrayRef<llvm::StringLiteral> skipped = {});

/// An `Approx` instruction, or null for any other.
llvm::Value* lower_approximation(IrBuilder& builder, ir::Opcode opcode, Operands operands);

}  // namespace skel::codegen
