#pragma once

#include <string>
#include <string_view>

#include "runtime/kernels/built_code.hpp"

namespace skel::runtime::cuda {

struct CompiledCpp {
  /// Its program is PTX, unless it is a saved binary.
  BuiltCode code;
  /// Empty if NVRTC is older than the architecture.
  std::string cubin;
};

/// Compiles tidy CUDA C++ for an architecture such as "sm_90", which needs no device. Throws `CompileError`
/// with NVRTC's log, or `DeviceError` if NVRTC is not installed.
CompiledCpp compile_cpp(const Code& source, std::string_view architecture);

/// As "13.0". Throws `DeviceError` if NVRTC is not installed.
std::string nvrtc_version();

}  // namespace skel::runtime::cuda
