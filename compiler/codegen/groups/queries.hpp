#pragma once

#include <llvm/IR/IRBuilder.h>

#include "runtime/cpu/group_code.hpp"

// What a kernel asks about its work-item and its group.
namespace skel::codegen::groups {

/// How a function's call covers work-items.
struct Layout {
  bool runs_rows = false;
  /// The group's size, if it is known.
  std::optional<runtime::Extents3> group;
  unsigned dimension = 0;
  unsigned lanes = 1;
  bool has_small_ids = false;
};

/// The `i64` words of a `runtime::GroupPlace`.
using Place = llvm::ArrayRef<llvm::Value*>;
inline constexpr std::size_t place_words = sizeof(runtime::GroupPlace) / sizeof(std::size_t);

bool is_barrier(const llvm::Instruction& instruction);
/// An `i32`.
llvm::CallInst* lane_number(llvm::IRBuilder<>& builder);

runtime::GroupUse find_group_use(const llvm::Function& kernel);

/// How many vectors a call runs, as an `i32`.
llvm::Value* count_vectors(llvm::IRBuilder<>& builder, const Layout& layout, Place place);

/// Replaces `get_global_id` and its kin with what they give in a lane of the vector numbered `vector`. All
/// that it emits goes at the builder's place.
void answer_queries(llvm::IRBuilder<>& builder, const Layout& layout, Place place, llvm::Value* vector);

/// How many work-items a row of the call has from that vector on, or null if all vectors are full.
llvm::Value* count_remaining(llvm::IRBuilder<>& builder, const Layout& layout, Place place,
                             llvm::Value* vector);

}  // namespace skel::codegen::groups
