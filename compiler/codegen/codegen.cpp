#include "compiler/codegen/codegen.hpp"

#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "compiler/codegen/back_end.hpp"
#include "compiler/codegen/lower.hpp"
#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/workspace.hpp"

namespace skel::codegen {
namespace {

using runtime::Backend;

std::unique_ptr<BackEnd> make_back_end(const ir::Function& kernel, const runtime::Target& target) {
  if (kernel.group_size < 1) throw CompileError(fmt::format("{} has no lanes", kernel.name));
  switch (target.backend) {
    case Backend::Cpu: return make_cpu_back_end(kernel, target);
    case Backend::Cuda: return make_cuda_back_end(kernel, target);
    case Backend::OpenCl: return make_opencl_back_end(kernel, target);
    case Backend::Reference: break;
  }
  throw CompileError("the reference device interprets programs, and has no code");
}

/// One kernel, as optimised LLVM IR.
class Compilation {
 public:
  Compilation(const ir::Function& kernel, const runtime::Target& target)
      : workspace_(kernel.name), back_end_(make_back_end(kernel, target)) {
    llvm::Function& function = lower(kernel, *back_end_, workspace_.module());
    verify(function, "lowering");
    back_end_->optimize(function);
  }

  std::string text() const {
    std::string result;
    llvm::raw_string_ostream(result) << workspace_.module();
    return result;
  }

  std::string emit(CodeForm form) {
    std::string code = back_end_->emit(workspace_.module(), form);
    workspace_.check();
    return code;
  }

 private:
  Workspace workspace_;
  std::unique_ptr<BackEnd> back_end_;
};

}  // namespace

runtime::KernelImage describe(const ir::Function& kernel) {
  const auto buffer_count = std::ranges::count_if(kernel.memories, ir::is_argument, &ir::Memory::space);
  return {.name = kernel.name,
          .buffer_count = static_cast<std::uint32_t>(buffer_count),
          .value_count = static_cast<std::uint32_t>(kernel.value_count),
          .group_size = static_cast<std::uint32_t>(kernel.group_size)};
}

runtime::KernelImage compile(const ir::Function& kernel, const runtime::Target& target) {
  runtime::KernelImage image = describe(kernel);
  image.code = Compilation(kernel, target).emit(CodeForm::Loadable);
  return image;
}

std::string llvm_text(const ir::Function& kernel, const runtime::Target& target) {
  return Compilation(kernel, target).text();
}

std::string code_text(const ir::Function& kernel, const runtime::Target& target) {
  return Compilation(kernel, target).emit(CodeForm::Text);
}

}  // namespace skel::codegen
