#include "compiler/codegen/widen/divergence.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/widen.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;

/// Unsigned, so that arithmetic on it wraps.
using Stride = std::optional<std::uint64_t>;
using StrideOf = function_ref<Stride(const Value*)>;

/// Bounds the expression over which an extension is distributed.
constexpr int extension_depth = 6;
/// With this stride, no lane is far enough from a small index to wrap.
constexpr std::int64_t longest_small_stride = 1 << 14;

Variation join(Variation first, Variation second) { return first == second ? first : Variation::varying(); }

/// Zero for a type that cannot have a stride.
unsigned stride_bits(const Instruction& instruction) {
  Type* type = instruction.getType();
  if (type->isPointerTy()) return instruction.getDataLayout().getIndexTypeSizeInBits(type);
  return type->isIntegerTy() && type->getIntegerBitWidth() <= 64 ? type->getIntegerBitWidth() : 0;
}

Stride scaled(Stride stride, const Value* factor, bool is_signed) {
  const auto* constant = dyn_cast<ConstantInt>(factor);
  if (!stride || !constant) return {};
  return *stride * (is_signed ? constant->getSExtValue() : constant->getZExtValue());
}

Stride arithmetic_stride(const BinaryOperator& operation, bool is_signed, StrideOf stride_of) {
  const Value* left = operation.getOperand(0);
  const Value* right = operation.getOperand(1);
  const Stride first = stride_of(left);
  const Stride second = stride_of(right);
  if (!first || !second) return {};
  switch (operation.getOpcode()) {
    case Instruction::Add: return *first + *second;
    case Instruction::Sub: return *first - *second;
    case Instruction::Or:
      return cast<PossiblyDisjointInst>(operation).isDisjoint() ? *first + *second : Stride();
    case Instruction::Mul:
      return isa<ConstantInt>(left) ? scaled(second, left, is_signed) : scaled(first, right, is_signed);
    case Instruction::Shl: {
      const auto* count = dyn_cast<ConstantInt>(right);
      return count && count->getValue().ult(count->getBitWidth()) ? *first << count->getZExtValue()
                                                                  : Stride();
    }
    default: return {};
  }
}

bool never_wraps(const BinaryOperator& operation, bool is_signed) {
  if (const auto* bits = dyn_cast<PossiblyDisjointInst>(&operation)) return bits->isDisjoint();
  if (!isa<OverflowingBinaryOperator>(operation)) return false;
  if (is_signed ? operation.hasNoSignedWrap() : operation.hasNoUnsignedWrap()) return true;
  const auto range_of = [&](unsigned operand) {
    const KnownBits known = computeKnownBits(operation.getOperand(operand), operation.getDataLayout());
    return ConstantRange::fromKnownBits(known, is_signed);
  };
  const unsigned kind =
      is_signed ? OverflowingBinaryOperator::NoSignedWrap : OverflowingBinaryOperator::NoUnsignedWrap;
  return ConstantRange::makeGuaranteedNoWrapRegion(operation.getOpcode(), range_of(1), kind)
      .contains(range_of(0));
}

bool loses_nothing(const TruncInst& truncation, bool is_signed) {
  if (is_signed ? truncation.hasNoSignedWrap() : truncation.hasNoUnsignedWrap()) return true;
  const KnownBits known = computeKnownBits(truncation.getOperand(0), truncation.getDataLayout());
  return (is_signed ? known.countMaxSignificantBits() : known.countMaxActiveBits()) <=
         truncation.getType()->getIntegerBitWidth();
}

void add_waiting(SmallVectorImpl<StepIndex>& waiting, ArrayRef<StepIndex> more) {
  for (const StepIndex index : more)
    if (!is_contained(waiting, index)) waiting.push_back(index);
}

}  // namespace

// Starts from the hope that all is uniform, and gives up only what is disproved.
Divergence::Divergence(ArrayRef<Step> steps)
    : steps_(steps), early_exits_(steps.size()), has_all_lanes_(steps.size()) {
  variations_.reserve(steps.front().block->getParent()->getInstructionCount());
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::LoopEnd) continue;
    for (const Instruction& instruction : *step.block)
      if (!instruction.getType()->isVoidTy()) update(instruction, infer(instruction));
  }
  do propagate();
  while (trace_waiting_lanes());
}

Variation Divergence::of(const Value* value) const {
  const auto found = variations_.find(value);
  return found == variations_.end() ? Variation::uniform() : found->second;
}

bool Divergence::has_uniform_operands(const Instruction& instruction) const {
  return all_of(instruction.operand_values(), [&](const Value* operand) { return of(operand).is_uniform(); });
}

bool Divergence::splits(const Step& step) const {
  return step.targets.size() > 1 && !of(step.block->getTerminator()->getOperand(0)).is_uniform();
}

bool Divergence::is_small_index(const Instruction& extension) const {
  if (!extension.hasMetadata(small_index_metadata)) return false;
  const std::optional<std::int64_t> stride = of(extension.getOperand(0)).stride;
  return stride && std::abs(*stride) <= longest_small_stride;
}

void Divergence::update(const Instruction& instruction, Variation variation) {
  const auto [entry, is_new] = variations_.try_emplace(&instruction, variation);
  if (!is_new) {
    if (join(entry->second, variation) == entry->second) return;
    entry->second = Variation::varying();
  }
  for (const User* user : instruction.users())
    if (variations_.contains(user)) stale_.push_back(cast<Instruction>(user));
}

