#include "runtime/kernels/kernel_compiler.hpp"

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/cpu/cpu_kernel.hpp"
#include "compiler/codegen/cuda/cuda_kernel.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/jit/cache_slots.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "runtime/kernels/built_code.hpp"
#include "runtime/kernels/source.hpp"

namespace skel::jit {
namespace {

template <class Work>
auto result_of_compiler_thread(const Work& work) {
  decltype(work()) result;
  on_compiler_thread([&] { result = work(); });
  return result;
}

/// What the front end makes of the code, by way of the disk cache.
template <class Work>
std::vector<runtime::BuiltKernel> through_front_end(std::string_view kind, const runtime::Code& code,
                                                    const Work& work) {
  const runtime::CacheSlot slot = runtime::is_self_contained(code)
                                      ? cache_slot(kind, runtime::save_built_code({.source = code}))
                                      : runtime::CacheSlot();
  const auto make = [&] { return runtime::save_built_code({.kernels = result_of_compiler_thread(work)}); };
  return runtime::load_built_code(slot.find_or(make)).kernels;
}

class LlvmKernelCompiler final : public runtime::KernelCompiler {
 public:
  LlvmKernelCompiler() noexcept {
    codegen::install_native_linker();
    runtime::set_kernel_compiler(*this);
  }

  std::vector<runtime::KernelSignature> describe(const runtime::Code& code) const override {
    const auto work = [&] {
      std::vector<runtime::BuiltKernel> kernels;
      for (runtime::KernelSignature& signature : frontend::describe_kernels(code))
        kernels.push_back({std::move(signature)});
      return kernels;
    };
    std::vector<runtime::KernelSignature> signatures;
    for (runtime::BuiltKernel& kernel : through_front_end("signatures", code, work))
      signatures.push_back(std::move(kernel.signature));
    return signatures;
  }

  std::vector<runtime::PortableKernel> translate(const runtime::Code& code) const override {
    const auto work = [&] {
      std::vector<runtime::BuiltKernel> kernels;
      for (auto& [signature, bitcode] : frontend::translate_kernels(code))
        kernels.push_back({.signature = std::move(signature), .code = std::move(bitcode)});
      return kernels;
    };
    std::vector<runtime::PortableKernel> kernels;
    for (runtime::BuiltKernel& kernel : through_front_end("bitcode", code, work))
      kernels.push_back({std::move(kernel.signature), std::move(kernel.code)});
    return kernels;
  }

  std::string compile(const runtime::PortableKernel& kernel, const runtime::Target& target,
                      const std::optional<runtime::Extents3>& group) const override {
    const auto work = [&] {
      return target.backend == runtime::Backend::Cuda ? codegen::compile_cuda_kernel(kernel, target)
                                                      : codegen::compile_cpu_kernel(kernel, target, group);
    };
    const std::string input =
        runtime::save_built_code({.kernels = {{.signature = kernel.signature, .code = kernel.bitcode}}}) +
        (group ? runtime::to_string(*group) : "");
    return cache_slot("user's kernel", input, target).find_or([&] {
      return result_of_compiler_thread(work);
    });
  }
};

const LlvmKernelCompiler compiler;

}  // namespace
}  // namespace skel::jit
