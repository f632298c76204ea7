#include "compiler/frontend/flatten.hpp"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/codegen/passes.hpp"
#include "compiler/frontend/built_ins.hpp"
#include "skel/error.hpp"

namespace skel::frontend {
namespace {

using codegen::Pass;
namespace intrinsic = llvm::Intrinsic;

// No `Combine`: on the CPU it would hide which lanes are consecutive.
constexpr std::array simplification{Pass::Promote, Pass::MergeDuplicates, Pass::SimplifyBranches,
                                    Pass::MergeDuplicates};

/// Nested calls can double the code at each level.
constexpr std::size_t most_instructions = 250'000;

/// Drops hints, and leaves no target a choice that would change the result.
void settle(llvm::IntrinsicInst& call) {
  const auto become = [&](intrinsic::ID id) {
    call.setCalledFunction(intrinsic::getDeclaration(call.getModule(), id, {call.getType()}));
  };
  switch (call.getIntrinsicID()) {
    case intrinsic::fmuladd: become(intrinsic::fma); break;
    case intrinsic::rint: become(intrinsic::roundeven); break;
    case intrinsic::expect: call.replaceAllUsesWith(call.getArgOperand(0)); [[fallthrough]];
    case intrinsic::assume:
    case intrinsic::lifetime_start:
    case intrinsic::lifetime_end:
    case intrinsic::experimental_noalias_scope_decl: call.eraseFromParent(); break;
    default: break;
  }
}

void tidy(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    instruction.dropUnknownNonDebugMetadata(llvm::LLVMContext::MD_loop);
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      call->setAttributes(call->getAttributes().removeFnAttributes(call->getContext()));
      call->setTailCall(false);
      if (auto* known = llvm::dyn_cast<llvm::IntrinsicInst>(call)) settle(*known);
    } else if (llvm::isa<llvm::UnreachableInst>(instruction)) {
      llvm::Type* result = function.getReturnType();
      llvm::IRBuilder<>(&instruction)
          .Insert(llvm::ReturnInst::Create(
              function.getContext(), result->isVoidTy() ? nullptr : llvm::Constant::getNullValue(result)));
      instruction.eraseFromParent();
    }
  }
}

std::string source_name(const llvm::Function& function) { return llvm::demangle(function.getName()); }

}  // namespace

bool is_portable(intrinsic::ID id) {
  constexpr std::array portable{intrinsic::abs,
                                intrinsic::assume,
                                intrinsic::bitreverse,
                                intrinsic::bswap,
                                intrinsic::ceil,
                                intrinsic::copysign,
                                intrinsic::ctlz,
                                intrinsic::ctpop,
                                intrinsic::cttz,
                                intrinsic::expect,
                                intrinsic::fabs,
                                intrinsic::floor,
                                intrinsic::fma,
                                intrinsic::fmuladd,
                                intrinsic::fshl,
                                intrinsic::fshr,
                                intrinsic::is_fpclass,
                                intrinsic::maxnum,
                                intrinsic::memcpy,
                                intrinsic::memmove,
                                intrinsic::memset,
                                intrinsic::minnum,
                                intrinsic::rint,
                                intrinsic::roundeven,
                                intrinsic::sqrt,
                                intrinsic::smax,
                                intrinsic::smin,
                                intrinsic::umax,
                                intrinsic::umin,
                                intrinsic::trunc,
                                intrinsic::sadd_sat,
                                intrinsic::ssub_sat,
                                intrinsic::uadd_sat,
                                intrinsic::usub_sat,
                                intrinsic::sadd_with_overflow,
                                intrinsic::ssub_with_overflow,
                                intrinsic::smul_with_overflow,
                                intrinsic::uadd_with_overflow,
                                intrinsic::usub_with_overflow,
                                intrinsic::umul_with_overflow,
                                intrinsic::lifetime_start,
                                intrinsic::lifetime_end,
                                intrinsic::experimental_noalias_scope_decl};
  return llvm::is_contained(portable, id);
}

Flattener::Flattener(Unit& unit, Math mode, OutOfRange out_of_range) : unit_(unit) {
  llvm::Module& module = *unit.module;
  define_built_ins(module, mode);
  for (llvm::Function& function : module) guard_arithmetic(function, out_of_range);
  link_libclc(module);
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module.named_metadata())) node.eraseFromParent();
}

