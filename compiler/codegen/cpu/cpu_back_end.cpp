#include <fmt/core.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/ModRef.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Triple.h>

#include <array>
#include <bit>

#include "compiler/codegen/back_end.hpp"
#include "compiler/codegen/cpu/half.hpp"
#include "compiler/codegen/cpu/processor.hpp"
#include "compiler/codegen/cpu/soft_fma.hpp"
#include "compiler/codegen/cpu/transpose.hpp"
#include "compiler/codegen/lower_arithmetic.hpp"
#include "compiler/codegen/lower_atomic.hpp"
#include "compiler/codegen/machine.hpp"
#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/widen/widen.hpp"

namespace skel::codegen {
namespace {

using ir::Opcode;
using llvm::Value;

constexpr int max_lanes = 64;

// `Combine` waits: it rewrites index arithmetic into forms in which consecutive lanes are harder to see.
constexpr std::array before_widening{Pass::Promote, Pass::MergeDuplicates, Pass::SimplifyBranches};
constexpr std::array after_widening{Pass::MergeDuplicates, Pass::Combine, Pass::SimplifyBranches,
                                    Pass::HoistFromLoops, Pass::SimplifyBranches};

/// They reorder what the processor reorders anyway, and take a twentieth of LLVM's time.
constexpr llvm::StringLiteral skipped_passes[] = {"Post RA top-down list latency scheduler",
                                                  "Machine InstCombiner"};

// Until lanes are widened, LLVM sees a single one. These opaque calls stop it from taking shared memory for
// that lane's own, and from carrying a stored value across a barrier.
constexpr llvm::StringLiteral share_function = "skel.share";
constexpr llvm::StringLiteral barrier_function = "skel.barrier";

llvm::Triple triple_of(const llvm::Function& function) {
  return llvm::Triple(function.getParent()->getTargetTriple());
}

void remove_calls(llvm::Module& module, llvm::StringRef name) {
  llvm::Function* callee = module.getFunction(name);
  if (callee == nullptr) return;
  while (!callee->use_empty()) llvm::cast<llvm::Instruction>(callee->user_back())->eraseFromParent();
  callee->eraseFromParent();
}

/// Streaming stores are weakly ordered, and the thread that waits for this group must see them.
void fence_streaming_stores(llvm::Function& function) {
  const auto streams = [](const llvm::Instruction& instruction) {
    return instruction.hasMetadata(llvm::LLVMContext::MD_nontemporal);
  };
  if (llvm::none_of(llvm::instructions(function), streams)) return;
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    IrBuilder builder(block.getTerminator());
    if (triple_of(function).isX86())
      builder.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {}, {});
    else
      builder.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
  }
}

/// Moves the body into a `NativeEntry`. That drops `noalias`, which has let loads leave their loops, before
/// instruction scheduling can use it to delay a load past a store to a donated buffer.
llvm::Function& convert_to_native_entry(llvm::Function& body) {
  IrBuilder builder(body.getContext());
  auto* type = llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getInt64Ty()},
                                       /*isVarArg=*/false);
  auto* entry = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, "", body.getParent());
  entry->takeName(&body);
  entry->addFnAttrs(llvm::AttrBuilder(body.getContext(), body.getAttributes().getFnAttrs()));
  entry->splice(entry->begin(), &body);
  entry->getArg(0)->setName("arguments");

  builder.SetInsertPointPastAllocas(entry);
  for (llvm::Argument& parameter : body.args()) {
    Value* argument = entry->getArg(1);
    if (parameter.getArgNo() + 1 < body.arg_size()) {
      if (parameter.use_empty()) continue;
      Value* word = builder.CreateConstGEP1_64(builder.getInt64Ty(), entry->getArg(0), parameter.getArgNo());
      argument = builder.CreateLoad(parameter.getType(), word);
    }
    argument->takeName(&parameter);
    parameter.replaceAllUsesWith(argument);
  }
  body.eraseFromParent();
  return *entry;
}

class CpuBackEnd final : public BackEnd {
 public:
  CpuBackEnd(const ir::Function& kernel, const runtime::Target& target)
      : kernel_(kernel), machine_(choose_processor(target)) {
    if (kernel.group_size > max_lanes || !std::has_single_bit(static_cast<unsigned>(kernel.group_size)))
      throw CompileError(
          fmt::format("cannot compile {} for the CPU: {} lanes are not a power of two up to {}", kernel.name,
                      kernel.group_size, max_lanes));
  }

  std::string_view name() const override { return "the CPU"; }
  bool is_gpu() const override { return false; }
  AddressSpace address_space(ir::Space /*space*/) const override { return AddressSpace::Private; }

