#include "compiler/codegen/codegen.hpp"

#include <fmt/core.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "compiler/codegen/back_end.hpp"
#include "compiler/codegen/llvm_scope.hpp"
#include "compiler/codegen/lower.hpp"
#include "compiler/codegen/passes.hpp"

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

/// Without a handler, LLVM prints warnings, and exits on an error.
void collect_errors(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  stream << '\n';
}

/// One kernel, as optimised LLVM IR.
class Compilation {
 public:
  Compilation(const ir::Function& kernel, const runtime::Target& target)
      : back_end_(make_back_end(kernel, target)),
        context_(new llvm::LLVMContext),
        module_(new llvm::Module(kernel.name, *context_)) {
    context_->setDiagnosticHandlerCallBack(collect_errors, &errors_);
    llvm::Function& function = lower(kernel, *back_end_, *module_);
    verify(function, "lowering");
    back_end_->optimize(function);
  }

  std::string text() const {
    std::string result;
    llvm::raw_string_ostream(result) << *module_;
    return result;
  }

  std::string emit(CodeForm form) {
    std::string code = back_end_->emit(*module_, form);
    if (!errors_.empty())
      throw CompileError(fmt::format("cannot compile {}: {}", module_->getName().str(), errors_));
    return code;
  }

 private:
  LlvmScope scope_;
  std::string errors_;
  std::unique_ptr<BackEnd> back_end_;
  Owned<llvm::LLVMContext> context_;
  Owned<llvm::Module> module_;
};

}  // namespace

runtime::KernelImage compile(const ir::Function& kernel, const runtime::Target& target) {
  const auto buffer_count = std::ranges::count_if(kernel.memories, ir::is_argument, &ir::Memory::space);
  return {.name = kernel.name,
          .code = Compilation(kernel, target).emit(CodeForm::Loadable),
          .buffer_count = static_cast<std::uint32_t>(buffer_count),
          .value_count = static_cast<std::uint32_t>(kernel.value_count),
          .group_size = static_cast<std::uint32_t>(kernel.group_size)};
}

std::string llvm_text(const ir::Function& kernel, const runtime::Target& target) {
  return Compilation(kernel, target).text();
}

std::string code_text(const ir::Function& kernel, const runtime::Target& target) {
  return Compilation(kernel, target).emit(CodeForm::Text);
}

}  // namespace skel::codegen
