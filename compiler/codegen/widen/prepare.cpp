#include "compiler/codegen/widen/prepare.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/parts.hpp"

namespace skel::codegen {
namespace {

using namespace llvm;
using namespace widening;

/// A copy of up to this many words is one load and one store.
constexpr std::uint64_t most_words_at_once = 16;

const AllocaInst* private_variable(const Value* pointer) {
  return dyn_cast<AllocaInst>(getUnderlyingObject(pointer, /*MaxLookup=*/0));
}

/// Private memory is interleaved only if all accesses to it have one size.
Align word_size(const MemIntrinsic& call, const AllocaInst* variable, std::uint64_t length) {
  Align size(4);
  if (variable) {
    Type* first = variable->getAllocatedType();
    while (first->getNumContainedTypes() > 0) first = first->getContainedType(0);
    size = call.getDataLayout().getABITypeAlign(first);
  }
  size = std::min(size, call.getDestAlign().valueOrOne());
  if (const auto* copy = dyn_cast<MemTransferInst>(&call))
    size = std::min(size, copy->getSourceAlign().valueOrOne());
  return commonAlignment(size, length);
}

/// What it leaves is called once for each lane, which suits long runs of bytes.
void expand(MemIntrinsic& call) {
  const auto* length = dyn_cast<ConstantInt>(call.getLength());
  if (!length || length->isZero()) return;
  const auto* copy = dyn_cast<MemTransferInst>(&call);
  const AllocaInst* variable = private_variable(call.getDest());
  if (!variable && copy) variable = private_variable(copy->getSource());
  const Align size = word_size(call, variable, length->getZExtValue());
  const std::uint64_t words = length->getZExtValue() / size.value();
  const bool is_short = words <= most_words_at_once;
  if (!is_short && (!variable || isa<MemMoveInst>(call))) return;

  IRBuilder<> builder(&call);
  Type* word = builder.getIntNTy(8 * size.value());
  Type* type = is_short && words > 1 ? FixedVectorType::get(word, words) : word;
  Value* index = nullptr;
  if (!is_short) {
    const auto [body, counter] = SplitBlockAndInsertSimpleForLoop(builder.getInt64(words), &call);
    builder.SetInsertPoint(body);
    index = counter;
  }
  const auto at = [&](Value* start) { return index ? builder.CreateGEP(word, start, index) : start; };
  Value* value = nullptr;
  if (copy) {
    value = builder.CreateAlignedLoad(type, at(copy->getRawSource()), size);
  } else {
    value = builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(call).getValue(), word),
                              builder.getInt(APInt::getSplat(8 * size.value(), APInt(8, 1))));
    if (type != word) value = builder.CreateVectorSplat(words, value);
  }
  builder.CreateAlignedStore(value, at(call.getRawDest()), size);
  call.eraseFromParent();
}

/// Replaces each composite result with one that is put together from parts, which its users then see through.
class Splitter {
 public:
  explicit Splitter(Function& function)
      : layout_(function.getDataLayout()), builder_(function.getContext(), TargetFolder(layout_)) {
    SmallVector<Instruction*> order;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
      append_range(order, make_pointer_range(*block));
    for (Instruction* instruction : order) visit(*instruction);
    for (const auto& [phi, parts] : phis_) fill(*phi, parts);
  }

