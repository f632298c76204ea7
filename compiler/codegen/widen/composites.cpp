// The part of `Widener` for vectors and aggregates that differ between lanes. Each becomes a struct with one
// vector of lanes for each of its parts.

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/codegen/widen/widener.hpp"

namespace skel::codegen::widening {

using namespace llvm;

Type* Widener::varying_type(Type* type) const {
  if (!is_composite(type)) return vector_type(type);
  SmallVector<Type*, 4> members = part_types(type);
  for (Type*& member : members) member = vector_type(member);
  return StructType::get(type->getContext(), members);
}

Parts Widener::vectors(Value* original) {
  if (!is_composite(original->getType())) return {vector(original)};
  if (divergence_.of(original).is_varying()) return members_of(builder_, translations_.at(original));
  Parts parts = take_apart(builder_, scalar(original));
  for (Value*& part : parts) part = splat(part);
  return parts;
}

Value* Widener::from_vectors(const Type* type, ArrayRef<Value*> parts) {
  return is_composite(type) ? make_struct(builder_, parts) : parts.front();
}

Value* Widener::blend(Mask mask, Value* active, Value* others) {
  if (!active->getType()->isStructTy()) return builder_.CreateSelect(mask.lanes, active, others);
  Parts parts = members_of(builder_, active);
  for (const auto& [part, other] : zip(parts, members_of(builder_, others))) part = blend(mask, part, other);
  return make_struct(builder_, parts);
}

// Gives null unless the instruction inserts or extracts at a constant place.
Value* Widener::emit_part_access(Instruction& instruction) {
  const bool inserts = isa<InsertElementInst, InsertValueInst>(instruction);
  if (!inserts && !isa<ExtractElementInst, ExtractValueInst>(instruction)) return nullptr;
  Value* whole = instruction.getOperand(0);
  std::uint64_t first = 0;
  if (const auto* type = dyn_cast<FixedVectorType>(whole->getType())) {
    const auto* index = dyn_cast<ConstantInt>(instruction.getOperand(inserts ? 2 : 1));
    if (!index || index->uge(type->getNumElements())) return nullptr;
    first = index->getZExtValue();
  } else {
    first = parts_before(whole->getType(), inserts ? cast<InsertValueInst>(instruction).getIndices()
                                                   : cast<ExtractValueInst>(instruction).getIndices());
  }
  Parts parts = vectors(whole);
  Type* type = instruction.getType();
  if (!inserts) return from_vectors(type, ArrayRef(parts).slice(first, part_types(type).size()));
  copy(vectors(instruction.getOperand(1)), parts.begin() + first);
  return from_vectors(type, parts);
}

bool Widener::has_adjacent_vectors(Instruction& access) const {
  const auto size =
      static_cast<std::int64_t>(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
  return divergence_.of(getLoadStorePointerOperand(&access)).stride == size;
}

// Adjacent vectors are moved in pieces of `lanes_` elements. This says which of those belong to active lanes.
Value* Widener::piece_mask(Mask mask, unsigned piece, unsigned width) {
  return builder_.CreateShuffleVector(
      mask.lanes, ArrayRef<int>(createReplicatedMask(width, lanes_)).slice(piece * lanes_, lanes_));
}

Value* Widener::emit_vector_load(LoadInst& load, Mask mask) {
  const auto* type = cast<FixedVectorType>(load.getType());
  const unsigned width = type->getNumElements();
  Type* element = type->getElementType();
  const Align alignment = commonAlignment(load.getAlign(), load.getDataLayout().getTypeStoreSize(element));
  Value* pointer = load.getPointerOperand();

  Parts pieces;
  if (has_adjacent_vectors(load)) {
    for (unsigned piece = 0; piece < width; ++piece)
      pieces.push_back(builder_.CreateMaskedLoad(
          vector_type(element), builder_.CreateConstGEP1_64(element, scalar(pointer), piece * lanes_),
          alignment, piece_mask(mask, piece, width)));
  } else {
    // Inactive lanes read what an active one does, which needs no branch.
    Value* addresses =
        mask.is_full() ? nullptr
                       : blend(mask, vector(pointer), splat(in_lane(pointer, last_active(builder_, mask))));
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      Value* address = addresses ? builder_.CreateExtractElement(addresses, lane)
                                 : in_lane(pointer, builder_.getInt64(lane));
      pieces.push_back(builder_.CreateAlignedLoad(load.getType(), address, alignment));
    }
  }
  Value* elements = pieces.size() == 1 ? pieces.front() : concatenateVectors(builder_, pieces);
  Parts parts;
  for (unsigned part = 0; part < width; ++part)
    parts.push_back(builder_.CreateShuffleVector(elements, createStrideMask(part, width, lanes_)));
  return make_struct(builder_, parts);
}

Value* Widener::emit_vector_store(StoreInst& store, Mask mask) {
  const bool is_adjacent = has_adjacent_vectors(store);
  if (!is_adjacent && !mask.is_full()) return emit_for_each_lane(store, mask);
  const Parts parts = vectors(store.getValueOperand());
  const unsigned width = parts.size();
  Type* element = parts.front()->getType()->getScalarType();
  const Align alignment = commonAlignment(store.getAlign(), store.getDataLayout().getTypeStoreSize(element));
  Value* pointer = store.getPointerOperand();

  Value* elements = width == 1 ? parts.front() : concatenateVectors(builder_, parts);
  const SmallVector<int, 16> order = createInterleaveMask(lanes_, width);
  const auto run = [&](unsigned index, unsigned length) {
    return builder_.CreateShuffleVector(elements, ArrayRef(order).slice(index * length, length));
  };
  for (unsigned index = 0; index < (is_adjacent ? width : lanes_); ++index) {
    Value* values = run(index, is_adjacent ? lanes_ : width);
    if (is_adjacent) {
      Value* address = builder_.CreateConstGEP1_64(element, scalar(pointer), index * lanes_);
      if (mask.is_full() && store.hasMetadata(LLVMContext::MD_nontemporal)) {
        const Align whole =
            commonAlignment(Align(cache_line_bytes), values->getType()->getPrimitiveSizeInBits() / 8);
        builder_.CreateAlignedStore(values, address, whole)->copyMetadata(store, LLVMContext::MD_nontemporal);
      } else {
        builder_.CreateMaskedStore(values, address, alignment, piece_mask(mask, index, width));
      }
    } else {
      builder_.CreateAlignedStore(values, in_lane(pointer, builder_.getInt64(index)), alignment);
    }
  }
  return nullptr;
}

}  // namespace skel::codegen::widening
