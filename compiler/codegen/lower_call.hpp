#pragma once

#include <map>
#include <utility>

#include "compiler/codegen/dialect.hpp"

namespace skel::codegen {

/// The functions that a kernel calls, which exist only until they are inlined.
class Callees {
 public:
  /// Adds them to `module`, which has its target by now, and no code yet.
  Callees(const ir::Function& kernel, const Dialect& dialect, llvm::Module& module);

  /// Gives a struct of the results.
  llvm::Value* call(IrBuilder& builder, const ir::Instruction& instruction, Operands arguments) const;
  /// For when the kernel is complete.
  void inline_all();

 private:
  /// By the callee's number and the call's hint.
  std::map<std::pair<std::uint64_t, ir::Hint>, llvm::Function*> functions_;
};

}  // namespace skel::codegen
