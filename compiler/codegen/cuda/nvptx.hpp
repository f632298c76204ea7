#pragma once

#include "compiler/codegen/machine.hpp"

// What scheduled kernels and users' own share on CUDA.
namespace skel::codegen {

/// The newest architecture that LLVM knows and the device can run: drivers compile PTX for any later one.
int choose_sm(const runtime::Target& target);

Processor nvptx_processor(int sm);

/// Gives a kernel one of NVVM's properties, such as "reqntidx".
void annotate(llvm::Function& function, llvm::StringRef key, int value);

/// An `Approx` instruction, or null for any other.
llvm::Value* lower_approximation(IrBuilder& builder, ir::Opcode opcode, Operands operands);

}  // namespace skel::codegen
