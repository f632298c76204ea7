#include "runtime/cuda/cpp_module.hpp"

#include "runtime/cuda/loaded_module.hpp"
#include "runtime/cuda/raw_kernel.hpp"
#include "runtime/kernels/built_module.hpp"

namespace skel::runtime::cuda {
namespace {

class CppModule final : public BuiltModule {
 public:
  CppModule(CompiledCpp compiled, Device& owner)
      : BuiltModule(std::make_shared<const BuiltCode>(std::move(compiled.code)), owner),
        binary_(compiled.cubin.empty() ? code().program : compiled.cubin),
        module_(std::make_shared<const LoadedModule>(owner, binary_, code().source.file_name)) {}

 private:
  std::unique_ptr<RawKernel> make_kernel(const BuiltKernel& kernel) override {
    return make_cpp_kernel(kernel.signature, module_, kernel.entry);
  }

  void turn_into_binary(BuiltCode& saved) override { saved.program = binary_; }

  std::string binary_;
  std::shared_ptr<const LoadedModule> module_;
};

}  // namespace

std::shared_ptr<Module> make_cpp_module(CompiledCpp compiled, Device& device) {
  return std::make_shared<CppModule>(std::move(compiled), device);
}

}  // namespace skel::runtime::cuda
