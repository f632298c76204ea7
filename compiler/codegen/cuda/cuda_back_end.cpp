#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <array>
#include <limits>

#include "compiler/codegen/back_end.hpp"
#include "compiler/codegen/cuda/nvptx.hpp"
#include "compiler/codegen/cuda/warp.hpp"
#include "compiler/codegen/lower_arithmetic.hpp"
#include "compiler/codegen/lower_atomic.hpp"
#include "compiler/codegen/machine.hpp"
#include "compiler/codegen/passes.hpp"

namespace skel::codegen {
namespace {

using ir::Opcode;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr int first_sm_with_scoped_fences = 70;
constexpr int first_sm_with_match = 70;
constexpr int first_sm_with_bfloat = 80;
constexpr int first_sm_with_nan_minimum = 80;

constexpr std::array pipeline{Pass::Promote,          Pass::MergeDuplicates, Pass::Combine,
                              Pass::SimplifyBranches, Pass::HoistFromLoops,  Pass::SimplifyBranches};

/// The driver does much of their work again. They take a third of LLVM's time, and pay only in busy loops.
constexpr llvm::StringLiteral tuning_passes[] = {"Straight line strength reduction",
                                                 "Nary reassociation",
                                                 "Canonicalize Freeze Instructions in Loops",
                                                 "Loop Strength Reduction",
                                                 "GPU Load and Store Vectorizer",
                                                 "Module Verifier",
                                                 "Constant Hoisting",
                                                 "Machine code sinking",
                                                 "Machine Common Subexpression Elimination",
                                                 "Early Machine Loop Invariant Code Motion"};

/// Schedules unroll their hot loops. The driver would unroll them again, and their tails too, which takes
/// registers and doubles its time. It may unroll loops that read other groups' results, to overlap the waits.
void keep_loops_rolled(llvm::Function& function) {
  const auto reads_exchange = [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [](const llvm::Instruction& access) {
      return llvm::isa<llvm::LoadInst>(access) && access.isVolatile();
    });
  };
  const llvm::LoopInfo loops{llvm::DominatorTree(function)};
  for (llvm::Loop* loop : loops.getLoopsInPreorder())
    if (!loop->isInnermost() || llvm::none_of(loop->blocks(), reads_exchange)) loop->setLoopAlreadyUnrolled();
}

class CudaBackEnd final : public BackEnd {
 public:
  CudaBackEnd(const ir::Function& kernel, const runtime::Target& target)
      : kernel_(kernel), sm_(choose_sm(target)), machine_(nvptx_processor(sm_)) {}

  std::string_view name() const override { return "CUDA"; }
  bool is_gpu() const override { return true; }
  bool has_nvptx_intrinsics() const override { return true; }

  /// Tables are global: constant memory would serve a warp's different indices one at a time.
  AddressSpace address_space(ir::Space space) const override {
    if (space == ir::Space::Private) return AddressSpace::Private;
    return space == ir::Space::Shared ? AddressSpace::Shared : AddressSpace::Global;
  }

