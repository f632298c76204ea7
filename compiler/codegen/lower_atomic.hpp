#pragma once

#include "compiler/codegen/dialect.hpp"

// `AtomicAdd`, `AtomicMin` and `AtomicMax`, whose operands here are the address and the value.
namespace skel::codegen {

/// As LLVM's own instruction.
llvm::Value* native_atomic(IrBuilder& builder, const ir::Instruction& instruction, Operands operands,
                           llvm::SyncScope::ID scope = llvm::SyncScope::System);

/// Swaps an integer of 32 or 64 bits if it is as expected, and gives what it found.
using CompareAndSwap =
    llvm::function_ref<llvm::Value*(llvm::Value* address, llvm::Value* expected, llvm::Value* desired)>;

/// As a loop that tries until no other lane comes between. An element under 32 bits is changed within its
/// aligned word.
llvm::Value* emulated_atomic(IrBuilder& builder, const ir::Instruction& instruction, Operands operands,
                             CompareAndSwap compare_and_swap);

/// Turns the atomics of `SyncScope::SingleThread` into loads and stores.
void relax_single_thread_atomics(llvm::Function& function);

}  // namespace skel::codegen
