#include "runtime/kernels/kernel_compiler.hpp"

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/cpu/cpu_kernel.hpp"
#include "compiler/codegen/cuda/cuda_kernel.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/jit/compiler_thread.hpp"

namespace skel::jit {
namespace {

template <class Work>
auto result_of_compiler_thread(const Work& work) {
  decltype(work()) result;
  on_compiler_thread([&] { result = work(); });
  return result;
}

class LlvmKernelCompiler final : public runtime::KernelCompiler {
 public:
  LlvmKernelCompiler() noexcept {
    codegen::install_native_linker();
    runtime::set_kernel_compiler(*this);
  }

  std::vector<runtime::KernelSignature> describe(const runtime::Code& code) const override {
    return result_of_compiler_thread([&] { return frontend::describe_kernels(code); });
  }

  std::vector<runtime::PortableKernel> translate(const runtime::Code& code) const override {
    return result_of_compiler_thread([&] { return frontend::translate_kernels(code); });
  }

  std::string compile(const runtime::PortableKernel& kernel, const runtime::Target& target,
                      const std::optional<runtime::Extents3>& group) const override {
    return result_of_compiler_thread([&] {
      return target.backend == runtime::Backend::Cuda ? codegen::compile_cuda_kernel(kernel, target)
                                                      : codegen::compile_cpu_kernel(kernel, target, group);
    });
  }
};

const LlvmKernelCompiler compiler;

}  // namespace
}  // namespace skel::jit
