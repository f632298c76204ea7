#pragma once

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen {

/// Emits a pure instruction in a form that suits any target, or gives null if it has none.
llvm::Value* lower_arithmetic(IrBuilder& builder, const ir::Function& kernel,
                              const ir::Instruction& instruction, Operands operands);

/// Float `Min` or `Max` as `llvm.minimum` or `llvm.maximum`, for targets where that is one instruction.
llvm::Value* ieee_extremum(IrBuilder& builder, ir::Opcode opcode, Operands operands);

llvm::Constant* constant_from_bits(llvm::Type* type, Bits bits);

}  // namespace skel::codegen
