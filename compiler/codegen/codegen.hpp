#pragma once

#include <string>

#include "compiler/ir/function.hpp"
#include "runtime/device/target.hpp"
#include "runtime/plan/kernel_image.hpp"

// From a scheduled kernel to code, through LLVM. Any thread may call these. They throw `CompileError`.
namespace skel::codegen {

/// All of its image but the code.
runtime::KernelImage describe(const ir::Function& kernel);

runtime::KernelImage compile(const ir::Function& kernel, const runtime::Target& target);

/// The optimised LLVM IR from which `compile` makes its code.
std::string llvm_text(const ir::Function& kernel, const runtime::Target& target);

/// Assembly, PTX or OpenCL C.
std::string code_text(const ir::Function& kernel, const runtime::Target& target);

/// The name and the features of the processor that a CPU target stands for.
std::string processor_text(const runtime::Target& target);

/// Lets the CPU device load the objects that `compile` makes, by linking them with ORC.
void install_native_linker();

}  // namespace skel::codegen
