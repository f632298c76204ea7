#include "compiler/frontend/effects.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/codegen/dialect.hpp"
#include "compiler/codegen/work_item.hpp"
#include "compiler/frontend/built_in.hpp"

namespace skel::frontend {
namespace {

using codegen::AddressSpace;
using codegen::Query;

class Summarizer {
 public:
  explicit Summarizer(const llvm::Function& function) : function_(function) {
    summary_.is_written.resize(function.arg_size());
  }

  Summary run() {
    for (const llvm::Instruction& instruction : llvm::instructions(function_)) {
      note_memory(instruction);
      if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) note_call(*call);
      summary_.cost += cost_of(instruction);
    }
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
    llvm::FindFunctionBackedges(function_, back_edges);
    summary_.has_loops = !back_edges.empty();
    return summary_;
  }

 private:
  static int cost_of(const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::PHINode, llvm::AllocaInst, llvm::BitCastInst, llvm::FreezeInst, llvm::ReturnInst,
                  llvm::ExtractElementInst, llvm::InsertElementInst, llvm::ShuffleVectorInst,
                  llvm::ExtractValueInst, llvm::InsertValueInst>(instruction))
      return 0;
    int cost = 1;
    if (instruction.isIntDivRem() || instruction.getOpcode() == llvm::Instruction::FDiv)
      cost = info(detail::Op::Div).cost;
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
      if (call->getIntrinsicID() == llvm::Intrinsic::sqrt) cost = info(detail::Op::Sqrt).cost;
      if (const std::optional<codegen::MathCall> math = codegen::as_math(*call)) cost = info(math->op).cost;
    }
    return cost * static_cast<int>(length_of(instruction.getType()));
  }

  void note_call(const llvm::CallBase& call) {
    if (std::string_view(call.getCalledOperand()->getName()) == codegen::work_group_barrier)
      summary_.effects.has_barriers = true;
    if (const std::optional<codegen::QueryCall> asked = codegen::as_query(call)) {
      summary_.effects.asks_position = true;
      summary_.asks_about_group |= llvm::is_contained(
          {Query::LocalId, Query::GroupId, Query::LocalSize, Query::NumGroups}, asked->query);
    }
  }

  void note_memory(const llvm::Instruction& instruction) {
    if (llvm::isa<llvm::FenceInst>(instruction)) summary_.has_fences = true;
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) note_read(load->getPointerOperand());
    if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
      note_write(store->getPointerOperand());
    if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&instruction))
      note_read(copy->getRawSource());
    if (const auto* fill = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) note_write(fill->getRawDest());
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      note_read(instruction.getOperand(0));
      note_write(instruction.getOperand(0));
    }
  }

  static AddressSpace space_of(const llvm::Value* pointer) {
    return static_cast<AddressSpace>(pointer->getType()->getPointerAddressSpace());
  }

  static llvm::SmallVector<const llvm::Value*> origins_of(const llvm::Value* pointer) {
    llvm::SmallVector<const llvm::Value*> origins;
    llvm::getUnderlyingObjects(pointer, origins, nullptr, /*MaxLookup=*/0);
    return origins;
  }

  /// A `__constant` argument is a buffer too.
  void note_read(const llvm::Value* pointer) {
    const AddressSpace space = space_of(pointer);
    summary_.effects.uses_local_memory |= space == AddressSpace::Shared;
    summary_.effects.reads_global_memory |=
        space == AddressSpace::Global ||
        (space == AddressSpace::Constant &&
         !llvm::all_of(origins_of(pointer), llvm::IsaPred<llvm::GlobalVariable>));
  }

  void note_write(const llvm::Value* pointer) {
    const AddressSpace space = space_of(pointer);
    if (space == AddressSpace::Private) return;
    (space == AddressSpace::Shared ? summary_.effects.uses_local_memory
                                   : summary_.effects.writes_global_memory) = true;
    for (const llvm::Value* origin : origins_of(pointer)) {
      if (llvm::isa<llvm::Constant>(origin)) continue;
      // A pointer from memory or from an integer may be any that came in.
      for (const llvm::Argument& parameter : function_.args())
        if (llvm::isa<llvm::Argument>(origin)
                ? origin == &parameter
                : parameter.getType() == pointer->getType() || parameter.hasByValAttr())
          summary_.is_written[parameter.getArgNo()] = true;
    }
  }

  const llvm::Function& function_;
  Summary summary_;
};

}  // namespace

Summary summarize(const llvm::Function& function) { return Summarizer(function).run(); }

}  // namespace skel::frontend
