#include "compiler/codegen/workspace.hpp"

#include <fmt/core.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/raw_ostream.h>

#include "skel/error.hpp"

namespace skel::codegen {
namespace {

void collect_errors(const llvm::DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(errors));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  diagnostic->print(printer);
  stream << '\n';
}

}  // namespace

Workspace::Workspace(const std::string& name)
    : context_(new llvm::LLVMContext), module_(new llvm::Module(name, *context_)) {
  context_->setDiagnosticHandlerCallBack(collect_errors, &errors_);
}

Workspace::~Workspace() = default;

void Workspace::check() const {
  if (!errors_.empty())
    throw CompileError(fmt::format("cannot compile {}: {}", module_->getName().str(), errors_));
}

}  // namespace skel::codegen
