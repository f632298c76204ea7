#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/PatternMatch.h>

#include <array>

#include "compiler/codegen/widen/lanes.hpp"
#include "compiler/codegen/widen/legalize.hpp"

namespace skel::codegen::widening {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

bool is_mask(const Value* value) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
}

/// Whether it makes a mask from masks in a way that works as well on wider elements.
bool is_logic(const Value* value) {
  const auto* instruction = dyn_cast<Instruction>(value);
  return instruction && is_mask(instruction) &&
         (instruction->isBitwiseLogicOp() ||
          isa<PHINode, SelectInst, FreezeInst, ShuffleVectorInst>(instruction));
}

/// Masks that logic connects. They get one width of element, which most of their makers and users have.
struct Web {
  bool crosses_blocks = false;
  /// For 1, 2, 4 and 8 bytes.
  std::array<unsigned, 4> votes{};

  void vote_for_data_of(const Instruction& instruction) {
    Type* type = isa<CmpInst>(instruction) || instruction.getType()->isVoidTy()
                     ? instruction.getOperand(0)->getType()
                     : instruction.getType();
    if (!type->isVectorTy()) return;
    const std::uint64_t bits = instruction.getDataLayout().getTypeSizeInBits(type->getScalarType());
    if (bits >= 8 && bits <= 64) ++votes[Log2_64(bits / 8)];
  }

  unsigned element_bits() const { return 8U << (max_element(votes) - votes.begin()); }
};

class MaskRewriter {
 public:
  MaskRewriter(Function& function, unsigned register_bits)
      : builder_(function.getContext(), TargetFolder(function.getDataLayout())),
        register_bits_(register_bits) {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
      for (Instruction& instruction : *block)
        if (is_mask(&instruction)) masks_.insert({&instruction, masks_.size()});
  }

  void run() {
    find_webs();
    SmallVector<std::pair<Instruction*, SmallVector<Use*>>> rewritten;
    for (const auto& [mask, number] : masks_)
      if (webs_[web_of_[number]].crosses_blocks)
        rewritten.emplace_back(mask, make_pointer_range(mask->uses()));

    for (const auto& [mask, uses] : rewritten) wide_[mask] = emit_wide(*mask);
    for (const auto& [mask, uses] : rewritten) {
      if (auto* phi = dyn_cast<PHINode>(mask)) fill_phi(*phi);
      for (Use* use : uses)
        if (!is_logic(use->getUser())) rewrite_use(*mask, *use);
    }
  }

 private:
  void find_webs() {
    web_of_.grow(masks_.size());
    for (const auto& [mask, number] : masks_)
      for (User* user : mask->users())
        if (const auto* found = masks_.find(cast<Instruction>(user)); found != masks_.end() && is_logic(user))
          web_of_.join(number, found->second);
    web_of_.compress();
    webs_.resize(web_of_.getNumClasses());
    for (const auto& [mask, number] : masks_) {
      Web& web = webs_[web_of_[number]];
      web.vote_for_data_of(*mask);
      for (const User* user : mask->users()) {
        const auto& instruction = cast<Instruction>(*user);
        web.crosses_blocks |= isa<PHINode>(instruction) || instruction.getParent() != mask->getParent();
        web.vote_for_data_of(instruction);
      }
    }
  }

  Value* widened(Value* mask, Type* element) {
    if (Value* known = wide_.lookup(mask)) return known;
    return builder_.CreateSExt(mask, mask->getType()->getWithNewType(element));
  }

  Value* emit_wide(Instruction& mask) {
    Type* element = builder_.getIntNTy(webs_[web_of_[masks_.lookup(&mask)]].element_bits());
    builder_.SetInsertPoint(mask.getNextNode());
    if (!is_logic(&mask)) return widened(&mask, element);
    if (isa<PHINode>(mask))
      return builder_.CreatePHI(mask.getType()->getWithNewType(element), 2, mask.getName());

    const auto operand = [&](unsigned index) { return widened(mask.getOperand(index), element); };
    if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&mask)) {
      Value* first = operand(0);
      return builder_.CreateShuffleVector(first, operand(1), shuffle->getShuffleMask());
    }
    if (isa<FreezeInst>(mask)) return builder_.CreateFreeze(operand(0));
    if (const auto* operation = dyn_cast<BinaryOperator>(&mask)) {
      Value* first = operand(0);
      return builder_.CreateBinOp(operation->getOpcode(), first, operand(1));
    }

    Value* if_true = operand(1);
    Value* if_false = operand(2);
    if (!is_mask(mask.getOperand(0))) return builder_.CreateSelect(mask.getOperand(0), if_true, if_false);
    // Unlike a select, `and` and `or` would pass on poison from the side that is dropped.
    if (match(if_false, m_Zero())) return builder_.CreateAnd(builder_.CreateFreeze(if_true), operand(0));
    if (match(if_true, m_AllOnes())) return builder_.CreateOr(builder_.CreateFreeze(if_false), operand(0));
    return builder_.CreateSelect(builder_.CreateIsNeg(operand(0)), if_true, if_false);
  }

  void fill_phi(PHINode& phi) {
    auto* wide = cast<PHINode>(wide_.at(&phi));
    for (const auto& [value, block] : zip(phi.incoming_values(), phi.blocks())) {
      builder_.SetInsertPoint(block->getTerminator());
      wide->addIncoming(widened(value, wide->getType()->getScalarType()), block);
    }
  }

  void rewrite_use(Instruction& mask, Use& use) {
    auto* user = cast<Instruction>(use.getUser());
    builder_.SetInsertPoint(user);
    if (isa<BitCastInst>(user) && user->getType()->isIntegerTy()) {
      for (User* test : to_vector(user->users())) {
        ICmpInst::Predicate predicate{};
        if (match(test, m_ICmp(predicate, m_Specific(user), m_Zero())) && ICmpInst::isEquality(predicate))
          test->replaceAllUsesWith(emit_any_test(wide_.at(&mask), predicate));
      }
    }
    if (is_logic(&mask) || user->getParent() != mask.getParent()) use = builder_.CreateIsNeg(wide_.at(&mask));
  }

  /// Folds the mask into one register first, so that one instruction tests it.
  Value* emit_any_test(Value* wide, ICmpInst::Predicate predicate) {
    unsigned count = cast<FixedVectorType>(wide->getType())->getNumElements();
    while (count % 2 == 0 && wide->getType()->getPrimitiveSizeInBits() > register_bits_) {
      count /= 2;
      Value* low = builder_.CreateShuffleVector(wide, createSequentialMask(0, count, 0));
      wide =
          builder_.CreateOr(low, builder_.CreateShuffleVector(wide, createSequentialMask(count, count, 0)));
    }
    Value* bits = builder_.CreateBitCast(builder_.CreateIsNeg(wide), builder_.getIntNTy(count));
    return builder_.CreateICmp(predicate, bits, Constant::getNullValue(bits->getType()));
  }

  Builder builder_;
  unsigned register_bits_;
  /// Numbered so that definitions come before their uses, phis aside.
  MapVector<Instruction*, unsigned> masks_;
  IntEqClasses web_of_;
  std::vector<Web> webs_;
  /// A lane is active if its element here is negative.
  DenseMap<const Value*, Value*> wide_;
};

}  // namespace

void legalize_masks(Function& function, const TargetTransformInfo& target) {
  if (target.isTypeLegal(FixedVectorType::get(Type::getInt1Ty(function.getContext()), 16))) return;
  MaskRewriter(function, target.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)).run();
}

}  // namespace skel::codegen::widening
