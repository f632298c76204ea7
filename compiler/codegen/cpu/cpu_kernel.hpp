#pragma once

#include <optional>
#include <string>

#include "runtime/device/target.hpp"
#include "runtime/kernels/kernel_compiler.hpp"

namespace skel::codegen {

/// Native code for a user's kernel, in the form that `runtime/cpu/group_code.hpp` describes. Any thread with
/// a deep stack may call it, outside an `LlvmScope`. Throws `CompileError`.
std::string compile_cpu_kernel(const runtime::PortableKernel& kernel, const runtime::Target& target,
                               const std::optional<runtime::Extents3>& group);

}  // namespace skel::codegen
