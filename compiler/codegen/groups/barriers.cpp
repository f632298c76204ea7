#include "compiler/codegen/groups/barriers.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/codegen/groups/crossings.hpp"
#include "compiler/codegen/groups/queries.hpp"

namespace skel::codegen::groups {
namespace {

using namespace llvm;

/// The private memory of one vector.
class Record {
 public:
  static constexpr std::uint64_t alignment = 64;

  std::uint64_t add(std::uint64_t bytes, Align own_alignment) {
    const std::uint64_t offset = alignTo(size_, own_alignment);
    size_ = offset + bytes;
    return offset;
  }
  std::uint64_t size() const { return alignTo(size_, alignment); }

 private:
  std::uint64_t size_ = 0;
};

/// The code that runs from the start, or from a barrier, to the next barriers. Regions may share blocks.
struct Region {
  BasicBlock* start = nullptr;
  ArrayRef<Instruction*> inputs;
  /// The loop over the vectors, and its block that brings back the inputs.
  BasicBlock* preheader = nullptr;
  BasicBlock* header = nullptr;
  BasicBlock* restore = nullptr;
  PHINode* vector = nullptr;
  /// The least region that the vectors before this one wait for.
  PHINode* earliest = nullptr;
  Value* record = nullptr;
  SmallVector<Value*> restored;
};

class Splitter {
 public:
  Splitter(Function& function, Argument& count, Argument& memory)
      : function_(function), count_(count), memory_(memory), builder_(function.getContext()) {}

  PrivateMemory run() {
    const bool has_barriers = any_of(instructions(function_), is_barrier);
    BasicBlock* body = &function_.getEntryBlock();
    prologue_ = BasicBlock::Create(function_.getContext(), "", &function_, body);
    builder_.SetInsertPoint(prologue_);
    vector_ = lane_number(builder_);
    count_.replaceAllUsesWith(vector_);
    builder_.CreateBr(body);

    // The size of a record is not known yet, so 1 stands in for it. With 0, vectors would seem to agree.
    builder_.SetInsertPoint(body, body->begin());
    auto* offset = cast<Instruction>(
        builder_.CreateNUWMul(builder_.CreateZExt(vector_, builder_.getInt64Ty()), builder_.getInt64(1)));
    move_variables(*body, builder_.CreateInBoundsPtrAdd(&memory_, offset));
    crossings_.emplace(function_, *vector_);
    place_crossing_values();
    record_bytes_ = has_barriers ? record_.size() : 0;
    offset->setOperand(1, builder_.getInt64(record_bytes_));

    build_regions(*body);
    return {.shared_bytes = has_barriers ? 0 : record_.size(), .bytes_per_vector = record_bytes_};
  }

 private:
  void move_variables(BasicBlock& body, Value* record) {
    for (Instruction& instruction : make_early_inc_range(body)) {
      auto* variable = dyn_cast<AllocaInst>(&instruction);
      if (!variable) continue;
      const Align alignment = std::min(variable->getAlign(), Align(Record::alignment));
      const std::uint64_t offset = record_.add(*variable->getAllocationSize(layout()), alignment);
      builder_.SetInsertPoint(variable);
      variable->replaceAllUsesWith(at(record, offset));
      variable->eraseFromParent();
    }
  }

  void place_crossing_values() {
    if (!crossings_->is_in_step()) next_region_offset_ = record_.add(4, Align(4));
    builder_.SetInsertPoint(prologue_->getTerminator());
    for (const Barrier& barrier : crossings_->barriers()) {
      for (Instruction* value : barrier.values) {
        const auto [entry, is_new] = homes_.insert({value, {}});
        if (!is_new) continue;
        Type* type = value->getType();
        if (crossings_->of(value) == Crossing::KeptOnce) entry->second.once = builder_.CreateAlloca(type);
        if (crossings_->of(value) == Crossing::KeptByEachVector)
          entry->second.offset = record_.add(layout().getTypeAllocSize(type), alignment_of(type));
      }
    }
  }

