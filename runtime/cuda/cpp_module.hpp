#pragma once

#include <memory>

#include "runtime/cuda/nvrtc.hpp"

namespace skel::runtime::cuda {

/// Loads the cubin if there is one, since the driver may be too old for NVRTC's PTX.
std::shared_ptr<Module> make_cpp_module(CompiledCpp compiled, Device& device);

}  // namespace skel::runtime::cuda
