#pragma once

#include <string>
#include <string_view>

namespace llvm {
class Function;
}

namespace skel::codegen::opencl {

/// `declare T @opencl.NAME[.anything](...)` stands for OpenCL C's built-in function NAME. Integer arguments
/// are unsigned, and `barrier` and `mem_fence` take none. An atomic function is named
/// `@opencl.NAME.TYPE.anything`, where TYPE is what it works on. `from_half` and `to_half` convert between
/// `float` and the bits of a `half`.
inline constexpr std::string_view builtin_prefix = "opencl.";

struct Source {
  std::string text;
  bool uses_double = false;
};

/// Prints a legalised function, and the globals of its module, as an OpenCL C 1.2 kernel. Address spaces are
/// those of `AddressSpace`. Throws `CompileError` for what the language cannot say.
Source print(const llvm::Function& kernel, int group_size);

}  // namespace skel::codegen::opencl