  void build_regions(BasicBlock& body) {
    const SmallVector<BasicBlock*> originals(make_pointer_range(drop_begin(function_)));
    regions_.push_back({.start = &body});
    for (const Barrier& barrier : crossings_->barriers()) {
      region_of_[barrier.resume] = regions_.size();
      regions_.push_back({.start = barrier.resume, .inputs = barrier.values.getArrayRef()});
    }
    for (Region& region : regions_) open_loop(region);
    // After this, regions share values only through variables, so each can be copied by itself.
    for (auto& [value, home] : homes_) home.variable = DemoteRegToStack(*value);

    exit_ = add_block("exit");
    ReturnInst::Create(function_.getContext(), exit_);
    for (unsigned number = 0; number < regions_.size(); ++number) close_loop(number);
    prologue_->getTerminator()->setSuccessor(0, regions_.front().preheader);
    for (BasicBlock* block : originals) block->dropAllReferences();
    for (BasicBlock* block : originals) block->eraseFromParent();
    vector_->eraseFromParent();
  }

  void open_loop(Region& region) {
    region.preheader = add_block("region");
    region.header = add_block("vectors");
    region.restore = add_block("restore");
    BranchInst::Create(region.header, region.preheader);
    builder_.SetInsertPoint(region.header);
    region.vector = builder_.CreatePHI(builder_.getInt32Ty(), 2, "vector");
    region.vector->addIncoming(builder_.getInt32(0), region.preheader);
    region.earliest = builder_.CreatePHI(builder_.getInt32Ty(), 2, "earliest");
    region.earliest->addIncoming(finished(), region.preheader);
    region.record = builder_.CreateInBoundsPtrAdd(
        &memory_, builder_.CreateNUWMul(builder_.CreateZExt(region.vector, builder_.getInt64Ty()),
                                        builder_.getInt64(record_bytes_)));

    DenseMap<Value*, Value*> restored{{vector_, region.vector}};
    for (Instruction* value : region.inputs) {
      region.restored.push_back(restore(region, *value, restored));
      restored[value] = region.restored.back();
    }
  }

  Value* restore(const Region& region, Instruction& value, const DenseMap<Value*, Value*>& restored) {
    const Home& home = homes_[&value];
    Type* type = value.getType();
    builder_.SetInsertPoint(region.restore);
    switch (crossings_->of(&value)) {
      case Crossing::KeptOnce:
        // Before the loop, since the first vector replaces it with the next region's.
        builder_.SetInsertPoint(region.preheader->getTerminator());
        return builder_.CreateLoad(type, home.once);
      case Crossing::KeptByEachVector:
        return builder_.CreateAlignedLoad(type, at(region.record, home.offset), alignment_of(type));
      case Crossing::Recomputed: break;
    }
    Instruction* copy = value.clone();
    for (Use& operand : copy->operands())
      if (isa<Instruction>(operand)) operand = restored.at(operand);
    return builder_.Insert(copy);
  }

  void close_loop(unsigned number) {
    const Region& region = regions_[number];
    BasicBlock* latch = add_block("next");
    builder_.SetInsertPoint(latch);
    PHINode* next = builder_.CreatePHI(builder_.getInt32Ty(), 2, "waits_for");

    BasicBlock* start = copy_blocks(region, *next);
    builder_.SetInsertPoint(region.restore);
    for (const auto& [value, restored] : zip(region.inputs, region.restored))
      builder_.CreateStore(restored, homes_[value].variable);
    builder_.CreateBr(start);

    const bool is_in_step = crossings_->is_in_step();
    builder_.SetInsertPoint(region.header);
    if (is_in_step || number == 0) {
      builder_.CreateBr(region.restore);
    } else {
      Value* wanted = builder_.CreateLoad(builder_.getInt32Ty(), at(region.record, next_region_offset_));
      builder_.CreateCondBr(builder_.CreateICmpEQ(wanted, builder_.getInt32(number)), region.restore, latch);
      next->addIncoming(wanted, region.header);
    }

    builder_.SetInsertPoint(latch);
    if (!is_in_step) builder_.CreateStore(next, at(region.record, next_region_offset_));
    Value* earliest =
        is_in_step ? next : builder_.CreateBinaryIntrinsic(Intrinsic::umin, region.earliest, next);
    Value* following = builder_.CreateAdd(region.vector, builder_.getInt32(1), "", true, true);
    region.earliest->addIncoming(earliest, latch);
    region.vector->addIncoming(following, latch);
    BasicBlock* dispatch = add_block("dispatch");
    builder_.CreateCondBr(builder_.CreateICmpULT(following, &count_), region.header, dispatch);
    builder_.SetInsertPoint(dispatch);
    dispatch_on(earliest, *next);
  }