void Divergence::propagate() {
  while (!stale_.empty()) {
    const Instruction* instruction = stale_.back();
    stale_.pop_back();
    if (!of(instruction).is_varying()) update(*instruction, infer(*instruction));
  }
}

// Walks the steps as the widened code will, noting where lanes may be waiting at each. Lanes that arrive
// where others already wait came by another edge or in another iteration, so the phis there vary. Returns
// whether it learnt anything.
bool Divergence::trace_waiting_lanes() {
  using Waiting = SmallVector<StepIndex, 4>;
  std::vector<Waiting> waiting_at(steps_.size());
  bool learnt = false;

  const auto leave = [&](Waiting waiting, ArrayRef<StepIndex> targets) {
    for (const StepIndex target : targets) {
      if (!is_contained(waiting, target)) continue;
      for (const PHINode& phi : steps_[target].block->phis()) {
        learnt |= !of(&phi).is_varying();
        update(phi, Variation::varying());
      }
    }
    add_waiting(waiting, targets);
    if (waiting.empty()) return;
    const StepIndex next = *min_element(waiting);
    erase(waiting, next);
    add_waiting(waiting_at[next], waiting);
  };

  for (const auto& [index, step] : enumerate(steps_)) {
    Waiting& waiting = waiting_at[index];
    add_waiting(waiting, early_exits_[index]);
    has_all_lanes_[index] = waiting.empty();
    if (step.kind == Step::Kind::LoopEnd) {
      for (const StepIndex exit : steps_[step.parent].exits) {
        if (!is_contained(waiting, exit) || is_contained(early_exits_[step.parent], exit)) continue;
        early_exits_[step.parent].push_back(exit);
        learnt = true;
      }
      leave(waiting, {});
    } else if (splits(step)) {
      leave(waiting, step.targets);
    } else {
      for (const StepIndex target : step.targets) leave(waiting, target);
    }
  }
  return learnt;
}

Variation Divergence::infer(const Instruction& instruction) const {
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) return infer_phi(*phi);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return Variation::varying();
  if (is_lane_number(instruction)) return {1};
  if (has_uniform_operands(instruction) || is_any(instruction)) return Variation::uniform();
  const unsigned bits = stride_bits(instruction);
  const Stride stride = bits > 1 ? infer_stride(instruction) : Stride();
  return stride ? Variation{SignExtend64(*stride, bits)} : Variation::varying();
}

Variation Divergence::infer_phi(const PHINode& phi) const {
  std::optional<Variation> common;
  for (const Value* incoming : phi.incoming_values()) {
    if (isa<UndefValue>(incoming) || (isa<Instruction>(incoming) && !variations_.contains(incoming)))
      continue;
    common = join(common.value_or(of(incoming)), of(incoming));
  }
  return common.value_or(Variation::uniform());
}

Stride Divergence::infer_stride(const Instruction& instruction) const {
  const auto stride_of = [&](const Value* value) -> Stride { return of(value).stride; };
  if (const auto* operation = dyn_cast<BinaryOperator>(&instruction))
    return arithmetic_stride(*operation, true, stride_of);

  const Value* first = instruction.getOperand(0);
  switch (instruction.getOpcode()) {
    case Instruction::Trunc:
    case Instruction::Freeze: return stride_of(first);
    case Instruction::SExt:
    case Instruction::ZExt:
      if (is_small_index(instruction)) return stride_of(first);
      return extended_stride(first, extends_sign(cast<CastInst>(instruction)), extension_depth);
    case Instruction::Select:
      if (!of(first).is_uniform()) return {};
      return join(of(instruction.getOperand(1)), of(instruction.getOperand(2))).stride;
    case Instruction::GetElementPtr: {
      Stride total = stride_of(first);
      for (auto step = gep_type_begin(instruction); total && step != gep_type_end(instruction); ++step) {
        const Value* index = step.getOperand();
        if (of(index).is_uniform()) continue;
        const Stride stride = index->getType()->isIntegerTy(64) ? stride_of(index) : Stride();
        if (!stride) return {};
        *total += *stride * step.getSequentialElementStride(instruction.getDataLayout());
      }
      return total;
    }
    default: return {};
  }
}

// The stride of `value` once extended, if the extension can be moved down to uniform values and lane numbers.
// Extending the base instead would be wrong where an inactive lane 0 wraps.
Stride Divergence::extended_stride(const Value* value, bool is_signed, int depth) const {
  if (of(value).is_uniform()) return 0;
  if (is_lane_number(*value)) return 1;
  if (depth == 0 || of(value).is_varying()) return {};
  const auto stride_of = [&](const Value* operand) { return extended_stride(operand, is_signed, depth - 1); };
  if (const auto* operation = dyn_cast<BinaryOperator>(value))
    return never_wraps(*operation, is_signed) ? arithmetic_stride(*operation, is_signed, stride_of)
                                              : Stride();
  if (const auto* truncation = dyn_cast<TruncInst>(value))
    return loses_nothing(*truncation, is_signed) ? stride_of(truncation->getOperand(0)) : Stride();
  if (isa<ZExtInst>(value) || (isa<SExtInst>(value) && is_signed)) {
    const auto* extension = cast<CastInst>(value);
    return extended_stride(extension->getOperand(0), extends_sign(*extension), depth - 1);
  }
  return {};
}

bool extends_sign(const CastInst& extension) { return isa<SExtInst>(extension) || extension.hasNonNeg(); }

}  // namespace skel::codegen::widening
