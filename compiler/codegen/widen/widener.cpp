#include "compiler/codegen/widen/widener.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/codegen/widen/widen.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

bool is_element(Type* type) { return VectorType::isValidElementType(type); }

/// Whether a vector of the type, or of its elements, is laid out like an array.
bool is_plain_access(Instruction& access) {
  Type* type = getLoadStoreType(&access)->getScalarType();
  const DataLayout& layout = access.getDataLayout();
  return !access.isAtomic() && !access.isVolatile() && is_element(type) &&
         layout.getTypeSizeInBits(type) == layout.getTypeAllocSizeInBits(type);
}

bool is_elementwise(const Instruction& instruction) {
  return isa<UnaryOperator, BinaryOperator, CastInst, CmpInst, SelectInst, FreezeInst, GetElementPtrInst>(
             instruction) &&
         is_element(instruction.getType()) && is_element(instruction.getOperand(0)->getType());
}

/// Whether the call has a vector form, whichever of its arguments vary.
bool has_elementwise_intrinsic(const CallInst& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  return isTriviallyVectorizable(id) && is_element(call.getType()) &&
         all_of(call.args(), [&](const Use& argument) {
           return isa<Constant>(argument) || !isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo());
         });
}

Value* emit_base_arithmetic(Builder& builder, const BinaryOperator& operation, Value* left, Value* right) {
  const auto opcode = operation.getOpcode() == Instruction::Or ? Instruction::Add : operation.getOpcode();
  if (right == ConstantExpr::getBinOpIdentity(opcode, right->getType(), true)) return left;
  if (left == ConstantExpr::getBinOpIdentity(opcode, left->getType())) return right;
  return builder.CreateBinOp(opcode, left, right);
}

}  // namespace

bool runs_without_lanes(const Instruction& instruction) {
  if (isa<PHINode>(instruction) || is_lane_number(instruction) || is_shuffle(instruction)) return true;
  const auto* call = dyn_cast<CallInst>(&instruction);
  const bool has_vector_form = call ? has_elementwise_intrinsic(*call) : is_elementwise(instruction);
  return has_vector_form && isSafeToSpeculativelyExecute(&instruction);
}

void Widener::translate(Instruction& instruction, Mask mask) {
  builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
  Value* translated = emit(instruction, mask);
  if (!instruction.getType()->isVoidTy()) define(&instruction, translated);
}

void Widener::define(Value* original, Value* translated) {
  translations_[original] = translated;
  if (original->hasName() && isa<Instruction>(translated) && !translated->hasName())
    translated->takeName(original);
}

VectorType* Widener::vector_type(Type* element) const { return FixedVectorType::get(element, lanes_); }

Type* Widener::translated_type(const Value* original) const {
  return divergence_.of(original).is_varying() ? varying_type(original->getType()) : original->getType();
}

Mask Widener::full_mask() const { return Mask::of(ConstantInt::getTrue(vector_type(builder_.getInt1Ty()))); }

Value* Widener::scalar(Value* original) const {
  return isa<Instruction>(original) ? translations_.at(original) : original;
}

// An affine vector is made where it is used, since often only a rare path needs it.
Value* Widener::vector(Value* original) {
  const Variation variation = divergence_.of(original);
  if (variation.is_varying()) return translations_.at(original);
  if (is_composite(original->getType())) return make_struct(builder_, vectors(original));
  Value* base = scalar(original);
  if (variation.is_uniform()) return splat(base);
  if (base->getType()->isPointerTy())
    return builder_.CreatePtrAdd(base, lane_offsets(builder_.getInt64Ty(), lanes_, *variation.stride));
  return builder_.CreateAdd(builder_.CreateVectorSplat(lanes_, base),
                            lane_offsets(base->getType(), lanes_, *variation.stride));
}

// A broadcast goes next to its definition, and so outside any loop in which it is invariant.
Value* Widener::splat(Value* value) {
  if (isa<Constant>(value)) return builder_.CreateVectorSplat(lanes_, value);
  Value*& result = splats_[value];
  if (result) return result;
  const IRBuilderBase::InsertPointGuard guard(builder_);
  if (auto* definition = dyn_cast<Instruction>(value)) {
    BasicBlock* block = definition->getParent();
    builder_.SetInsertPoint(block, isa<PHINode>(definition) ? block->getFirstInsertionPt()
                                                            : std::next(definition->getIterator()));
  } else {
    BasicBlock& entry = builder_.GetInsertBlock()->getParent()->getEntryBlock();
    builder_.SetInsertPoint(&entry, entry.begin());
  }
  return result = builder_.CreateVectorSplat(lanes_, value, value->getName());
}

