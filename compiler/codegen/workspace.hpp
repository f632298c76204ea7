#pragma once

#include <string>

#include "compiler/codegen/llvm_scope.hpp"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace skel::codegen {

/// An `LlvmScope` with an empty module, in a context that keeps its errors. Left to itself, LLVM prints
/// warnings, and exits on an error.
class Workspace {
 public:
  explicit Workspace(const std::string& name);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  llvm::LLVMContext& context() const { return *context_; }
  llvm::Module& module() const { return *module_; }
  /// Throws `CompileError` if LLVM has reported an error.
  void check() const;

 private:
  LlvmScope scope_;
  std::string errors_;
  Owned<llvm::LLVMContext> context_;
  Owned<llvm::Module> module_;
};

}  // namespace skel::codegen
