#include "compiler/codegen/cuda/cuda_kernel.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>

#include <bit>

#include "compiler/codegen/cuda/nvptx.hpp"
#include "compiler/codegen/passes.hpp"
#include "compiler/codegen/work_item.hpp"
#include "compiler/codegen/workspace.hpp"
#include "runtime/cuda/launch_layout.hpp"

namespace skel::codegen {
namespace {

using llvm::Value;
using runtime::Passing;
using runtime::cuda::GridParameter;
namespace intrinsic = llvm::Intrinsic;

// NVPTX's own passes follow, and split constants from addresses and merge accesses into vector ones.
constexpr std::array pipeline{Pass::Scalarize,        Pass::Promote,          Pass::MergeDuplicates,
                              Pass::Combine,          Pass::SimplifyBranches, Pass::HoistFromLoops,
                              Pass::Unroll,           Pass::Promote,          Pass::Combine,
                              Pass::SimplifyBranches, Pass::HoistFromLoops,   Pass::ForwardMemory,
                              Pass::Combine,          Pass::SimplifyBranches};

constexpr std::array thread_registers{intrinsic::nvvm_read_ptx_sreg_tid_x,
                                      intrinsic::nvvm_read_ptx_sreg_tid_y,
                                      intrinsic::nvvm_read_ptx_sreg_tid_z};
constexpr std::array size_registers{intrinsic::nvvm_read_ptx_sreg_ntid_x,
                                    intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                    intrinsic::nvvm_read_ptx_sreg_ntid_z};
constexpr std::array block_registers{intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                     intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                     intrinsic::nvvm_read_ptx_sreg_ctaid_z};
constexpr std::uint64_t most_threads = 1024;
/// That of `double16`.
constexpr unsigned largest_alignment = 128;

/// PTX has its own keywords, and takes only ASCII.
std::string entry_name(std::string name) {
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return name + "_kernel";
}

/// Moves a kernel's body into a function that CUDA can launch.
class EntryBuilder {
 public:
  EntryBuilder(llvm::Function& body, const runtime::KernelSignature& signature)
      : body_(body), signature_(signature), module_(*body.getParent()), builder_(body.getContext()) {}

  llvm::Function& run() {
    declare_entry();
    builder_.SetInsertPointPastAllocas(entry_);
    for (llvm::Argument& parameter : body_.args()) parameter.replaceAllUsesWith(bind(parameter));
    if (!signature_.uses_groups) leave_beyond_end();
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(entry_))) {
      builder_.SetInsertPoint(&instruction);
      if (Value* own = lower(instruction)) {
        instruction.replaceAllUsesWith(own);
        instruction.eraseFromParent();
      }
    }
    body_.eraseFromParent();
    return *entry_;
  }

 private:
  const runtime::Parameter& describe(const llvm::Argument& parameter) const {
    return signature_.parameters[parameter.getArgNo()];
  }

  /// LLVM 19 misreads parameters that are vectors of narrow numbers, so every vector comes as words.
  llvm::Type* passed_type(const llvm::Argument& parameter) {
    if (describe(parameter).passing == Passing::Local) return builder_.getInt32Ty();
    if (!parameter.getType()->isVectorTy()) return parameter.getType();
    const std::uint32_t bytes = describe(parameter).type.size;
    if (bytes <= 4) return builder_.getIntNTy(8 * bytes);
    return llvm::FixedVectorType::get(builder_.getInt32Ty(), bytes / 4);
  }

  Value* from_words(Value* words, llvm::FixedVectorType* type) {
    const unsigned bits = type->getScalarSizeInBits();
    Value* vector = llvm::PoisonValue::get(type);
    if (bits >= 32)
      words = builder_.CreateBitCast(
          words, llvm::FixedVectorType::get(type->getElementType(), std::bit_ceil(type->getNumElements())));
    for (unsigned i = 0; i < type->getNumElements(); ++i) {
      Value* word = words->getType()->isVectorTy()
                        ? builder_.CreateExtractElement(words, bits < 32 ? i * bits / 32 : i)
                        : words;
      if (bits < 32)
        word = builder_.CreateTrunc(builder_.CreateLShr(word, i * bits % 32), type->getElementType());
      vector = builder_.CreateInsertElement(vector, word, i);
    }
    return vector;
  }

