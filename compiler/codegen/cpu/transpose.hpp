#pragma once

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen {

/// Rows in memory, `stride` elements apart.
struct Rows {
  llvm::Value* first;
  llvm::Value* stride;
};

/// Copies a square of `width` by `width` elements, transposing it in vector registers. Gives the last store.
llvm::Value* emit_transpose(IrBuilder& builder, llvm::Type* element, unsigned width, Rows from, Rows to);

}  // namespace skel::codegen
