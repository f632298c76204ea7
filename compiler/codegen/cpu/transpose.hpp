#pragma once

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen {

/// Rows in memory, `stride` elements apart.
struct Rows {
  llvm::Value* first;
  llvm::Value* stride;
};

// As `ir::Opcode::Deinterleave` and `Interleave`, in vector registers. They give the last store.
llvm::Value* emit_deinterleave(IrBuilder& builder, llvm::Type* element, unsigned lanes, unsigned width,
                               Rows from, Rows to);
llvm::Value* emit_interleave(IrBuilder& builder, llvm::Type* element, unsigned lanes, unsigned width,
                             Rows from, Rows to);

}  // namespace skel::codegen
