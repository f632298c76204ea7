#pragma once

#include <llvm/Analysis/TargetFolder.h>
#include <llvm/IR/IRBuilder.h>

#include <string_view>

// The vocabulary that the parts of the pass share.
namespace skel::codegen::widening {

inline constexpr std::uint64_t cache_line_bytes = 64;

using Builder = llvm::IRBuilder<llvm::TargetFolder>;

/// These throw `CompileError`.
[[noreturn]] void refuse(const llvm::Function& function, std::string_view reason);
[[noreturn]] void refuse(const llvm::Instruction& instruction, std::string_view reason);

bool is_lane_number(const llvm::Value& value);
bool is_shuffle(const llvm::Value& value);
bool is_any(const llvm::Value& value);

/// The active lanes.
struct Mask {
  /// A vector of `i1` that is never poison.
  llvm::Value* lanes = nullptr;
  bool known_nonempty = false;

  static Mask of(llvm::Value* lanes);
  bool is_full() const;
};

/// The lanes of `mask` in which `condition` holds. It may be poison in the others.
Mask where(Builder& builder, Mask mask, llvm::Value* condition);
Mask either(Builder& builder, Mask first, Mask second);
llvm::Value* any_active(Builder& builder, Mask mask);
llvm::Value* all_active(Builder& builder, Mask mask);
/// Needs a mask that is not empty.
llvm::Value* last_active(Builder& builder, Mask mask);

/// The vector 0, `stride`, 2 * `stride` and so on, wrapping.
llvm::Constant* lane_offsets(llvm::Type* element, unsigned lanes, std::uint64_t stride);

/// Adds a block just after the builder's.
llvm::BasicBlock* add_block(Builder& builder, const llvm::Twine& name);

/// Takes the lane's number and what the previous lane gave.
using LaneBody = llvm::function_ref<llvm::Value*(llvm::Value* lane, llvm::Value* carried)>;

/// Emits a loop over the active lanes, lowest first, and gives what the last one gave. `initial` is null if
/// nothing is carried. The mask must not be empty, and the builder must be at the end of an open block.
llvm::Value* for_each_active(Builder& builder, Mask mask, llvm::Value* initial, LaneBody body);

/// The same, but `longest` lanes at a time where so many are active in a row. `body` takes the first lane and
/// the count.
void for_each_run(Builder& builder, Mask mask, unsigned longest,
                  llvm::function_ref<void(llvm::Value*, unsigned)> body);

/// Unlike LLVM's quick utilities, this also removes cycles of phis.
void remove_dead_code(llvm::Function& function);

}  // namespace skel::codegen::widening