 private:
  void visit(Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      if (stays_whole(store->getValueOperand()->getType(), store->getPointerOperand())) return;
      split_store(store->getValueOperand(), store->getPointerOperand(), store->getAlign(), *store);
      store->eraseFromParent();
    } else if (Value* replacement = split(instruction)) {
      instruction.replaceAllUsesWith(replacement);
      if (!isa<PHINode>(instruction)) instruction.eraseFromParent();
    }
  }

  /// Gives null to leave the instruction as it is.
  Value* split(Instruction& instruction) {
    Type* type = instruction.getType();
    if (auto* extraction = dyn_cast<ExtractElementInst>(&instruction)) return extract(*extraction);
    if (auto* extraction = dyn_cast<ExtractValueInst>(&instruction))
      return FindInsertedValue(extraction->getAggregateOperand(), extraction->getIndices());
    if (isa<BitCastInst>(instruction) &&
        (is_composite(type) || is_composite(instruction.getOperand(0)->getType())))
      return reinterpret(instruction.getOperand(0), type);
    if (!is_composite(type)) return nullptr;

    if (auto* phi = dyn_cast<PHINode>(&instruction)) return split_phi(*phi);
    if (auto* insertion = dyn_cast<InsertElementInst>(&instruction)) return insert(*insertion);
    if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction)) return split_shuffle(*shuffle);
    if (auto* load = dyn_cast<LoadInst>(&instruction))
      return stays_whole(type, load->getPointerOperand())
                 ? nullptr
                 : split_load(type, load->getPointerOperand(), load->getAlign(), *load);
    const auto* call = dyn_cast<CallInst>(&instruction);
    const bool is_elementwise = call ? isTriviallyVectorizable(call->getIntrinsicID())
                                     : isa<UnaryOperator, BinaryOperator, CastInst, CmpInst, SelectInst,
                                           FreezeInst, GetElementPtrInst>(instruction);
    return is_elementwise ? split_elementwise(instruction) : nullptr;
  }

  Value* split_elementwise(Instruction& instruction) {
    auto* call = dyn_cast<CallInst>(&instruction);
    SmallVector<Parts, 3> operands;
    for (Value* operand : call ? call->args() : instruction.operands())
      operands.push_back(take_apart(builder_, operand));
    Parts results;
    for (Type* type : part_types(instruction.getType())) {
      Parts own;
      for (const Parts& parts : operands) own.push_back(parts[parts.size() == 1 ? 0 : results.size()]);
      if (call) {
        results.push_back(builder_.CreateIntrinsic(type, call->getIntrinsicID(), own,
                                                   isa<FPMathOperator>(call) ? call : nullptr));
        continue;
      }
      Instruction* copy = instruction.clone();
      copy->mutateType(type);
      for (const auto& [index, operand] : enumerate(own)) copy->setOperand(index, operand);
      results.push_back(builder_.Insert(copy));
    }
    return put_together(builder_, instruction.getType(), results);
  }

  Value* is_index(Value* index, std::size_t position) {
    return builder_.CreateICmpEQ(index, ConstantInt::get(index->getType(), position));
  }

  Value* extract(ExtractElementInst& extraction) {
    Value* index = extraction.getIndexOperand();
    if (const auto* constant = dyn_cast<ConstantInt>(index))
      return findScalarElement(extraction.getVectorOperand(), constant->getZExtValue());
    const Parts parts = take_apart(builder_, extraction.getVectorOperand());
    Value* result = parts.front();
    for (std::size_t position = 1; position < parts.size(); ++position)
      result = builder_.CreateSelect(is_index(index, position), parts[position], result);
    return result;
  }

  Value* insert(InsertElementInst& insertion) {
    Value* index = insertion.getOperand(2);
    if (isa<ConstantInt>(index)) return nullptr;
    Parts parts = take_apart(builder_, insertion.getOperand(0));
    for (const auto& [position, part] : enumerate(parts))
      part = builder_.CreateSelect(is_index(index, position), insertion.getOperand(1), part);
    return put_together(builder_, insertion.getType(), parts);
  }

  Value* split_shuffle(ShuffleVectorInst& shuffle) {
    Parts sources = take_apart(builder_, shuffle.getOperand(0));
    sources.append(take_apart(builder_, shuffle.getOperand(1)));
    Parts parts;
    for (const int source : shuffle.getShuffleMask())
      parts.push_back(source < 0 ? PoisonValue::get(sources.front()->getType()) : sources[source]);
    return put_together(builder_, shuffle.getType(), parts);
  }

  /// Each part of the result collects the bits that fall within it, lowest first.
  Value* reinterpret(Value* value, Type* type) {
    const Parts sources = take_apart(builder_, value);
    const unsigned source_bits = value->getType()->getScalarSizeInBits();
    const unsigned bits = type->getScalarSizeInBits();
    Parts parts;
    for (unsigned first = 0; first < type->getPrimitiveSizeInBits(); first += bits) {
      Value* part = nullptr;
      for (unsigned bit = first; bit < first + bits; bit += source_bits - bit % source_bits) {
        Value* piece = builder_.CreateBitCast(sources[bit / source_bits], builder_.getIntNTy(source_bits));
        // The fourth element of a vector of three is poison, and must not spoil its neighbours.
        if (source_bits < bits) piece = builder_.CreateFreeze(piece);
        if (bit % source_bits != 0) piece = builder_.CreateLShr(piece, bit % source_bits);
        piece = builder_.CreateZExtOrTrunc(piece, builder_.getIntNTy(bits));
        part = part ? builder_.CreateOr(part, builder_.CreateShl(piece, bit - first)) : piece;
      }
      parts.push_back(builder_.CreateBitCast(part, type->getScalarType()));
    }
    return put_together(builder_, type, parts);
  }

  Value* split_phi(PHINode& phi) {
    Parts parts;
    for (Type* type : part_types(phi.getType()))
      parts.push_back(builder_.CreatePHI(type, phi.getNumIncomingValues()));
    phis_.emplace_back(&phi, parts);
    builder_.SetInsertPoint(phi.getParent(), phi.getParent()->getFirstInsertionPt());
    return put_together(builder_, phi.getType(), parts);
  }

  void fill(PHINode& phi, const Parts& parts) {
    // A switch may come by several edges, which must bring the very same value.
    SmallDenseMap<BasicBlock*, Parts> brought;
    for (const auto& [value, block] : zip(phi.incoming_values(), phi.blocks())) {
      builder_.SetInsertPoint(block->getTerminator());
      if (!brought.contains(block)) brought[block] = take_apart(builder_, value);
      for (const auto& [part, incoming] : zip(parts, brought[block]))
        cast<PHINode>(part)->addIncoming(incoming, block);
    }
  }

  /// Neighbouring lanes' vectors are best moved whole, and then shuffled.
  static bool stays_whole(const Type* type, const Value* address) {
    return !is_composite(type) || (type->isVectorTy() && !private_variable(address));
  }

  using MemberVisitor = function_ref<void(Type* type, Value* address, Align alignment)>;

  void for_each_member(Type* type, Value* address, Align alignment, MemberVisitor visitor) {
    const std::uint64_t count = type->isStructTy()  ? type->getStructNumElements()
                                : type->isArrayTy() ? type->getArrayNumElements()
                                                    : cast<FixedVectorType>(type)->getNumElements();
    for (std::uint64_t index = 0; index < count; ++index) {
      Type* member = GetElementPtrInst::getTypeAtIndex(type, index);
      const std::uint64_t offset =
          type->isStructTy() ? layout_.getStructLayout(cast<StructType>(type))->getElementOffset(index)
                             : index * layout_.getTypeAllocSize(member);
      visitor(member, builder_.CreatePtrAdd(address, builder_.getInt64(offset)),
              commonAlignment(alignment, offset));
    }
  }

  Value* split_load(Type* type, Value* address, Align alignment, const LoadInst& original) {
    if (stays_whole(type, address))
      return builder_.CreateAlignedLoad(type, address, alignment, original.isVolatile());
    Parts parts;
    for_each_member(type, address, alignment, [&](Type* member, Value* place, Align own) {
      parts.append(take_apart(builder_, split_load(member, place, own, original)));
    });
    return put_together(builder_, type, parts);
  }

  void split_store(Value* value, Value* address, Align alignment, const StoreInst& original) {
    Type* type = value->getType();
    if (stays_whole(type, address)) {
      builder_.CreateAlignedStore(value, address, alignment, original.isVolatile());
      return;
    }
    const Parts members = type->isVectorTy() ? take_apart(builder_, value) : members_of(builder_, value);
    const auto* next = members.begin();
    for_each_member(type, address, alignment,
                    [&](Type*, Value* place, Align own) { split_store(*next++, place, own, original); });
  }

  const DataLayout& layout_;
  Builder builder_;
  SmallVector<std::pair<PHINode*, Parts>> phis_;
};

}  // namespace

void prepare_for_widening(Function& function) {
  EliminateUnreachableBlocks(function);
  SmallVector<MemIntrinsic*> calls;
  for (Instruction& instruction : instructions(function)) {
    instruction.setAAMetadata(AAMDNodes());
    if (auto* call = dyn_cast<MemIntrinsic>(&instruction)) calls.push_back(call);
  }
  for (MemIntrinsic* call : calls) expand(*call);
  const Splitter splitter(function);
  remove_dead_code(function);
}

}  // namespace skel::codegen
