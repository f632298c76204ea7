// The part of `Widener` that picks the cheapest form for each load and store.

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/codegen/widen/widener.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// Beyond this step, shuffles cost more than loading each element.
constexpr std::int64_t longest_shuffled_step = 4;

std::uint64_t element_bytes(Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

Instruction* with_aliasing_of(const Instruction& original, Instruction* access) {
  access->setAAMetadata(original.getAAMetadata());
  return access;
}

Instruction* with_hints_of(const Instruction& original, Instruction* access) {
  access->copyMetadata(original, {LLVMContext::MD_nontemporal, LLVMContext::MD_invariant_load});
  return with_aliasing_of(original, access);
}

}  // namespace

// The distance between neighbouring lanes' addresses, if it is a known, whole number of elements.
std::optional<std::int64_t> Widener::element_step(Instruction& access) const {
  const std::optional<std::int64_t> stride = divergence_.of(getLoadStorePointerOperand(&access)).stride;
  const auto size = static_cast<std::int64_t>(element_bytes(access));
  if (!stride || *stride % size != 0) return {};
  return *stride / size;
}

Value* Widener::lowest_address(Instruction& access, std::int64_t step) {
  Value* base = scalar(getLoadStorePointerOperand(&access));
  return step > 0 ? base : builder_.CreateConstGEP1_64(getLoadStoreType(&access), base, step * (lanes_ - 1));
}

Align Widener::row_alignment(Instruction& access) const {
  return commonAlignment(Align(cache_line_bytes), element_bytes(access) * lanes_);
}

Value* Widener::emit_load(LoadInst& load, Mask mask) {
  VectorType* type = vector_type(load.getType());
  const Align alignment = commonAlignment(load.getAlign(), element_bytes(load));
  const std::int64_t step = element_step(load).value_or(0);

  // Every lane's part of a private row exists, so it needs no mask.
  if (step == 1 && private_accesses_.contains(&load))
    return builder_.CreateAlignedLoad(type, lowest_address(load, step), row_alignment(load));

  if (step == 1 || step == -1) {
    const auto in_order = [&](Value* value) {
      return step == 1 ? value : builder_.CreateVectorReverse(value);
    };
    Value* address = lowest_address(load, step);
    if (mask.is_full())
      return in_order(with_hints_of(load, builder_.CreateAlignedLoad(type, address, alignment)));
    return in_order(
        with_aliasing_of(load, builder_.CreateMaskedLoad(type, address, alignment, in_order(mask.lanes))));
  }
  if (step != 0 && step >= -longest_shuffled_step && step <= longest_shuffled_step && mask.is_full() &&
      lanes_ > 1)
    return emit_strided_load(load, static_cast<int>(step));
  return with_aliasing_of(
      load, builder_.CreateMaskedGather(type, vector(load.getPointerOperand()), load.getAlign(), mask.lanes));
}

// Covers the lanes' elements with whole vectors. The last is moved back to end on the last element.
Value* Widener::emit_strided_load(LoadInst& load, int step) {
  const int lanes = static_cast<int>(lanes_);
  const int distance = std::abs(step);
  const int span = (lanes - 1) * distance + 1;
  const Align alignment = commonAlignment(load.getAlign(), element_bytes(load));
  Value* lowest = lowest_address(load, step);

  SmallVector<Value*, longest_shuffled_step> parts;
  for (int start = 0; start < span; start += lanes) {
    Value* address = builder_.CreateConstGEP1_64(load.getType(), lowest, std::min(start, span - lanes));
    parts.push_back(
        with_aliasing_of(load, builder_.CreateAlignedLoad(vector_type(load.getType()), address, alignment)));
  }
  const int last_start = static_cast<int>(parts.size() - 1) * lanes;
  const int moved_back = last_start + lanes - span;
  SmallVector<int, 64> sources;
  for (int element = 0; element < span; element += distance)
    sources.push_back(element < last_start ? element : element + moved_back);
  if (step < 0) std::reverse(sources.begin(), sources.end());
  return builder_.CreateShuffleVector(concatenateVectors(builder_, parts), sources);
}

Value* Widener::emit_store(StoreInst& store, Mask mask) {
  Value* pointer = store.getPointerOperand();
  if (divergence_.of(pointer).is_uniform()) {
    Value* last = in_lane(store.getValueOperand(), last_active(builder_, mask));
    return with_aliasing_of(store, builder_.CreateAlignedStore(last, scalar(pointer), store.getAlign()));
  }

  Value* values = vector(store.getValueOperand());
  const std::int64_t step = element_step(store).value_or(0);
  if (step != 1 && step != -1)
    return with_aliasing_of(
        store, builder_.CreateMaskedScatter(values, vector(pointer), store.getAlign(), mask.lanes));

  Value* address = lowest_address(store, step);
  // A blend is faster than a masked store, and lets LLVM keep the row in registers.
  if (step == 1 && private_accesses_.contains(&store)) {
    const Align alignment = row_alignment(store);
    if (!mask.is_full())
      values = builder_.CreateSelect(mask.lanes, values,
                                     builder_.CreateAlignedLoad(values->getType(), address, alignment));
    return builder_.CreateAlignedStore(values, address, alignment);
  }
  if (step == 1 && mask.is_full() && store.hasMetadata(LLVMContext::MD_nontemporal))
    return with_hints_of(store, builder_.CreateAlignedStore(values, address, row_alignment(store)));

  const auto in_order = [&](Value* value) { return step == 1 ? value : builder_.CreateVectorReverse(value); };
  const Align alignment = commonAlignment(store.getAlign(), element_bytes(store));
  values = in_order(values);
  if (mask.is_full()) return with_aliasing_of(store, builder_.CreateAlignedStore(values, address, alignment));
  return with_aliasing_of(store,
                          builder_.CreateMaskedStore(values, address, alignment, in_order(mask.lanes)));
}

}  // namespace skel::codegen::widening
