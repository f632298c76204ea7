#pragma once

#include <llvm/IR/IRBuilder.h>

#include <string_view>

#include "compiler/ir/function.hpp"

namespace skel::codegen {

using IrBuilder = llvm::IRBuilder<>;
using Operands = llvm::ArrayRef<llvm::Value*>;

/// NVPTX's numbering, which the OpenCL printer reads too. The CPU has only `Private`.
enum class AddressSpace : std::uint8_t { Private = 0, Global = 1, Shared = 3, Constant = 4 };

/// Shared memories and tables start on a multiple of this: a cache line, and the widest vector.
inline constexpr unsigned array_alignment = 64;

/// What differs between targets in the LLVM IR of one lane.
class Dialect {
 public:
  virtual ~Dialect() = default;

  /// As errors call it.
  virtual std::string_view name() const = 0;
  virtual bool is_gpu() const = 0;
  virtual bool has_nvptx_intrinsics() const { return false; }
  virtual AddressSpace address_space(ir::Space space) const = 0;

  /// Sets the module's target and adds the kernel, whose parameters start with `parameters`.
  virtual llvm::Function* declare_kernel(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters) = 0;
  /// Called in the entry block. Unless overridden, it makes a global variable, as GPUs want.
  virtual llvm::Value* allocate_shared(IrBuilder& builder, llvm::ArrayType* type);

  /// Emits the target's own form of an instruction, or gives null if it has none. A memory and its index
  /// come as one operand, the address.
  virtual llvm::Value* lower(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) = 0;
};

/// A `bool` is `i1` in a register and `i8` in memory.
llvm::Type* register_type(llvm::LLVMContext& context, ScalarType type);
llvm::Type* memory_type(llvm::LLVMContext& context, ScalarType type);

/// A new block that follows the current one.
llvm::BasicBlock* block_after(IrBuilder& builder, const char* name);

/// Declares a function that neither throws nor loops, and calls it.
llvm::CallInst* call_external(llvm::IRBuilderBase& builder, const llvm::Twine& name, llvm::Type* result,
                              Operands arguments, llvm::MemoryEffects effects);

/// Marks a call that lanes make together, so that the optimiser does not copy it into the arms of a branch.
llvm::CallInst* convergent(llvm::CallInst* call);

/// Tells the optimiser that a call's result is in [0, end).
llvm::CallInst* below(std::uint64_t end, llvm::CallInst* call);

}  // namespace skel::codegen
