#pragma once

#include <memory>

#include "runtime/kernels/built_code.hpp"

namespace skel::runtime::opencl {

/// Has the device's driver build tidy OpenCL C.
std::shared_ptr<Module> build_module(const Code& source, Device& device);

std::shared_ptr<Module> load_module(BuiltCode binary, Device& device);

}  // namespace skel::runtime::opencl
