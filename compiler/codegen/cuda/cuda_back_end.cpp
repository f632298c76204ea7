#include <fmt/core.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <array>
#include <limits>
#include <optional>

#include "compiler/codegen/back_end.hpp"
#include "compiler/codegen/lower_arithmetic.hpp"
#include "compiler/codegen/machine.hpp"
#include "compiler/codegen/passes.hpp"

namespace skel::codegen {
namespace {

using ir::Opcode;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr const char* triple = "nvptx64-nvidia-cuda";
constexpr int warp_size = 32;
constexpr int first_sm_with_scoped_fences = 70;
constexpr int first_sm_with_nan_minimum = 80;

constexpr std::array pipeline{Pass::Promote,          Pass::MergeDuplicates, Pass::Combine,
                              Pass::SimplifyBranches, Pass::HoistFromLoops,  Pass::SimplifyBranches};

/// The 90 of "sm_90" or "sm_90a".
std::optional<int> sm_number(llvm::StringRef name) {
  int number = 0;
  if (!name.consume_front("sm_") || name.consumeInteger(10, number)) return std::nullopt;
  return number;
}

/// The newest architecture that LLVM knows and the device can run: drivers compile PTX for any later one.
int choose_sm(const runtime::Target& target) {
  const int device = sm_number(target.architecture).value_or(0);
  int best = 0;
  for (const std::string_view name : processor_names(triple))
    if (const int known = sm_number(name).value_or(0); known <= device) best = std::max(best, known);
  if (best == 0)
    throw CompileError(fmt::format("'{}' is not a CUDA architecture such as sm_90", target.architecture));
  return best;
}

void annotate(llvm::Function& function, llvm::StringRef key, int value) {
  llvm::LLVMContext& context = function.getContext();
  auto* number = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value);
  function.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          context, {llvm::ValueAsMetadata::get(&function), llvm::MDString::get(context, key),
                    llvm::ConstantAsMetadata::get(number)}));
}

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
    if (llvm::none_of(loop->blocks(), reads_exchange)) loop->setLoopAlreadyUnrolled();
}

class CudaBackEnd final : public BackEnd {
 public:
  CudaBackEnd(const ir::Function& kernel, const runtime::Target& target)
      : kernel_(kernel),
        sm_(choose_sm(target)),
        // The feature is a floor, which `shfl.sync` needs. A later architecture raises the version itself.
        machine_({.triple = triple, .name = fmt::format("sm_{}", sm_), .features = "+ptx63"}) {}

  std::string_view name() const override { return "CUDA"; }
  bool is_gpu() const override { return true; }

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
      case Opcode::ShuffleXor: return shuffle_xor(builder, operands[0], instruction.immediate);
      case Opcode::TakeTicket: return take_ticket(builder, operands[0]);
      case Opcode::MulHigh:
        return call(size_of(instruction.type) == 8 ? intrinsic::nvvm_mulhi_ull : intrinsic::nvvm_mulhi_ui);
      case Opcode::Min:
      case Opcode::Max:
        return instruction.type == ScalarType::F32 && sm_ >= first_sm_with_nan_minimum
                   ? ieee_extremum(builder, instruction.opcode, operands)
                   : nullptr;
      case Opcode::ApproxReciprocal: return call(intrinsic::nvvm_rcp_approx_ftz_f);
      case Opcode::ApproxSqrt: return call(intrinsic::nvvm_sqrt_approx_ftz_f);
      case Opcode::ApproxRsqrt: return call(intrinsic::nvvm_rsqrt_approx_ftz_f);
      case Opcode::ApproxExp2: return call(intrinsic::nvvm_ex2_approx_ftz_f);
      case Opcode::ApproxLog2: return call(intrinsic::nvvm_lg2_approx_ftz_f);
      case Opcode::ApproxSin: return call(intrinsic::nvvm_sin_approx_ftz_f);
      case Opcode::ApproxCos: return call(intrinsic::nvvm_cos_approx_ftz_f);
      default: return nullptr;
    }
  }

  void optimize(llvm::Function& function) override {
    run_passes(function, pipeline, &machine_.get());
    keep_loops_rolled(function);
  }

  std::string emit(llvm::Module& module, CodeForm /*form*/) override {
    return machine_.emit(module, CodeForm::Text);
  }

 private:
  /// The hardware moves 32 bits at a time, within a warp.
  Value* shuffle_xor(IrBuilder& builder, Value* value, std::uint64_t distance) const {
    const int lanes = std::min(kernel_.group_size, warp_size);
    if (std::cmp_greater_equal(distance, lanes))
      throw CompileError(
          fmt::format("cannot compile {} for CUDA: a shuffle by {} leaves its warp of {} lanes", kernel_.name,
                      distance, lanes));
    const auto shuffle_word = [&](Value* word, llvm::Type* result) {
      Value* members = builder.getInt(llvm::APInt::getLowBitsSet(warp_size, lanes));
      Value* shuffled =
          builder.CreateIntrinsic(intrinsic::nvvm_shfl_sync_bfly_i32, {},
                                  {members, builder.CreateZExtOrTrunc(word, builder.getInt32Ty()),
                                   builder.getInt32(distance), builder.getInt32(warp_size - 1)});
      return builder.CreateZExtOrTrunc(shuffled, result);
    };
    llvm::IntegerType* integer = builder.getIntNTy(value->getType()->getScalarSizeInBits());
    Value* bits = builder.CreateBitCast(value, integer);
    Value* result = shuffle_word(bits, integer);
    if (integer->getBitWidth() == 64)
      result = builder.CreateOr(result,
                                builder.CreateShl(shuffle_word(builder.CreateLShr(bits, 32), integer), 32));
    return builder.CreateBitCast(result, value->getType());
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
  void fence_device(IrBuilder& builder) const {
    const char* text = sm_ >= first_sm_with_scoped_fences ? "fence.acq_rel.gpu;" : "membar.gl;";
    auto* type = llvm::FunctionType::get(builder.getVoidTy(), /*isVarArg=*/false);
    builder.CreateCall(llvm::InlineAsm::get(type, text, "~{memory}", /*hasSideEffects=*/true));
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
