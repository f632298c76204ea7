#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <optional>

#include "compiler/codegen/widen/steps.hpp"

namespace llvm {
class CastInst;
class Instruction;
class PHINode;
class Value;
}  // namespace llvm

namespace skel::codegen::widening {

/// How a value differs between the active lanes. Unless it is varying, it is `base + lane * stride`,
/// wrapping, in each lane where it is not poison. A pointer's stride is in bytes.
struct Variation {
  std::optional<std::int64_t> stride;

  static constexpr Variation uniform() { return {0}; }
  static constexpr Variation varying() { return {}; }
  bool is_uniform() const { return stride == 0; }
  bool is_varying() const { return !stride; }
  bool operator==(const Variation&) const = default;
};

/// Whether a `sext` or `zext` may be read as the former.
bool extends_sign(const llvm::CastInst& extension);

/// Finds how each value varies, and where lanes part and meet.
class Divergence {
 public:
  explicit Divergence(llvm::ArrayRef<Step> steps);

  Variation of(const llvm::Value* value) const;
  bool has_uniform_operands(const llvm::Instruction& instruction) const;
  /// Whether lanes may leave the step's block by different edges.
  bool splits(const Step& step) const;
  /// Whether all lanes run the step together, whenever any does.
  bool has_all_lanes(StepIndex step) const { return has_all_lanes_[step]; }
  /// Whether the extension keeps its operand's stride because it is marked as a small index.
  bool is_small_index(const llvm::Instruction& extension) const;
  /// The exits at which some lanes may wait while others go round the loop again.
  llvm::ArrayRef<StepIndex> early_exits(StepIndex header) const { return early_exits_[header]; }

 private:
  void update(const llvm::Instruction& instruction, Variation variation);
  void propagate();
  bool trace_waiting_lanes();
  Variation infer(const llvm::Instruction& instruction) const;
  Variation infer_phi(const llvm::PHINode& phi) const;
  std::optional<std::uint64_t> infer_stride(const llvm::Instruction& instruction) const;
  std::optional<std::uint64_t> extended_stride(const llvm::Value* value, bool is_signed, int depth) const;

  llvm::ArrayRef<Step> steps_;
  llvm::DenseMap<const llvm::Value*, Variation> variations_;
  std::vector<const llvm::Instruction*> stale_;
  std::vector<llvm::SmallVector<StepIndex, 2>> early_exits_;
  std::vector<bool> has_all_lanes_;
};

}  // namespace skel::codegen::widening
