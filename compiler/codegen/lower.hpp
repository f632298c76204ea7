#pragma once

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen {

/// Adds to `module` a function that does what one lane of `kernel` does. Its parameters are the buffers, the
/// values as `i64`, and any that the dialect adds.
llvm::Function& lower(const ir::Function& kernel, Dialect& dialect, llvm::Module& module);

}  // namespace skel::codegen