  void declare_entry() {
    llvm::SmallVector<llvm::Type*> types;
    for (const llvm::Argument& parameter : body_.args()) types.push_back(passed_type(parameter));
    types.push_back(
        llvm::ArrayType::get(builder_.getInt64Ty(), sizeof(GridParameter) / sizeof(std::uint64_t)));
    body_.setName("");
    entry_ = llvm::Function::Create(llvm::FunctionType::get(builder_.getVoidTy(), types, /*isVarArg=*/false),
                                    llvm::GlobalValue::ExternalLinkage, entry_name(signature_.name), module_);
    entry_->setConvergent();
    entry_->setDoesNotThrow();
    entry_->splice(entry_->begin(), &body_);
    annotate(*entry_, "kernel", 1);
    if (const auto& group = signature_.required_group;
        group && llvm::all_of(*group, [](std::size_t size) { return size <= most_threads; }) &&
        (*group)[0] * (*group)[1] * (*group)[2] <= most_threads) {
      fixed_group_ = group;
      for (std::size_t axis = 0; axis < group->size(); ++axis)
        annotate(*entry_, std::string("reqntid") + "xyz"[axis], static_cast<int>((*group)[axis]));
    }
  }

  Value* bind(const llvm::Argument& parameter) {
    llvm::Argument* argument = entry_->getArg(parameter.getArgNo());
    const runtime::Parameter& described = describe(parameter);
    if (described.passing == Passing::Local) return local_pointer(argument, described.type.alignment);
    if (auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(parameter.getType()))
      return from_words(argument, vector);
    llvm::AttrBuilder attributes(builder_.getContext(),
                                 body_.getAttributes().getParamAttrs(parameter.getArgNo()));
    // Loads through a pointer that has both take the read-only cache.
    if (described.passing != Passing::Value && described.is_read_only)
      attributes.addAttribute(llvm::Attribute::ReadOnly);
    if (described.passing == Passing::Constant) attributes.addAttribute(llvm::Attribute::NoAlias);
    argument->addAttrs(attributes);
    return argument;
  }

  Value* local_pointer(Value* offset, std::uint32_t alignment) {
    if (dynamic_memory_ == nullptr) {
      dynamic_memory_ = new llvm::GlobalVariable(
          module_, llvm::ArrayType::get(builder_.getInt8Ty(), 0), /*isConstant=*/false,
          llvm::GlobalValue::ExternalLinkage, nullptr, "local_arguments", nullptr,
          llvm::GlobalValue::NotThreadLocal, index_of(AddressSpace::Shared));
      dynamic_memory_->setAlignment(llvm::Align(largest_alignment));
      return dynamic_memory_;
    }
    // The mask changes nothing, but tells the optimiser what is aligned.
    Value* aligned = builder_.CreateAnd(offset, 0U - std::max(alignment, runtime::cuda::local_alignment));
    return builder_.CreatePtrAdd(dynamic_memory_, builder_.CreateZExt(aligned, builder_.getInt64Ty()));
  }

  void leave_beyond_end() {
    Value* is_inside =
        builder_.CreateICmpULT(answer({Query::GlobalId, 0}), word(offsetof(GridParameter, end)));
    llvm::BasicBlock* start = builder_.GetInsertBlock();
    llvm::BasicBlock* inside = start->splitBasicBlock(builder_.GetInsertPoint(), "inside");
    auto* beyond = llvm::BasicBlock::Create(builder_.getContext(), "beyond", entry_);
    start->getTerminator()->eraseFromParent();
    IrBuilder(start).CreateCondBr(is_inside, inside, beyond);
    IrBuilder(beyond).CreateRetVoid();
  }

