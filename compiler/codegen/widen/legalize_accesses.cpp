#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/legalize.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// One of LLVM's four masked intrinsics.
struct Access {
  IntrinsicInst* call;
  bool is_load;
  /// A pointer to consecutive elements, or a vector of pointers.
  Value* address;
  Align alignment;
  Mask mask;
  /// What is stored, or what inactive lanes load.
  Value* values;

  FixedVectorType* type() const { return cast<FixedVectorType>(values->getType()); }
  bool is_consecutive() const { return address->getType()->isPointerTy(); }
};

std::optional<Access> as_access(Instruction& instruction) {
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call) return {};
  const auto operand = [&](unsigned index) { return call->getArgOperand(index); };
  const auto alignment = [&](unsigned index) { return cast<ConstantInt>(operand(index))->getAlignValue(); };
  switch (call->getIntrinsicID()) {
    case Intrinsic::masked_load:
    case Intrinsic::masked_gather:
      return Access{call, true, operand(0), alignment(1), Mask::of(operand(2)), operand(3)};
    case Intrinsic::masked_store:
    case Intrinsic::masked_scatter:
      return Access{call, false, operand(1), alignment(2), Mask::of(operand(3)), operand(0)};
    default: return {};
  }
}

bool is_native(const Access& access, const TargetTransformInfo& target) {
  FixedVectorType* type = access.type();
  const Align alignment = access.alignment;
  if (access.is_consecutive())
    return access.is_load ? target.isLegalMaskedLoad(type, alignment)
                          : target.isLegalMaskedStore(type, alignment);
  if (access.is_load)
    return target.isLegalMaskedGather(type, alignment) && !target.forceScalarizeMaskedGather(type, alignment);
  return target.isLegalMaskedScatter(type, alignment) && !target.forceScalarizeMaskedScatter(type, alignment);
}

/// Lanes travel between vectors and scalars through the stack, which is cheaper than extracting them and lets
/// a loop index them.
class Expander {
 public:
  explicit Expander(Function& function)
      : function_(function), builder_(function.getContext(), TargetFolder(function.getDataLayout())) {}

  void expand(const Access& access) {
    builder_.SetInsertPoint(access.call);
    spilled_.clear();
    slots_in_use_.clear();
    Value* result = access.mask.is_full() ? emit_full(access) : emit_partial(access);
    if (access.is_load) access.call->replaceAllUsesWith(result);
    access.call->eraseFromParent();
  }

 private:
  Value* emit_full(const Access& access) {
    if (access.is_consecutive()) return transfer(access, access.type(), access.address, access.values);
    spill_inputs(access.address);
    Value* result = PoisonValue::get(access.type());
    for (unsigned lane = 0; lane < access.type()->getNumElements(); ++lane) {
      Value* value = access.is_load ? nullptr : builder_.CreateExtractElement(access.values, lane);
      value = transfer(access, access.type()->getElementType(),
                       in_lane(access.address, builder_.getInt64(lane)), value);
      if (access.is_load) result = builder_.CreateInsertElement(result, value, lane);
    }
    return result;
  }

  Value* emit_partial(const Access& access) {
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* after = before->splitBasicBlock(access.call, "masked.done");
    before->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(before);
    PHINode* result = access.is_load ? PHINode::Create(access.type(), 3, "", after->begin()) : nullptr;
    const auto finish = [&](Value* loaded) {
      if (result) result->addIncoming(loaded, builder_.GetInsertBlock());
      builder_.CreateBr(after);
    };
    const auto finish_if = [&](Value* condition, function_ref<Value*()> emit) {
      BasicBlock* otherwise = add_block(builder_, "masked");
      BasicBlock* taken = add_block(builder_, "masked");
      builder_.CreateCondBr(condition, taken, otherwise);
      builder_.SetInsertPoint(taken);
      finish(emit());
      builder_.SetInsertPoint(otherwise);
    };

    // Masks from borders and concatenations are full nearly everywhere.
    if (access.is_consecutive())
      finish_if(all_active(builder_, access.mask),
                [&] { return transfer(access, access.type(), access.address, access.values); });
    finish_if(any_active(builder_, access.mask), [&] { return emit_lane_loop(access); });
    finish(access.values);
    return result;
  }

