#include "compiler/codegen/groups/indices.hpp"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <limits>

#include "compiler/codegen/widen/widen.hpp"

namespace skel::codegen::groups {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// Copies the index with its extension marked, since other users of that may want large values. Gives null
/// unless it is an extended `i32`, perhaps scaled as in `vload4`.
Value* marked(IRBuilder<>& builder, Value* index) {
  Value* operand = nullptr;
  const APInt* scale = nullptr;
  Instruction* copy = nullptr;
  if (match(index, m_ZExtOrSExt(m_Value(operand))) && operand->getType()->isIntegerTy(32)) {
    copy = cast<Instruction>(index)->clone();
    copy->setMetadata(small_index_metadata, MDNode::get(builder.getContext(), {}));
  } else if (match(index, m_CombineOr(m_Shl(m_Value(operand), m_APInt(scale)),
                                      m_Mul(m_Value(operand), m_APInt(scale)))) &&
             scale->isStrictlyPositive() && scale->ule(16)) {
    Value* inner = marked(builder, operand);
    if (!inner) return nullptr;
    copy = cast<Instruction>(index)->clone();
    copy->setOperand(0, inner);
  }
  return copy ? builder.Insert(copy) : nullptr;
}

}  // namespace

std::uint64_t mark_small_indices(Function& function) {
  std::uint64_t largest_buffer = std::numeric_limits<std::uint64_t>::max();
  for (Instruction& instruction : instructions(function)) {
    if (!isa<GetElementPtrInst>(instruction)) continue;
    IRBuilder<> builder(&instruction);
    auto step = gep_type_begin(instruction);
    for (Use& index : drop_begin(instruction.operands())) {
      if (!isa<Constant>(index) && index->getType()->isIntegerTy()) {
        const std::uint64_t element = step.getSequentialElementStride(function.getDataLayout());
        if (Value* small = marked(builder, builder.CreateSExtOrTrunc(index, builder.getInt64Ty()))) {
          index = small;
          largest_buffer =
              std::min(largest_buffer, SaturatingMultiply<std::uint64_t>(element, largest_small_index));
        }
      }
      ++step;
    }
  }
  return largest_buffer;
}

}  // namespace skel::codegen::groups