void Flattener::check_callee(const llvm::Function& caller, const llvm::Function* callee) const {
  if (callee == nullptr || (callee->isIntrinsic() && !is_portable(callee->getIntrinsicID())))
    unit_.reject(caller.getName(),
                 fmt::format("'{}' uses {}, which only some devices have", source_name(caller),
                             callee == nullptr ? "assembly" : callee->getName().str()));
  if (callee->isDeclaration() && !callee->isIntrinsic() && !callee->getName().starts_with("skel."))
    unit_.reject(callee->getName(), fmt::format("'{}' is called, but never defined", source_name(*callee)));
  if (const auto found = states_.find(callee); found != states_.end() && found->second == State::Open)
    unit_.reject(callee->getName(),
                 fmt::format("'{}' is recursive, and OpenCL C has no recursion", source_name(*callee)));
}

void Flattener::inline_callees(llvm::Function& function) {
  if (!states_.emplace(&function, State::Open).second) return;
  std::vector<llvm::CallBase*> calls;
  std::size_t size = 0;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto* memory = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        memory != nullptr && !memory->isStaticAlloca())
      unit_.reject(function.getName(), "OpenCL C has no memory of a variable size");
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call == nullptr) continue;
    llvm::Function* callee = call->getCalledFunction();
    check_callee(function, callee);
    if (callee->isDeclaration()) continue;
    inline_callees(*callee);
    calls.push_back(call);
    size += callee->getInstructionCount();
    if (size > most_instructions)
      unit_.reject(function.getName(), fmt::format("'{}' has over {} instructions once its calls are inlined",
                                                   source_name(function), most_instructions));
  }
  // From the last, so that inlining never moves a long rest of a block.
  for (llvm::CallBase* call : llvm::reverse(calls)) {
    llvm::InlineFunctionInfo inlining;
    const llvm::InlineResult result =
        llvm::InlineFunction(*call, inlining, /*MergeAttributes=*/false, nullptr, /*InsertLifetime=*/false);
    if (!result.isSuccess())
      unit_.reject(function.getName(),
                   fmt::format("a call cannot be inlined: {}", result.getFailureReason()));
  }
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  tidy(function);
  codegen::run_passes(function, simplification, nullptr);
  tidy(function);
  states_[&function] = State::Flat;
}

llvm::Function& Flattener::flatten(const Definition& definition) {
  llvm::Function* function = unit_.module->getFunction(definition.symbol);
  if (function == nullptr || function->isDeclaration())
    unit_.reject(definition.symbol, fmt::format("'{}' has no code: drop its 'extern'", definition.name));
  inline_callees(*function);
  codegen::verify(*function, "inlining");
  return *function;
}

std::string extract_bitcode(const llvm::Function& function) {
  llvm::ValueToValueMapTy copies;
  const codegen::Owned<llvm::Module> module(
      llvm::CloneModule(*function.getParent(), copies, [&](const llvm::GlobalValue* value) {
        return value == &function || llvm::isa<llvm::GlobalVariable>(value);
      }).release());
  auto* copy = llvm::cast<llvm::Function>(copies[&function]);
  copies.clear();
  copy->setLinkage(llvm::GlobalValue::ExternalLinkage);
  copy->setCallingConv(llvm::CallingConv::C);
  copy->clearMetadata();
  copy->setDoesNotThrow();

  // A variable may keep another alive.
  for (bool is_shrinking = true; std::exchange(is_shrinking, false);) {
    for (llvm::GlobalObject& object : llvm::make_early_inc_range(module->global_objects())) {
      object.removeDeadConstantUsers();
      if (&object == copy || !object.use_empty()) continue;
      object.eraseFromParent();
      is_shrinking = true;
    }
  }
  for (llvm::GlobalVariable& variable : module->globals()) {
    if (variable.isDeclaration())
      throw CompileError(fmt::format("cannot build {}: '{}' is used, but never defined",
                                     module->getName().str(), variable.getName().str()));
    variable.setLinkage(llvm::GlobalValue::InternalLinkage);
    // Users' names may be reserved words of a target.
    variable.setName(variable.isConstant() ? "constant_data" : "local_data");
  }

  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*module, stream);
  return bitcode;
}

}  // namespace skel::frontend
