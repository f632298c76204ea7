#pragma once

#include <memory>

#include "runtime/kernels/module.hpp"
#include "runtime/opencl/program.hpp"

namespace skel::runtime::opencl {

/// What the driver tells of a kernel that was built with `-cl-kernel-arg-info`. That leaves out the sizes of
/// structs, and what typedefs stand for.
KernelSignature reported_signature(const std::string& name, cl_kernel kernel, const Queue& queue);

std::unique_ptr<RawKernel> make_raw_kernel(KernelSignature signature, OwnedKernel kernel, Queue& queue);

}  // namespace skel::runtime::opencl