  Value* emit_lane_loop(const Access& access) {
    Type* element = access.type()->getElementType();
    spill_inputs(access.address);
    // Zeros, because stale bits could be denormals, which are slow.
    AllocaInst* slot =
        spill(isa<UndefValue>(access.values) ? Constant::getNullValue(access.type()) : access.values);
    const auto move = [&](Type* type, Value* lane) {
      Value* address = access.is_consecutive() ? builder_.CreateGEP(element, access.address, lane)
                                               : in_lane(access.address, lane);
      Value* place = builder_.CreateGEP(element, slot, lane);
      const Align alignment = function_.getDataLayout().getABITypeAlign(element);
      if (access.is_load) {
        builder_.CreateAlignedStore(transfer(access, type, address, nullptr), place, alignment);
      } else {
        transfer(access, type, address, builder_.CreateAlignedLoad(type, place, alignment));
      }
    };
    const unsigned per_word = 64 / function_.getDataLayout().getTypeSizeInBits(element);
    if (access.is_consecutive() && per_word >= 4 && access.type()->getNumElements() >= 4 * per_word) {
      for_each_run(builder_, access.mask, per_word, [&](Value* lane, unsigned count) {
        move(count == 1 ? element : builder_.getInt64Ty(), lane);
      });
    } else {
      for_each_active(builder_, access.mask, nullptr, [&](Value* lane, Value*) {
        move(element, lane);
        return nullptr;
      });
    }
    return access.is_load ? builder_.CreateAlignedLoad(access.type(), slot, slot->getAlign()) : nullptr;
  }

  Value* transfer(const Access& access, Type* type, Value* address, Value* stored) {
    const Align alignment =
        commonAlignment(access.alignment, function_.getDataLayout().getTypeStoreSize(type));
    Instruction* result = nullptr;
    if (access.is_load) {
      result = builder_.CreateAlignedLoad(type, address, alignment);
    } else {
      result = builder_.CreateAlignedStore(stored, address, alignment);
    }
    result->setAAMetadata(access.call->getAAMetadata());
    return result;
  }

  /// Scalar addressing modes do these for nothing.
  static bool is_recomputed(const Value* value) {
    if (isa<SExtInst, ZExtInst>(value))
      return cast<CastInst>(value)->getSrcTy()->getScalarSizeInBits() % 8 == 0;
    return isa<GetElementPtrInst>(value);
  }

  void spill_inputs(Value* value) {
    if (!value->getType()->isVectorTy() || getSplatValue(value)) return;
    if (is_recomputed(value)) {
      for (Value* operand : cast<Instruction>(value)->operand_values()) spill_inputs(operand);
    } else {
      spilled_[value] = spill(value);
    }
  }

  Value* in_lane(Value* value, Value* lane) {
    if (!value->getType()->isVectorTy()) return value;
    if (Value* common = getSplatValue(value)) return common;
    if (isa<Constant>(value) && isa<Constant>(lane)) return builder_.CreateExtractElement(value, lane);
    Type* element = value->getType()->getScalarType();
    if (!is_recomputed(value))
      return builder_.CreateLoad(element, builder_.CreateGEP(element, spilled_.at(value), lane));
    Instruction* copy = cast<Instruction>(value)->clone();
    copy->mutateType(element);
    for (Use& operand : copy->operands()) operand = in_lane(operand, lane);
    return builder_.Insert(copy);
  }

  /// Accesses share their slots, to keep the frame small.
  AllocaInst* spill(Value* vector) {
    Type* type = vector->getType();
    AllocaInst*& slot = slots_[{type, slots_in_use_[type]++}];
    if (!slot) {
      const Align alignment =
          std::min(function_.getDataLayout().getPrefTypeAlign(type), Align(cache_line_bytes));
      slot = new AllocaInst(type, 0, nullptr, alignment, "lanes", function_.getEntryBlock().begin());
    }
    // Otherwise LLVM 19 forwards a stored <2 x i32> to a sign-extending load of lane 0 without narrowing it.
    builder_.CreateAlignedStore(vector, slot, slot->getAlign(), /*isVolatile=*/true);
    return slot;
  }

  Function& function_;
  Builder builder_;
  DenseMap<std::pair<Type*, unsigned>, AllocaInst*> slots_;
  SmallDenseMap<Type*, unsigned> slots_in_use_;
  SmallDenseMap<Value*, AllocaInst*> spilled_;
};

}  // namespace

void legalize_accesses(Function& function, const TargetTransformInfo& target) {
  SmallVector<Instruction*> unsupported;
  for (Instruction& instruction : instructions(function))
    if (const auto access = as_access(instruction); access && !is_native(*access, target))
      unsupported.push_back(&instruction);
  // Backward, so that splitting a block moves each instruction once.
  Expander expander(function);
  for (Instruction* instruction : reverse(unsupported)) expander.expand(*as_access(*instruction));
}

}  // namespace skel::codegen::widening
