#include "compiler/codegen/lower_atomic.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace skel::codegen {
namespace {

using llvm::AtomicRMWInst;
using llvm::BasicBlock;
using llvm::Value;

AtomicRMWInst::BinOp operation_of(const ir::Instruction& instruction) {
  const bool has_sign = is_signed(instruction.type);
  if (instruction.opcode == ir::Opcode::AtomicMin) return has_sign ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
  if (instruction.opcode == ir::Opcode::AtomicMax) return has_sign ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
  return is_float(instruction.type) ? AtomicRMWInst::FAdd : AtomicRMWInst::Add;
}

/// An element as part of the word that can be swapped.
class Field {
 public:
  Field(IrBuilder& builder, Value* element, llvm::Type* type)
      : builder_(builder),
        type_(type),
        bits_(builder.getIntNTy(type->getScalarSizeInBits())),
        word_(builder.getIntNTy(std::max(bits_->getBitWidth(), 32U))),
        address_(element) {
    if (word_ == bits_) return;
    Value* byte = builder.CreateAnd(builder.CreatePtrToInt(element, builder.getInt64Ty()), 3);
    address_ = builder.CreatePtrAdd(element, builder.CreateNeg(byte));
    shift_ = builder.CreateShl(builder.CreateTrunc(byte, word_), 3);
  }

  llvm::IntegerType* word_type() const { return word_; }
  Value* word_address() const { return address_; }

  Value* get(Value* word) const {
    if (shift_ == nullptr) return builder_.CreateBitCast(word, type_);
    return builder_.CreateTrunc(builder_.CreateLShr(word, shift_), type_);
  }

  Value* with(Value* word, Value* element) const {
    if (shift_ == nullptr) return builder_.CreateBitCast(element, word_);
    Value* change = builder_.CreateZExt(builder_.CreateXor(get(word), element), word_);
    return builder_.CreateXor(word, builder_.CreateShl(change, shift_));
  }

 private:
  IrBuilder& builder_;
  llvm::Type* type_;
  llvm::IntegerType* bits_;
  llvm::IntegerType* word_;
  Value* address_;
  Value* shift_ = nullptr;
};

}  // namespace

Value* native_atomic(IrBuilder& builder, const ir::Instruction& instruction, Operands operands,
                     llvm::SyncScope::ID scope) {
  return builder.CreateAtomicRMW(operation_of(instruction), operands[0], operands[1],
                                 llvm::Align(size_of(instruction.type)), llvm::AtomicOrdering::Monotonic,
                                 scope);
}

Value* emulated_atomic(IrBuilder& builder, const ir::Instruction& instruction, Operands operands,
                       CompareAndSwap compare_and_swap) {
  const Field field(builder, operands[0], operands[1]->getType());
  const auto updated = [&](Value* word) {
    return field.with(
        word, llvm::buildAtomicRMWValue(operation_of(instruction), builder, field.get(word), operands[1]));
  };
  // A swap in shared memory costs little more than a load, which would count as a race.
  Value* guess = llvm::ConstantInt::get(field.word_type(), 0);
  if (operands[0]->getType()->getPointerAddressSpace() == index_of(AddressSpace::Global))
    guess = builder.CreateLoad(field.word_type(), field.word_address(), /*isVolatile=*/true);

  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* done = block_after(builder, "swapped");
  BasicBlock* attempt = block_after(builder, "swap");
  builder.CreateBr(attempt);
  builder.SetInsertPoint(attempt);
  llvm::PHINode* expected = builder.CreatePHI(field.word_type(), 2);
  Value* found = compare_and_swap(field.word_address(), expected, updated(expected));
  expected->addIncoming(guess, before);
  expected->addIncoming(found, attempt);
  Value* changes_nothing = builder.CreateICmpEQ(updated(found), found);
  builder.CreateCondBr(builder.CreateOr(builder.CreateICmpEQ(found, expected), changes_nothing), done,
                       attempt);
  builder.SetInsertPoint(done);
  return field.get(found);
}

void relax_single_thread_atomics(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function)))
    if (auto* atomic = llvm::dyn_cast<AtomicRMWInst>(&instruction))
      if (atomic->getSyncScopeID() == llvm::SyncScope::SingleThread) llvm::lowerAtomicRMWInst(atomic);
}

}  // namespace skel::codegen
