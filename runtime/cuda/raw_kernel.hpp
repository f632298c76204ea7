#pragma once

#include <memory>
#include <string>

#include "runtime/kernels/module.hpp"

namespace skel::runtime::cuda {

class LoadedModule;

/// `ptx` follows `launch_layout.hpp`.
std::unique_ptr<RawKernel> make_opencl_c_kernel(KernelSignature signature, const std::string& ptx,
                                                Device& device);

/// A `Local` parameter can only be the last, and stands for the kernel's `extern __shared__` memory.
std::unique_ptr<RawKernel> make_cpp_kernel(KernelSignature signature,
                                           std::shared_ptr<const LoadedModule> module,
                                           const std::string& entry);

}  // namespace skel::runtime::cuda
