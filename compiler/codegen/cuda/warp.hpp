#pragma once

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen {

/// Lowers a shuffle, a `Ballot`, a `MatchAny` or a `WarpBarrier` of `kernel`.
llvm::Value* lower_warp_operation(IrBuilder& builder, const ir::Function& kernel,
                                  const ir::Instruction& instruction, Operands operands);

}  // namespace skel::codegen
