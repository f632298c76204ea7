#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/kernels/module.hpp"

namespace skel::runtime {

struct BuiltKernel {
  KernelSignature signature;
  /// For CUDA C++, its symbol.
  std::string entry;
  /// For OpenCL C on the CPU and on CUDA: its bitcode, or in a binary what the compiler made of that.
  std::string code;
};

/// What a module is made from, and what it saves.
struct BuiltCode {
  /// Its kind is the language. Intermediate OpenCL C keeps the text, which OpenCL devices take.
  Code source;
  /// Empty for intermediate code. For a binary, the `binary_audience` of the devices that can run it.
  std::string audience;
  std::vector<BuiltKernel> kernels;
  /// For CUDA C++, PTX or a cubin. For an OpenCL device, the driver's binary.
  std::string program;

  bool is_binary() const { return !audience.empty(); }
};

/// Text that is the same for devices which run the same binaries.
std::string binary_audience(const Device& device);

std::string save_built_code(const BuiltCode& code);

/// Throws `FileError` if the bytes are of another kind, cut off, damaged or in a newer format.
BuiltCode load_built_code(std::string_view bytes);

}  // namespace skel::runtime