  Value* word(std::size_t offset, int dimension = 0) {
    return builder_.CreateExtractValue(entry_->getArg(body_.arg_size()),
                                       offset / sizeof(std::uint64_t) + dimension);
  }

  Value* read(intrinsic::ID id, std::uint64_t end) {
    return builder_.CreateZExt(below(end, builder_.CreateIntrinsic(id, {}, {})), builder_.getInt64Ty());
  }

  Value* answer(QueryCall call) {
    const int axis = call.dimension;
    const auto block = [&] { return read(block_registers[axis], std::numeric_limits<std::int32_t>::max()); };
    switch (call.query) {
      case Query::LocalId:
        return read(thread_registers[axis], fixed_group_ ? (*fixed_group_)[axis] : most_threads);
      case Query::LocalSize:
        return fixed_group_ ? builder_.getInt64((*fixed_group_)[axis])
                            : read(size_registers[axis], most_threads + 1);
      case Query::GlobalId: {
        Value* size = answer({Query::LocalSize, axis});
        Value* start = builder_.CreateMul(block(), size);
        Value* in_launch = builder_.CreateAdd(start, answer({Query::LocalId, axis}));
        return builder_.CreateAdd(in_launch, word(offsetof(GridParameter, first_id), axis));
      }
      case Query::GroupId: {
        Value* in_launch = block();
        return builder_.CreateAdd(in_launch, word(offsetof(GridParameter, first_group), axis));
      }
      case Query::GlobalSize: return word(offsetof(GridParameter, global_size), axis);
      case Query::NumGroups: return word(offsetof(GridParameter, group_count), axis);
      case Query::GlobalOffset: return word(offsetof(GridParameter, offset), axis);
      case Query::WorkDim: break;
    }
    return word(offsetof(GridParameter, rank));
  }

  /// Null if the instruction suits CUDA as it is.
  Value* lower(llvm::Instruction& instruction) {
    if (llvm::isa<llvm::FenceInst>(instruction))
      return builder_.CreateIntrinsic(intrinsic::nvvm_membar_gl, {}, {});
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) return nullptr;
    if (const std::optional<QueryCall> query = as_query(*call)) return answer(*query);
    if (std::string_view(call->getCalledOperand()->getName()) != work_group_barrier) return nullptr;
    return builder_.CreateIntrinsic(intrinsic::nvvm_barrier0, {}, {});
  }

  llvm::Function& body_;
  const runtime::KernelSignature& signature_;
  llvm::Module& module_;
  IrBuilder builder_;
  llvm::Function* entry_ = nullptr;
  llvm::GlobalVariable* dynamic_memory_ = nullptr;
  /// The required group, if CUDA can have it. If not, a launch says so.
  std::optional<runtime::Extents3> fixed_group_;
};

}  // namespace

std::string compile_cuda_kernel(const runtime::PortableKernel& kernel, const runtime::Target& target) {
  const Workspace workspace(kernel.signature.name);
  llvm::Module& module = workspace.module();
  Machine machine(nvptx_processor(choose_sm(target)));
  machine.configure(module);
  const std::string name =
      import_work_item(module, kernel.bitcode, {.has_approximations = true}).getName().str();
  // A `__constant` argument is a buffer like any other, and tables suffer in constant memory.
  constexpr std::array constant{static_cast<unsigned>(AddressSpace::Constant)};
  merge_address_spaces(module, constant, index_of(AddressSpace::Global));

  llvm::Function& entry = EntryBuilder(*module.getFunction(name), kernel.signature).run();
  verify(entry, "lowering");
  run_passes(entry, pipeline, &machine.get());
  for (llvm::Function& function : llvm::make_early_inc_range(module))
    if (function.isDeclaration() && function.use_empty()) function.eraseFromParent();
  std::string ptx = emit_ptx(machine, module);
  workspace.check();
  return ptx;
}

}  // namespace skel::codegen
