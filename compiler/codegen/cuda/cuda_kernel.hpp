#pragma once

#include <string>

#include "runtime/kernels/kernel_compiler.hpp"

namespace skel::codegen {

/// PTX for a user's own kernel, to be launched as `runtime/cuda/launch_layout.hpp` says.
std::string compile_cuda_kernel(const runtime::PortableKernel& kernel, const runtime::Target& target);

}  // namespace skel::codegen
