#include "runtime/kernels/kernel_compiler.hpp"

#include <dlfcn.h>

#include <atomic>

namespace skel::runtime {
namespace {

std::atomic<const KernelCompiler*> installed = nullptr;

}  // namespace

void set_kernel_compiler(const KernelCompiler& compiler) { installed = &compiler; }

const KernelCompiler* find_kernel_compiler() {
  // Linkers drop libskel from a program that calls only the runtime, even if it asked for both.
  if (!installed) dlopen("$ORIGIN/" SKEL_COMPILER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  return installed;
}

}  // namespace skel::runtime
