#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

namespace llvm {
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

// A vector or an aggregate is *composite*. Its *parts* are the numbers and pointers in it, in order.
namespace skel::codegen::widening {

using Parts = llvm::SmallVector<llvm::Value*, 4>;

bool is_composite(const llvm::Type* type);
llvm::SmallVector<llvm::Type*, 4> part_types(llvm::Type* type);
/// How many parts precede the member of `aggregate` that `indices` lead to.
unsigned parts_before(llvm::Type* aggregate, llvm::ArrayRef<unsigned> indices);

/// Sees through `put_together`. Any other value is its own single part.
Parts take_apart(llvm::IRBuilderBase& builder, llvm::Value* value);
llvm::Value* put_together(llvm::IRBuilderBase& builder, llvm::Type* type, llvm::ArrayRef<llvm::Value*> parts);

/// The members of an aggregate, which may be composite themselves.
Parts members_of(llvm::IRBuilderBase& builder, llvm::Value* aggregate);
llvm::Value* make_struct(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> members);

}  // namespace skel::codegen::widening