Value* Widener::in_lane(Value* original, Value* lane) {
  const Variation variation = divergence_.of(original);
  // An addressing mode adds the index for nothing. Zen also mistakes whole addresses that come out of a
  // vector for one another, and then takes five times as long to update them.
  if (auto* element = dyn_cast<GetElementPtrInst>(original);
      element && variation.is_varying() && element->getType()->isPointerTy() &&
      divergence_.of(element->getPointerOperand()).is_uniform()) {
    Instruction* copy = element->clone();
    for (Use& operand : copy->operands()) operand = in_lane(operand, lane);
    return builder_.Insert(copy);
  }
  if (variation.is_varying()) {
    Parts parts = vectors(original);
    for (Value*& part : parts) part = builder_.CreateExtractElement(part, lane);
    return put_together(builder_, original->getType(), parts);
  }
  Value* base = scalar(original);
  if (variation.is_uniform()) return base;
  Value* offset = builder_.CreateMul(lane, builder_.getInt64(*variation.stride));
  if (base->getType()->isPointerTy()) return builder_.CreatePtrAdd(base, offset);
  return builder_.CreateAdd(base, builder_.CreateTrunc(offset, base->getType()));
}

Value* Widener::emit(Instruction& instruction, Mask mask) {
  if (is_lane_number(instruction)) return Constant::getNullValue(instruction.getType());
  if (is_shuffle(instruction)) return emit_shuffle(cast<CallInst>(instruction));
  if (is_any(instruction))
    return any_active(builder_, where(builder_, mask, vector(instruction.getOperand(0))));
  const bool is_scalar = instruction.getType()->isVoidTy() ? divergence_.has_uniform_operands(instruction)
                                                           : !divergence_.of(&instruction).is_varying();
  if (is_scalar) return emit_base(instruction);

  if (auto* load = dyn_cast<LoadInst>(&instruction); load && is_plain_access(*load))
    return load->getType()->isVectorTy() ? emit_vector_load(*load, mask) : emit_load(*load, mask);
  if (auto* store = dyn_cast<StoreInst>(&instruction); store && is_plain_access(*store))
    return getLoadStoreType(store)->isVectorTy() ? emit_vector_store(*store, mask) : emit_store(*store, mask);
  if (Value* moved = emit_part_access(instruction)) return moved;
  if (auto* comparison = dyn_cast<ICmpInst>(&instruction))
    if (Value* test = emit_range_test(*comparison)) return test;
  if (auto* call = dyn_cast<CallInst>(&instruction))
    if (Value* wide = emit_intrinsic(*call)) return wide;
  return is_elementwise(instruction) ? emit_elementwise(instruction, mask)
                                     : emit_for_each_lane(instruction, mask);
}

Value* Widener::emit_base(Instruction& instruction) {
  const bool is_affine = !divergence_.has_uniform_operands(instruction);
  if (is_affine && isa<SExtInst, ZExtInst>(instruction)) {
    if (divergence_.is_small_index(instruction)) return emit_small_index(instruction);
    Value* base = emit_extended_base(instruction.getOperand(0), extends_sign(cast<CastInst>(instruction)));
    return builder_.CreateTrunc(base, instruction.getType());
  }
  // A base is lane 0's value, and that lane may be inactive, so no promise about overflow holds of it.
  if (is_affine && isa<BinaryOperator>(instruction))
    return emit_base_arithmetic(builder_, cast<BinaryOperator>(instruction),
                                scalar(instruction.getOperand(0)), scalar(instruction.getOperand(1)));
  if (is_affine && isa<TruncInst>(instruction))
    return builder_.CreateTrunc(scalar(instruction.getOperand(0)), instruction.getType());

  Instruction* copy = instruction.clone();
  for (Use& operand : copy->operands()) operand = scalar(operand);
  if (is_affine) copy->dropPoisonGeneratingFlags();
  if (isa<CallInst>(copy) && runs_without_lanes(instruction)) copy->dropUBImplyingAttrsAndMetadata();
  return builder_.Insert(copy);
}

// Follows `Divergence::extended_stride`, computing in 64 bits.
Value* Widener::emit_extended_base(Value* original, bool is_signed) {
  if (divergence_.of(original).is_uniform() || is_lane_number(*original))
    return builder_.CreateIntCast(scalar(original), builder_.getInt64Ty(), is_signed);
  if (auto* conversion = dyn_cast<CastInst>(original))
    return emit_extended_base(conversion->getOperand(0),
                              isa<TruncInst>(conversion) ? is_signed : extends_sign(*conversion));
  auto& operation = cast<BinaryOperator>(*original);
  Value* left = emit_extended_base(operation.getOperand(0), is_signed);
  return emit_base_arithmetic(builder_, operation, left,
                              emit_extended_base(operation.getOperand(1), is_signed));
}