  /// In step, the cases are only the region's own exits, which keeps the kernel's loops as they were.
  void dispatch_on(Value* earliest, const PHINode& next) {
    SmallSetVector<unsigned, 4> targets;
    for (unsigned number = 1; number <= regions_.size(); ++number)
      if (!crossings_->is_in_step() || is_contained(next.incoming_values(), builder_.getInt32(number)))
        targets.insert(number);
    const auto block_of = [&](unsigned number) {
      return number < regions_.size() ? regions_[number].preheader : exit_;
    };
    SwitchInst* choice =
        builder_.CreateSwitch(earliest, targets.empty() ? exit_ : block_of(targets.pop_back_val()));
    for (const unsigned number : targets) choice->addCase(builder_.getInt32(number), block_of(number));
  }

  /// Copies the region's blocks, and leads each way out of it to `next`. Gives the first block.
  BasicBlock* copy_blocks(const Region& region, PHINode& next) {
    SmallSetVector<BasicBlock*, 16> blocks;
    blocks.insert(region.start);
    for (std::size_t index = 0; index < blocks.size(); ++index)
      for (BasicBlock* successor : successors(blocks[index]))
        if (!region_of_.contains(successor)) blocks.insert(successor);

    ValueToValueMapTy copies;
    copies[vector_] = region.vector;
    SmallVector<BasicBlock*> new_blocks;
    for (BasicBlock* block : blocks) {
      BasicBlock* copy = new_blocks.emplace_back(CloneBasicBlock(block, copies, "", &function_));
      copies[block] = copy;
      for (PHINode& phi : copy->phis())
        phi.removeIncomingValueIf(
            [&](unsigned index) { return !blocks.contains(phi.getIncomingBlock(index)); });

      const auto after_barrier = region_of_.find(block->getSingleSuccessor());
      if (after_barrier == region_of_.end() && !succ_empty(block)) continue;
      copy->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(copy);
      if (after_barrier != region_of_.end())
        for (Instruction* value : regions_[after_barrier->second].inputs)
          if (blocks.contains(value->getParent())) save(region, *value);
      builder_.CreateBr(next.getParent());
      next.addIncoming(succ_empty(block) ? finished() : builder_.getInt32(after_barrier->second), copy);
    }
    remapInstructionsInBlocks(new_blocks, copies);
    return new_blocks.front();
  }

  void save(const Region& region, Instruction& value) {
    if (crossings_->of(&value) == Crossing::Recomputed) return;
    const Home& home = homes_[&value];
    Value* current = builder_.CreateLoad(value.getType(), home.variable);
    if (home.once) {
      builder_.CreateStore(current, home.once);
    } else {
      builder_.CreateAlignedStore(current, at(region.record, home.offset), alignment_of(value.getType()));
    }
  }

  const DataLayout& layout() const { return function_.getDataLayout(); }
  Align alignment_of(Type* type) const {
    return std::min(layout().getPrefTypeAlign(type), Align(Record::alignment));
  }
  Value* at(Value* record, std::uint64_t offset) {
    return builder_.CreateInBoundsPtrAdd(record, builder_.getInt64(offset));
  }
  BasicBlock* add_block(const char* name) {
    return BasicBlock::Create(function_.getContext(), name, &function_);
  }
  /// What a vector that has returned waits for.
  ConstantInt* finished() { return builder_.getInt32(regions_.size()); }

  struct Home {
    /// Within a region.
    AllocaInst* variable = nullptr;
    /// Between regions: a variable, or a place in the record.
    AllocaInst* once = nullptr;
    std::uint64_t offset = 0;
  };

  Function& function_;
  Argument& count_;
  Argument& memory_;
  IRBuilder<> builder_;
  BasicBlock* prologue_ = nullptr;
  BasicBlock* exit_ = nullptr;
  Instruction* vector_ = nullptr;
  std::optional<Crossings> crossings_;
  Record record_;
  std::uint64_t record_bytes_ = 0;
  std::uint64_t next_region_offset_ = 0;
  MapVector<Instruction*, Home> homes_;
  std::vector<Region> regions_;
  DenseMap<const BasicBlock*, unsigned> region_of_;
};

}  // namespace

PrivateMemory loop_over_vectors(Function& function, Argument& vector, Argument& memory) {
  EliminateUnreachableBlocks(function);
  return Splitter(function, vector, memory).run();
}

}  // namespace skel::codegen::groups
