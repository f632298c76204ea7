#include "compiler/skelc/functions.hpp"

#include <fmt/core.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

#include "compiler/api/exports.hpp"
#include "compiler/codegen/dialect.hpp"
#include "compiler/frontend/callee.hpp"
#include "compiler/frontend/flatten.hpp"
#include "compiler/skelc/c_math.hpp"
#include "compiler/skelc/device_check.hpp"

// x86-64 lays types out as work-item code does, so the host's code serves once all its calls are inlined.
namespace skel::skelc {
namespace {

using llvm::dyn_cast;

constexpr const char* work_item_triple = "nvptx64-unknown-unknown";
constexpr const char* work_item_layout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

void drop_exceptions(llvm::Function& function) {
  for (llvm::BasicBlock& block : function)
    if (auto* invoke = dyn_cast<llvm::InvokeInst>(block.getTerminator())) llvm::changeToCall(invoke);
  llvm::removeUnreachableBlocks(function);
  function.setPersonalityFn(nullptr);
}

/// The standard library asks for these, and work-item code for OpenCL has neither.
void expand_intrinsics(llvm::Function& function) {
  const llvm::TargetTransformInfo any_target(function.getDataLayout());
  for (llvm::Instruction* instruction :
       llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)))) {
    auto* call = dyn_cast<llvm::IntrinsicInst>(instruction);
    if (auto* move = llvm::dyn_cast_if_present<llvm::MemMoveInst>(call))
      llvm::expandMemMoveAsLoop(move, any_target);
    else if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::is_constant)
      call->replaceAllUsesWith(llvm::ConstantInt::getFalse(function.getContext()));
    else
      continue;
    call->eraseFromParent();
  }
}

/// A module of the closure alone, with nothing of the host's, nor of where its source is.
std::unique_ptr<llvm::Module> cut_out(const llvm::Module& host, const Closure& closure) {
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> module = llvm::CloneModule(
      host, copies, [&](const llvm::GlobalValue* value) { return closure.contains(value); });
  llvm::StripDebugInfo(*module);
  module->setModuleIdentifier("function");
  module->setSourceFileName("function");
  module->setModuleInlineAsm("");
  module->setTargetTriple(work_item_triple);
  module->setDataLayout(work_item_layout);
  for (llvm::Function& function : *module) {
    if (function.isDeclaration()) continue;
    drop_exceptions(function);
    expand_intrinsics(function);
  }
  for (llvm::GlobalObject& object : llvm::make_early_inc_range(module->global_objects())) {
    object.setComdat(nullptr);
    object.removeDeadConstantUsers();
    if (object.isDeclaration() && object.use_empty()) object.eraseFromParent();
  }
  for (llvm::Function* function : llvm::to_vector(llvm::make_pointer_range(*module)))
    if (const auto name = function->isDeclaration() ? built_in_for(*function) : std::nullopt)
      replace_with_built_in(*function, *name);
  return module;
}

/// Adds the addresses that derive from this one. Gives false if any is used other than to read.
bool is_only_read(llvm::Value& address, std::vector<llvm::Value*>& derived) {
  return llvm::all_of(address.users(), [&](llvm::User* user) {
    if (llvm::isa<llvm::GetElementPtrInst>(user)) return is_only_read(*derived.emplace_back(user), derived);
    return llvm::isa<llvm::LoadInst>(user);
  });
}

