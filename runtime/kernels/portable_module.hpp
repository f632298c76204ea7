#pragma once

#include <memory>

#include "runtime/kernels/built_code.hpp"

namespace skel::runtime {

/// Tidy OpenCL C as intermediate code. Throws `DeviceError` without libskel.
BuiltCode translate_opencl_c(const Code& source);

/// OpenCL C on the CPU or on CUDA, from intermediate code or from a binary for that device.
std::shared_ptr<Module> make_portable_module(std::shared_ptr<const BuiltCode> code, Device& device);

}  // namespace skel::runtime
