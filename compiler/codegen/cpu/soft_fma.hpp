#pragma once

#include <llvm/IR/Function.h>

namespace skel::codegen {

/// For a processor with no `fma`, which calls the C library for each lane. Makes those calls from one
/// function for each type of vector, since copies of them would be most of the code and of the time to
/// compile it.
void share_soft_fma(llvm::Function& kernel);

}  // namespace skel::codegen