/// A pointer in C++ may point anywhere, but one in work-item code has an address space. A table that is only
/// indexed moves to constant memory. Any other constant is copied to a variable of the function's.
void move_constants(llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  const auto constant_space = static_cast<unsigned>(codegen::AddressSpace::Constant);
  for (llvm::Function& other : module)
    if (&other != &function) other.deleteBody();
  for (llvm::GlobalVariable* old : llvm::to_vector(llvm::make_pointer_range(module.globals()))) {
    old->removeDeadConstantUsers();
    if (old->getAddressSpace() == constant_space || old->use_empty()) continue;
    auto* moved = new llvm::GlobalVariable(module, old->getValueType(), /*isConstant=*/true,
                                           llvm::GlobalValue::InternalLinkage, old->getInitializer(), "",
                                           nullptr, llvm::GlobalValue::NotThreadLocal, constant_space);
    const llvm::Align alignment = module.getDataLayout().getPreferredAlign(old);
    moved->setAlignment(alignment);
    llvm::convertUsersOfConstantsToInstructions({old});
    llvm::Value* successor = moved;
    if (std::vector<llvm::Value*> derived; is_only_read(*old, derived)) {
      for (llvm::Value* address : derived) address->mutateType(moved->getType());
    } else {
      llvm::IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
      llvm::AllocaInst* copy = builder.CreateAlloca(old->getValueType());
      copy->setAlignment(alignment);
      builder.CreateMemCpy(copy, alignment, moved, alignment,
                           module.getDataLayout().getTypeAllocSize(old->getValueType()));
      successor = copy;
    }
    while (!old->use_empty()) old->use_begin()->set(successor);
  }
}

/// Whether no skeleton can be given it.
bool is_only_a_helper(const llvm::Function& function) {
  return function.hasLocalLinkage() && llvm::all_of(function.uses(), [](const llvm::Use& use) {
           const auto* call = dyn_cast<llvm::CallBase>(use.getUser());
           if (call != nullptr) return call->isCallee(&use);
           // The mark itself puts it in two of LLVM's lists.
           const llvm::User* user = use.getUser();
           while (llvm::isa<llvm::ConstantAggregate>(user) && user->hasOneUse()) user = user->user_back();
           return user->getName().starts_with("llvm.") ||
                  (llvm::isa<llvm::ConstantAggregate>(user) && user->use_empty());
         });
}

frontend::Type type_for(char letter) {
  const auto scalar = static_cast<ScalarType>(letter - 'a');
  frontend::Type type;
  type.value.scalar = scalar;
  type.value.size = type.value.alignment = size_of(scalar);
  return type;
}

graph::Callee translate(const llvm::Function& host, const Closure& closure, llvm::StringRef letters) {
  const std::string name = llvm::demangle(host.getName());
  frontend::Definition definition{.name = name.substr(0, name.rfind('(')),
                                  .symbol = host.getName().str(),
                                  .result = type_for(letters.front())};
  for (const char letter : letters.drop_front()) definition.parameters.push_back({.type = type_for(letter)});

  const Place place = place_of_definition(host);
  const codegen::LlvmScope scope;
  frontend::Unit unit{.file_name = fmt::format("{}:{}", place.file, place.line),
                      .module = codegen::Owned<llvm::Module>(cut_out(*host.getParent(), closure).release())};
  llvm::Function& function =
      frontend::Flattener(unit, Math::precise, frontend::OutOfRange::Saturated).flatten(definition);
  move_constants(function);
  auto callee = frontend::make_callee(function, definition, {});
  if (const auto* obstacle = std::get_if<frontend::Obstacle>(&callee))
    reject(place, fmt::format("'{}' cannot be a skeleton's function, since {}", name, obstacle->reason));
  return std::get<graph::Callee>(std::move(callee));
}

}  // namespace

std::vector<DeviceFunction> translate_functions(const llvm::Module& module) {
  std::vector<DeviceFunction> functions;
  bool is_sound = true;
  for (const llvm::Function& function : module) {
    if (!function.hasFnAttribute(function_attribute)) continue;
    const llvm::StringRef letters = function.getFnAttribute(function_attribute).getValueAsString();
    const std::optional<Closure> closure = check_for_devices(function);
    is_sound &= closure.has_value();
    if (closure && !letters.empty() && !is_only_a_helper(function))
      functions.push_back({function.getName().str(), place_of_definition(function),
                           !function.hasLocalLinkage(),
                           api::save_callee(translate(function, *closure, letters))});
  }
  if (!is_sound) throw Reported();
  return functions;
}

}  // namespace skel::skelc