// Without a sign, the lanes below an active one may wrap, so the base is found from the highest.
Value* Widener::emit_small_index(Instruction& extension) {
  Value* base = scalar(extension.getOperand(0));
  if (isa<SExtInst>(extension)) return builder_.CreateSExt(base, extension.getType());
  const std::int64_t reach = std::max<std::int64_t>(*divergence_.of(&extension).stride, 0) * (lanes_ - 1);
  Value* highest =
      builder_.CreateZExt(builder_.CreateAdd(base, builder_.getInt32(reach)), extension.getType());
  return builder_.CreateSub(highest, ConstantInt::get(extension.getType(), reach));
}

Value* Widener::emit_elementwise(Instruction& instruction, Mask mask) {
  SmallVector<Value*, 3> operands;
  for (const Use& operand : instruction.operands()) {
    const bool may_stay_scalar =
        isa<GetElementPtrInst>(instruction) || (isa<SelectInst>(instruction) && operand.getOperandNo() == 0);
    operands.push_back(may_stay_scalar && divergence_.of(operand).is_uniform() ? scalar(operand)
                                                                               : vector(operand));
  }
  if (instruction.isIntDivRem() && !mask.is_full() && !isSafeToSpeculativelyExecute(&instruction))
    operands[1] = builder_.CreateSelect(mask.lanes, operands[1], ConstantInt::get(operands[1]->getType(), 1));

  Instruction* copy = instruction.clone();
  copy->mutateType(vector_type(instruction.getType()));
  copy->dropUnknownNonDebugMetadata(LLVMContext::MD_fpmath);
  for (const auto& [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
  // Folding makes a test such as `lane == 0` a constant mask.
  if (all_of(operands, IsaPred<Constant>)) {
    if (Constant* folded = ConstantFoldInstruction(copy, instruction.getDataLayout())) {
      copy->deleteValue();
      return folded;
    }
  }
  return builder_.Insert(copy);
}

// Consecutive 64-bit indices pass a uniform bound in one run of lanes, which 32-bit arithmetic finds in half
// the registers. Gives null for any other comparison.
Value* Widener::emit_range_test(ICmpInst& comparison) {
  Value* index = comparison.getOperand(0);
  Value* bound = comparison.getOperand(1);
  CmpInst::Predicate predicate = comparison.getPredicate();
  if (divergence_.of(index).is_uniform()) {
    std::swap(index, bound);
    predicate = CmpInst::getSwappedPredicate(predicate);
  }
  const std::int64_t stride = divergence_.of(index).stride.value_or(0);
  if (!index->getType()->isIntegerTy(64) || (stride != 1 && stride != -1) ||
      !divergence_.of(bound).is_uniform())
    return nullptr;

  const bool is_negated = predicate == CmpInst::ICMP_NE || CmpInst::isNonStrictPredicate(predicate);
  if (is_negated) predicate = CmpInst::getInversePredicate(predicate);

  // The indices that pass are [begin, end), on the circle of 64-bit integers.
  Value* one = builder_.getInt64(1);
  Value* least = builder_.getInt64(CmpInst::isSigned(predicate) ? std::uint64_t{1} << 63 : 0);
  Value* begin = least;
  Value* end = scalar(bound);
  if (predicate == CmpInst::ICMP_EQ) {
    begin = std::exchange(end, builder_.CreateAdd(end, one));
  } else if (ICmpInst::isGT(predicate)) {
    begin = builder_.CreateAdd(std::exchange(end, least), one);
  }

  // The lanes that pass are [first, last), likewise. Clamping must keep a run that wraps from becoming empty.
  Value* base = stride == 1 ? scalar(index) : builder_.CreateAdd(scalar(index), one);
  Value* first = stride == 1 ? builder_.CreateSub(begin, base) : builder_.CreateSub(base, end);
  Value* last = stride == 1 ? builder_.CreateSub(end, base) : builder_.CreateSub(base, begin);
  Value* count = builder_.getInt64(lanes_);
  Value* wraps = builder_.CreateZExt(builder_.CreateICmpULT(last, first), count->getType());
  const auto clamp = [&](Value* lane, Value* limit) {
    return builder_.CreateTrunc(builder_.CreateBinaryIntrinsic(Intrinsic::umin, lane, limit),
                                builder_.getInt32Ty());
  };
  first = clamp(first, builder_.CreateAdd(count, wraps));
  last = clamp(last, count);

  // This is `lane - first < last - first` without sign, biased because AVX2 compares only with sign.
  Value* origin = builder_.CreateXor(first, std::uint64_t{1} << 31);
  Value* distance = builder_.CreateSub(lane_offsets(origin->getType(), lanes_, 1), splat(origin));
  return builder_.CreateICmp(is_negated ? CmpInst::ICMP_SGE : CmpInst::ICMP_SLT, distance,
                             splat(builder_.CreateSub(last, origin)));
}

Value* Widener::emit_shuffle(CallInst& call) {
  if (divergence_.of(&call).is_uniform()) return scalar(call.getArgOperand(0));
  const StringRef kind = call.getCalledFunction()->getName().drop_front(shuffle_function_prefix.size());
  Value* values = vector(call.getArgOperand(0));
  if (kind.starts_with("from")) return emit_permutation(values, call.getArgOperand(1));

  const auto* constant = dyn_cast<ConstantInt>(call.getArgOperand(1));
  if (!constant || constant->uge(lanes_)) refuse(call, "a shuffle needs a constant below the lane count");
  const auto distance = static_cast<unsigned>(constant->getZExtValue());
  SmallVector<int, 64> sources;
  for (unsigned lane = 0; lane < lanes_; ++lane) {
    const unsigned source = kind.starts_with("xor")  ? lane ^ distance
                            : kind.starts_with("up") ? lane - distance
                                                     : lane + distance;
    sources.push_back(static_cast<int>(source < lanes_ ? source : lane));
  }
  return builder_.CreateShuffleVector(values, sources);
}

// Instruction selection makes one permutation of this, where the processor has one.
Value* Widener::emit_permutation(Value* values, Value* source) {
  if (divergence_.of(source).is_uniform())
    return splat(builder_.CreateExtractElement(values, builder_.CreateAnd(scalar(source), lanes_ - 1)));
  Value* sources = builder_.CreateAnd(builder_.CreateFreeze(vector(source)), lanes_ - 1);
  Value* result = PoisonValue::get(values->getType());
  for (unsigned lane = 0; lane < lanes_; ++lane)
    result = builder_.CreateInsertElement(
        result, builder_.CreateExtractElement(values, builder_.CreateExtractElement(sources, lane)), lane);
  return result;
}

// Gives null for a call that has no vector form.
Value* Widener::emit_intrinsic(CallInst& call) {
  const Intrinsic::ID id = call.getIntrinsicID();
  if (!isTriviallyVectorizable(id) || !is_element(call.getType())) return nullptr;
  SmallVector<Type*, 2> overloads;
  SmallVector<Value*, 3> arguments;
  if (isVectorIntrinsicWithOverloadTypeAtArg(id, -1)) overloads.push_back(vector_type(call.getType()));
  for (const auto& [index, argument] : enumerate(call.args())) {
    const bool stays_scalar = isVectorIntrinsicWithScalarOpAtArg(id, index);
    if (stays_scalar && !divergence_.of(argument).is_uniform()) return nullptr;
    arguments.push_back(stays_scalar ? scalar(argument) : vector(argument));
    if (isVectorIntrinsicWithOverloadTypeAtArg(id, index)) overloads.push_back(arguments.back()->getType());
  }
  return builder_.CreateIntrinsic(id, overloads, arguments, isa<FPMathOperator>(call) ? &call : nullptr);
}

Value* Widener::emit_for_each_lane(Instruction& instruction, Mask mask) {
  Type* type = instruction.getType();
  Value* initial = type->isVoidTy() ? nullptr : PoisonValue::get(varying_type(type));
  const auto run_lane = [&](Value* lane, Value* results) -> Value* {
    Instruction* copy = instruction.clone();
    for (Use& operand : copy->operands()) operand = in_lane(operand, lane);
    copy->setMetadata(LLVMContext::MD_nontemporal, nullptr);
    builder_.Insert(copy);
    if (!results) return nullptr;
    Parts parts = is_composite(type) ? members_of(builder_, results) : Parts{results};
    for (const auto& [part, own] : zip(parts, take_apart(builder_, copy)))
      part = builder_.CreateInsertElement(part, own, lane);
    return from_vectors(type, parts);
  };
  // An update that takes no lock costs less than a turn of the loop would.
  const auto* atomic = dyn_cast<AtomicRMWInst>(&instruction);
  if (!mask.is_full() || !atomic || atomic->getSyncScopeID() != SyncScope::SingleThread)
    return for_each_active(builder_, mask, initial, run_lane);
  Value* results = initial;
  for (unsigned lane = 0; lane < lanes_; ++lane) results = run_lane(builder_.getInt64(lane), results);
  return results;
}

}  // namespace skel::codegen::widening
