#pragma once

#include "compiler/codegen/widen/divergence.hpp"
#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/normalize.hpp"
#include "compiler/codegen/widen/parts.hpp"

namespace skel::codegen::widening {

/// Translates instructions other than phis and branches. A varying value becomes a vector, and any other a
/// scalar: its base.
class Widener {
 public:
  Widener(Builder& builder, const Divergence& divergence, const PrivateAccesses& private_accesses,
          unsigned lanes)
      : builder_(builder), divergence_(divergence), private_accesses_(private_accesses), lanes_(lanes) {}

  /// The mask may be empty only if `runs_without_lanes(instruction)`.
  void translate(llvm::Instruction& instruction, Mask mask);
  void define(llvm::Value* original, llvm::Value* translated);

  llvm::Type* translated_type(const llvm::Value* original) const;
  llvm::Value* scalar(llvm::Value* original) const;
  llvm::Value* vector(llvm::Value* original);
  Mask full_mask() const;
  /// Chooses between two translations of a varying value.
  llvm::Value* blend(Mask mask, llvm::Value* active, llvm::Value* others);

 private:
  llvm::VectorType* vector_type(llvm::Type* element) const;
  llvm::Value* splat(llvm::Value* value);
  llvm::Value* in_lane(llvm::Value* original, llvm::Value* lane);

  llvm::Value* emit(llvm::Instruction& instruction, Mask mask);
  llvm::Value* emit_base(llvm::Instruction& instruction);
  llvm::Value* emit_extended_base(llvm::Value* original, bool is_signed);
  llvm::Value* emit_small_index(llvm::Instruction& extension);
  llvm::Value* emit_elementwise(llvm::Instruction& instruction, Mask mask);
  llvm::Value* emit_range_test(llvm::ICmpInst& comparison);
  llvm::Value* emit_shuffle(llvm::CallInst& call);
  llvm::Value* emit_permutation(llvm::Value* values, llvm::Value* source);
  llvm::Value* emit_intrinsic(llvm::CallInst& call);
  llvm::Value* emit_for_each_lane(llvm::Instruction& instruction, Mask mask);

  // In memory.cpp.
  llvm::Value* emit_load(llvm::LoadInst& load, Mask mask);
  llvm::Value* emit_strided_load(llvm::LoadInst& load, int step);
  llvm::Value* emit_store(llvm::StoreInst& store, Mask mask);
  std::optional<std::int64_t> element_step(llvm::Instruction& access) const;
  llvm::Value* lowest_address(llvm::Instruction& access, std::int64_t step);
  llvm::Align row_alignment(llvm::Instruction& access) const;

  // In composites.cpp.
  llvm::Type* varying_type(llvm::Type* type) const;
  /// One vector for each part.
  Parts vectors(llvm::Value* original);
  llvm::Value* from_vectors(const llvm::Type* type, llvm::ArrayRef<llvm::Value*> parts);
  llvm::Value* emit_part_access(llvm::Instruction& instruction);
  llvm::Value* emit_vector_load(llvm::LoadInst& load, Mask mask);
  llvm::Value* emit_vector_store(llvm::StoreInst& store, Mask mask);
  bool has_adjacent_vectors(llvm::Instruction& access) const;
  llvm::Value* piece_mask(Mask mask, unsigned piece, unsigned width);

  Builder& builder_;
  const Divergence& divergence_;
  const PrivateAccesses& private_accesses_;
  unsigned lanes_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> translations_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> splats_;
};

/// Whether it is harmless to run the instruction when no lane is active.
bool runs_without_lanes(const llvm::Instruction& instruction);

}  // namespace skel::codegen::widening
