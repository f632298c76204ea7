#pragma once

#include "compiler/codegen/dialect.hpp"

// x86's conversions between `float` and `half`.
namespace skel::codegen {

/// `FromHalf` or `ToHalf`, for a processor with F16C.
///
/// LLVM would move the arithmetic around them into `half`, for which it makes slow code. So they come behind
/// fences, which `remove_half_fences` takes away once the optimiser has run.
llvm::Value* convert_half(IrBuilder& builder, ir::Opcode opcode, llvm::Value* operand);
void remove_half_fences(llvm::Function& function);

}  // namespace skel::codegen
