#pragma once

#include <llvm/ADT/SmallVector.h>

#include "compiler/codegen/groups/queries.hpp"

// The functions that a kernel's body passes through on its way to a `runtime::GroupEntry`.
namespace skel::codegen::groups {

/// The kernel's body, with parameters for all else that it needs. They are the same in every lane, and unlike
/// loads they stay where they are as the body is optimised.
struct Body {
  llvm::Function* function = nullptr;
  unsigned kernel_parameters = 0;
  llvm::Argument* vector = nullptr;
  llvm::Argument* local_memory = nullptr;
  llvm::Argument* private_memory = nullptr;
  llvm::SmallVector<llvm::Value*, place_words> place;
  /// Of the kernel's own `__local` variables, which now lie at the start of `local_memory`.
  std::uint64_t local_bytes = 0;
};

/// Both erase the function that they are given.
Body make_body(llvm::Function& kernel);
llvm::Function& make_entry(const Body& body, const Layout& layout, const runtime::KernelSignature& signature);

}  // namespace skel::codegen::groups
