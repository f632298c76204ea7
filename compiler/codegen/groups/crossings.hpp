#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

#include <vector>

namespace llvm {
class BasicBlock;
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace skel::codegen::groups {

/// How a value gets past a barrier.
enum class Crossing : std::uint8_t { Recomputed, KeptOnce, KeptByEachVector };

struct Barrier {
  /// The block that follows it.
  llvm::BasicBlock* resume = nullptr;
  /// What is needed from there on, operands of recomputed values included. Operands come first.
  llvm::SetVector<llvm::Instruction*> values;
};

/// Replaces each barrier with an edge, and finds the values that cross it.
class Crossings {
 public:
  /// The entry block holds only `vector`, the vector's number, which must be spelled as a lane's number.
  Crossings(llvm::Function& function, const llvm::Instruction& vector);

  const std::vector<Barrier>& barriers() const { return barriers_; }
  /// Whether all vectors are known to reach each barrier together.
  bool is_in_step() const { return is_in_step_; }
  Crossing of(const llvm::Instruction* value) const { return crossings_.at(value); }

 private:
  void split_and_analyze(llvm::Function& function);
  void trace(llvm::Instruction& value);
  void add(Barrier& barrier, llvm::Instruction& value);
  unsigned recomputing_cost(const llvm::Value* value);

  const llvm::Instruction& vector_;
  std::vector<Barrier> barriers_;
  llvm::DenseMap<const llvm::BasicBlock*, std::size_t> barrier_before_;
  bool is_in_step_ = true;
  /// The values that all vectors agree on at a barrier.
  llvm::DenseSet<const llvm::Value*> uniform_;
  llvm::DenseMap<const llvm::Value*, unsigned> costs_;
  llvm::DenseMap<const llvm::Instruction*, Crossing> crossings_;
};

}  // namespace skel::codegen::groups
