#pragma once

namespace llvm {
class Function;
}

namespace skel::codegen::opencl {

/// Leaves only what `print` takes. Arithmetic becomes scalar, intrinsics become built-in functions or plain
/// instructions, and products that may contract become `fma`, since contraction is off in the printed code.
void legalize(llvm::Function& function);

}  // namespace skel::codegen::opencl