  llvm::Function* declare_kernel(llvm::Module& module, llvm::ArrayRef<llvm::Type*> parameters) override {
    machine_.configure(module);
    llvm::SmallVector<llvm::Type*> with_group(parameters);
    with_group.push_back(llvm::Type::getInt64Ty(module.getContext()));
    auto* type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()), with_group, /*isVarArg=*/false);
    auto* function = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage, kernel_.name, module);
    // Some processors are tuned for half their width, for the sake of programs that are mostly scalar.
    function->addFnAttr("prefer-vector-width", "512");
    group_ = function->getArg(parameters.size());
    group_->setName("group");
    return function;
  }

  Value* allocate_shared(IrBuilder& builder, llvm::ArrayType* type) override {
    llvm::AllocaInst* memory = builder.CreateAlloca(type, nullptr, "shared");
    memory->setAlignment(llvm::Align(array_alignment));
    memory->setMetadata(shared_metadata, llvm::MDNode::get(builder.getContext(), {}));
    call_external(builder, share_function, builder.getVoidTy(), {memory}, llvm::MemoryEffects::unknown());
    return memory;
  }

  Value* lower(IrBuilder& builder, const ir::Instruction& instruction, Operands operands) override {
    llvm::Type* type = register_type(builder.getContext(), instruction.type);
    switch (instruction.opcode) {
      case Opcode::GroupId: return builder.CreateTrunc(group_, type);
      case Opcode::LaneId: return lane_id(builder, type);
      case Opcode::Barrier:
        return convergent(call_external(builder, barrier_function, builder.getVoidTy(), {},
                                        llvm::MemoryEffects::unknown()));
      case Opcode::ShuffleXor: return shuffle_by(builder, "xor", operands[0], instruction.immediate);
      case Opcode::ShuffleUp: return shuffle_by(builder, "up", operands[0], instruction.immediate);
      case Opcode::ShuffleDown: return shuffle_by(builder, "down", operands[0], instruction.immediate);
      case Opcode::ShuffleFrom:
        return shuffle(builder, "from", operands[0],
                       builder.CreateZExtOrTrunc(operands[1], builder.getInt32Ty()));
      case Opcode::Fence: return builder.CreateFence(llvm::AtomicOrdering::AcquireRelease);
      case Opcode::AtomicAdd:
      case Opcode::AtomicMin:
      case Opcode::AtomicMax:
        return native_atomic(builder, instruction, operands,
                             kernel_[instruction.memory].space == ir::Space::Shared
                                 ? llvm::SyncScope::SingleThread
                                 : llvm::SyncScope::System);
      case Opcode::TakeTicket:
        return builder.CreateAtomicRMW(llvm::AtomicRMWInst::Add, operands[0], builder.getInt32(1),
                                       llvm::Align(4), llvm::AtomicOrdering::AcquireRelease);
      case Opcode::Address: return builder.CreatePtrToInt(operands[0], type);
      case Opcode::Prefetch: return prefetch(builder, operands[0], instruction);
      case Opcode::Deinterleave:
      case Opcode::Interleave:
        return (instruction.opcode == Opcode::Interleave ? emit_interleave : emit_deinterleave)(
            builder, memory_type(builder.getContext(), kernel_[instruction.memory].type), kernel_.group_size,
            instruction.width, {operands[0], operands[1]}, {operands[2], operands[3]});
      case Opcode::FromHalf:
      case Opcode::ToHalf:
        return machine_.get().getMCSubtargetInfo()->checkFeatures("+f16c")
                   ? convert_half(builder, instruction.opcode, operands[0])
                   : nullptr;
      case Opcode::Min:
      case Opcode::Max:
        return is_float(instruction.type) && triple_of(*group_->getParent()).isAArch64()
                   ? ieee_extremum(builder, instruction.opcode, operands)
                   : nullptr;
      default: return nullptr;
    }
  }

  void optimize(llvm::Function& function) override {
    run_passes(function, before_widening, &machine_.get());
    remove_calls(*function.getParent(), share_function);
    remove_calls(*function.getParent(), barrier_function);
    widen(function, kernel_.group_size);
    verify(function, "widening");
    relax_single_thread_atomics(function);
    run_passes(function, after_widening, &machine_.get());
    remove_half_fences(function);
    fence_streaming_stores(function);
    llvm::Function& entry = convert_to_native_entry(function);
    legalize_vectors(entry, machine_.get().getTargetTransformInfo(entry));
    if (!machine_.get().getMCSubtargetInfo()->checkFeatures("+fma")) share_soft_fma(entry);
  }

  std::string emit(llvm::Module& module, CodeForm form) override {
    return machine_.emit(module, form, skipped_passes);
  }

 private:
  static std::string type_suffix(const llvm::Type* type) {
    return fmt::format("{}{}", type->isIntegerTy() ? 'i' : 'f', type->getScalarSizeInBits());
  }

  Value* lane_id(IrBuilder& builder, llvm::Type* type) const {
    if (kernel_.group_size == 1) return llvm::ConstantInt::get(type, 0);
    llvm::CallInst* call = call_external(builder, llvm::Twine(lane_function_prefix) + type_suffix(type), type,
                                         {}, llvm::MemoryEffects::none());
    call->getCalledFunction()->setSpeculatable();
    return call;
  }

  Value* shuffle_by(IrBuilder& builder, const char* kind, Value* value, std::uint64_t distance) const {
    if (std::cmp_greater_equal(distance, kernel_.group_size))
      throw CompileError(fmt::format("cannot compile {} for the CPU: a shuffle by {} leaves its {} lanes",
                                     kernel_.name, distance, kernel_.group_size));
    return shuffle(builder, kind, value, builder.getInt32(distance));
  }

  static Value* shuffle(IrBuilder& builder, const char* kind, Value* value, Value* selector) {
    return convergent(call_external(
        builder, fmt::format("{}{}.{}", shuffle_function_prefix, kind, type_suffix(value->getType())),
        value->getType(), {value, selector}, llvm::MemoryEffects::none()));
  }

  Value* prefetch(IrBuilder& builder, Value* address, const ir::Instruction& instruction) const {
    Value* for_writing = builder.getInt32(kernel_[instruction.memory].space == ir::Space::Output ? 1 : 0);
    Value* locality = builder.getInt32(instruction.hint == ir::Hint::Distant ? 2 : 3);
    Value* as_data = builder.getInt32(1);
    return builder.CreateIntrinsic(llvm::Intrinsic::prefetch, {address->getType()},
                                   {address, for_writing, locality, as_data});
  }

  const ir::Function& kernel_;
  Machine machine_;
  llvm::Argument* group_ = nullptr;
};

}  // namespace

std::unique_ptr<BackEnd> make_cpu_back_end(const ir::Function& kernel, const runtime::Target& target) {
  return std::make_unique<CpuBackEnd>(kernel, target);
}

}  // namespace skel::codegen