  llvm::Function* declare_kernel(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters) override {
    machine_.configure(module);
    auto* type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), parameters, /*isVarArg=*/false);
    auto* function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, kernel_.name, module);
    function->setConvergent();
    annotate(*function, "kernel", 1);
    annotate(*function, "reqntidx", kernel_.group_size);
    if (kernel_.resident_groups != 0) annotate(*function, "minctasm", kernel_.resident_groups);
    return function;
  }

  Value* lower(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) override {
    const auto call = [&](intrinsic::ID id) { return builder.CreateIntrinsic(id, {}, operands); };
    const auto read_id = [&](intrinsic::ID id, int end) {
      return builder.CreateZExt(below(end, call(id)), register_type(builder.getContext(), instruction.type));
    };
    switch (instruction.opcode) {
      case Opcode::GroupId:
        return read_id(intrinsic::nvvm_read_ptx_sreg_ctaid_x, std::numeric_limits<std::int32_t>::max());
      case Opcode::LaneId: return read_id(intrinsic::nvvm_read_ptx_sreg_tid_x, kernel_.group_size);
      case Opcode::Barrier: return call(intrinsic::nvvm_barrier0);
      case Opcode::MatchAny:
        if (sm_ < first_sm_with_match && instruction.immediate == 0) return nullptr;
        [[fallthrough]];
      case Opcode::ShuffleXor:
      case Opcode::ShuffleUp:
      case Opcode::ShuffleDown:
      case Opcode::ShuffleFrom:
      case Opcode::Ballot:
      case Opcode::WarpBarrier: return lower_warp_operation(builder, kernel_, instruction, operands);
      case Opcode::Fence: return fence_device(builder);
      case Opcode::AtomicAdd:
      case Opcode::AtomicMin:
      case Opcode::AtomicMax: return atomic(builder, instruction, operands);
      case Opcode::TakeTicket: return take_ticket(builder, operands[0]);
      case Opcode::MulHigh:
        return call(size_of(instruction.type) == 8 ? intrinsic::nvvm_mulhi_ull : intrinsic::nvvm_mulhi_ui);
      case Opcode::FromHalf:
        return builder.CreateFPExt(builder.CreateBitCast(operands[0], builder.getHalfTy()),
                                   builder.getFloatTy());
      case Opcode::ToHalf:
        return builder.CreateBitCast(builder.CreateFPTrunc(operands[0], builder.getHalfTy()),
                                     builder.getInt16Ty());
      case Opcode::ToBFloat:
        return sm_ >= first_sm_with_bfloat
                   ? builder.CreateBitCast(call(intrinsic::nvvm_f2bf16_rn), builder.getInt16Ty())
                   : nullptr;
      case Opcode::Min:
      case Opcode::Max:
        return instruction.type == ScalarType::F32 && sm_ >= first_sm_with_nan_minimum
                   ? ieee_extremum(builder, instruction.opcode, operands)
                   : nullptr;
      default: return lower_approximation(builder, instruction.opcode, operands);
    }
  }

  void optimize(llvm::Function& function) override {
    run_passes(function, pipeline, &machine_.get());
    keep_loops_rolled(function);
  }

  std::string emit(llvm::Module& module, CodeForm /*form*/) override {
    return emit_ptx(machine_, module,
                    kernel_.has_busy_loops ? llvm::ArrayRef<llvm::StringLiteral>() : tuning_passes);
  }

 private:
  static Value* atomic(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) {
    const auto emulate = [&] {
      return emulated_atomic(
          builder, instruction, operands, [&](Value* word, Value* expected, Value* desired) {
            constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
            return builder.CreateExtractValue(
                builder.CreateAtomicCmpXchg(word, expected, desired, {}, relaxed, relaxed), 0);
          });
    };
    if (size_of(instruction.type) < 4) return emulate();
    const bool is_global = operands[0]->getType()->getPointerAddressSpace() == index_of(AddressSpace::Global);
    if (instruction.type != ScalarType::F32 || !is_global)
      return native_atomic(builder, instruction, operands);

    // The hardware flushes denormals here, which can change the sum only if the addend is tiny.
    llvm::BasicBlock* done = block_after(builder, "added");
    llvm::BasicBlock* tiny = block_after(builder, "tiny");
    llvm::BasicBlock* usual = block_after(builder, "usual");
    Value* magnitude = builder.CreateUnaryIntrinsic(intrinsic::fabs, operands[1]);
    builder.CreateCondBr(
        builder.CreateFCmpOLT(magnitude, llvm::ConstantFP::get(builder.getFloatTy(), 0x1p-99)), tiny, usual);
    llvm::PHINode* old = llvm::PHINode::Create(builder.getFloatTy(), 2, "", done);
    for (llvm::BasicBlock* arm : {usual, tiny}) {
      builder.SetInsertPoint(arm);
      Value* found = arm == tiny ? emulate() : native_atomic(builder, instruction, operands);
      old->addIncoming(found, builder.GetInsertBlock());
      builder.CreateBr(done);
    }
    builder.SetInsertPoint(done);
    return old;
  }

  /// NVPTX drops the ordering of an atomic operation, so fences give it.
  Value* take_ticket(IrBuilder& builder, Value* counter) const {
    fence_device(builder);
    Value* ticket = builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, counter, builder.getInt32(1),
                                            llvm::Align(4), llvm::AtomicOrdering::Monotonic);
    fence_device(builder);
    return ticket;
  }

  /// `membar` is sequentially consistent, which is more than a ticket needs, but LLVM offers nothing weaker.
  Value* fence_device(IrBuilder& builder) const {
    const char* text = sm_ >= first_sm_with_scoped_fences ? "fence.acq_rel.gpu;" : "membar.gl;";
    auto* type = llvm::FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false);
    return builder.CreateCall(llvm::InlineAsm::get(type, text, "~{memory}", /*hasSideEffects=*/true));
  }

  const ir::Function& kernel_;
  int sm_;
  Machine machine_;
};

}  // namespace

std::unique_ptr<BackEnd> make_cuda_back_end(const ir::Function& kernel, const runtime::Target& target) {
  return std::make_unique<CudaBackEnd>(kernel, target);
}

}  // namespace skel::codegen
