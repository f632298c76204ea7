#include "runtime/kernels/portable_module.hpp"

#include "runtime/cuda/raw_kernel.hpp"
#include "runtime/device/device.hpp"
#include "runtime/kernels/built_module.hpp"
#include "runtime/kernels/kernel_compiler.hpp"
#include "runtime/trace/span.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

const KernelCompiler& kernel_compiler() {
  if (const KernelCompiler* compiler = find_kernel_compiler()) return *compiler;
  throw DeviceError("OpenCL C runs on the CPU and on CUDA only with libskel: install it beside the runtime");
}

class PortableModule final : public BuiltModule {
 public:
  PortableModule(std::shared_ptr<const BuiltCode> built, Device& owner)
      : BuiltModule(std::move(built), owner),
        target_(owner.target().backend == Backend::Reference ? parse_target(name_of(Backend::Cpu))
                                                             : owner.target()) {}

 private:
  std::string compile(const BuiltKernel& kernel, const std::optional<Extents3>& group = {}) const {
    if (code().is_binary()) return kernel.code;
    const trace::Span span(trace::Category::Compile, kernel.signature.name);
    return kernel_compiler().compile({kernel.signature, kernel.code}, target_, group);
  }

  std::unique_ptr<RawKernel> make_kernel(const BuiltKernel& kernel) override {
    if (target_.backend == Backend::Cuda)
      return cuda::make_opencl_c_kernel(kernel.signature, compile(kernel), device());
    return make_cpu_kernel(
        kernel.signature, [this, &kernel](const auto& group) { return compile(kernel, group); }, device());
  }

  void turn_into_binary(BuiltCode& saved) override {
    for (BuiltKernel& kernel : saved.kernels) kernel.code = compile(kernel);
  }

  Target target_;
};

}  // namespace

BuiltCode translate_opencl_c(const Code& source) {
  BuiltCode built{.source = source};
  for (PortableKernel& kernel : kernel_compiler().translate(source))
    built.kernels.push_back({.signature = std::move(kernel.signature), .code = std::move(kernel.bitcode)});
  return built;
}

std::shared_ptr<Module> make_portable_module(std::shared_ptr<const BuiltCode> code, Device& device) {
  if (device.has_host_memory()) kernel_compiler();  // It links native code, a binary's too.
  return std::make_shared<PortableModule>(std::move(code), device);
}

}  // namespace skel::runtime
