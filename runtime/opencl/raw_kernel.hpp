#pragma once

#include <memory>

#include "runtime/kernels/module.hpp"
#include "runtime/opencl/program.hpp"

namespace skel::runtime::opencl {

std::unique_ptr<RawKernel> make_raw_kernel(KernelSignature signature, OwnedKernel kernel, Queue& queue);

}  // namespace skel::runtime::opencl
