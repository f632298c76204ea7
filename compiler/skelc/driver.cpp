#include "compiler/skelc/driver.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

#include "compiler/api/exports.hpp"
#include "skel/error.hpp"

namespace skel::skelc {
namespace {

namespace orc = llvm::orc;
using graph::Line;

using Entry = void (*)(const Handle* inputs, std::vector<Handle>& results);

constexpr llvm::StringLiteral line_symbol = "skelc.line";
constexpr llvm::StringLiteral hint_symbol = "skelc.hint";
constexpr llvm::StringLiteral skel_pin = "_ZN4skel6detail3pinENS_6ExtentE";
constexpr llvm::StringLiteral skel_hint = "_ZNK4skel6Extent4hintEv";

/// The user's code sets this before each call.
Line current_line = Line::unknown;
/// Where that code first took an extent for a plain number. skel's own comparisons are not noted: those are
/// checks, which become guards.
std::optional<Line> first_use_of_size;

void note_use_of_size(Extent /*extent*/) {
  if (!first_use_of_size) first_use_of_size = current_line;
}

std::int64_t take_hint(const Extent* extent) {
  if (extent->is_symbolic()) note_use_of_size(*extent);
  return extent->hint();
}

void mark_lines(llvm::Module& module, std::vector<Place>& places) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Constant* line = module.getOrInsertGlobal(line_symbol, builder.getInt32Ty());
  const llvm::Function* hint = module.getFunction(skel_hint);
  const llvm::FunctionCallee noted_hint =
      module.getOrInsertFunction(hint_symbol, builder.getInt64Ty(), builder.getPtrTy());
  for (llvm::Function& function : module) {
    if (!function.hasFnAttribute(user_attribute)) continue;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || !call->getDebugLoc()) continue;
      if (call->getCalledOperand() == hint) call->setCalledFunction(noted_hint);
      // Destructors run as an error leaves, and must not move its line.
      const llvm::Function* callee = call->getCalledFunction();
      if (call->getAttributes().hasFnAttr(llvm::Attribute::NoUnwind) || (callee && callee->isIntrinsic()))
        continue;
      builder.SetInsertPoint(call);
      builder.CreateStore(builder.getInt32(places.size()), line);
      places.emplace_back(*call->getDebugLoc());
    }
  }
  llvm::StripDebugInfo(module);
}

/// What the exports never reach may need libraries that are not here.
void keep_only(llvm::Module& module, const llvm::StringSet<>& roots) {
  for (const char* name : {"llvm.used", "llvm.compiler.used", "llvm.global.annotations"})
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration() || value.getName().starts_with("llvm.")) continue;
    // A library may have a variable or a vtable whose initialiser is here only to be looked at.
    if (value.hasAvailableExternallyLinkage() && !llvm::isa<llvm::Function>(value)) continue;
    value.setVisibility(llvm::GlobalValue::DefaultVisibility);
    value.setLinkage(roots.contains(value.getName()) ? llvm::GlobalValue::ExternalLinkage
                                                     : llvm::GlobalValue::InternalLinkage);
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) object->setComdat(nullptr);
  }
  llvm::ModuleAnalysisManager analyses;
  llvm::GlobalDCEPass().run(module, analyses);
}

void check(llvm::Error error) {
  if (error) throw CompileError("cannot run the exported functions: " + llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

void report_link_error(llvm::Error error) {
  llvm::Error rest = llvm::handleErrors(std::move(error), [](const orc::SymbolsNotFound& missing) {
    std::set<std::string> names;
    for (const orc::SymbolStringPtr& symbol : missing.getSymbols()) names.insert(llvm::demangle(*symbol));
    for (const std::string& name : names)
      llvm::errs() << "skelc: error: '" << name << "' is used, but not defined; give skelc its file too\n";
    std::_Exit(1);
  });
  llvm::logAllUnhandledErrors(std::move(rest), llvm::errs(), "skelc: error: ");
}

template <class T>
orc::ExecutorSymbolDef symbol_at(T* address) {
  return {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
}

}  // namespace

Driver::Driver(Program& program, std::span<const DeviceFunction> functions) {
  llvm::StringSet<> roots;
  for (const Export& function : program.exports) roots.insert(function.entry());
  for (const DeviceFunction& function : functions) roots.insert(function.symbol);
  keep_only(*program.module, roots);
  mark_lines(*program.module, places_);

  orc::JITTargetMachineBuilder machine = checked(orc::JITTargetMachineBuilder::detectHost());
  machine.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  jit_ = checked(orc::LLJITBuilder().setJITTargetMachineBuilder(std::move(machine)).create()).release();
  jit_->getExecutionSession().setErrorReporter(report_link_error);
  orc::JITDylib& library = jit_->getMainJITDylib();
  check(library.define(
      orc::absoluteSymbols({{jit_->mangleAndIntern(line_symbol), symbol_at(&current_line)},
                            {jit_->mangleAndIntern(hint_symbol), symbol_at(&take_hint)},
                            {jit_->mangleAndIntern(skel_pin), symbol_at(&note_use_of_size)}})));
  check(jit_->addIRModule({std::move(program.module), std::move(program.context)}));
  for (const DeviceFunction& function : functions)
    skel_embed_function(detail::FunctionAddress{checked(jit_->lookup(function.symbol)).getValue()},
                        function.callee.data(), function.callee.size());
  check(jit_->initialize(library));
}

const Place& Driver::place_of(Line line, const Export& function) const {
  return line == Line::unknown ? function.place : places_[index_of(line)];
}

Attempt Driver::trace(const Export& function, const Example& example, graph::Fit fit,
                      runtime::Backend backend) const {
  std::vector<jit::TracedInput> inputs;
  for (auto extent = example.begin(); const auto& parameter : function.parameters) {
    Shape& shape = inputs.emplace_back(jit::TracedInput{parameter.type}).example;
    while (shape.rank() < parameter.rank) shape.push_back(*extent++);
  }
  const auto entry = checked(jit_->lookup(function.entry())).toPtr<Entry>();
  const auto call = [&](std::span<const Handle> stand_ins) {
    std::vector<Handle> results;
    entry(stand_ins.data(), results);
    return results;
  };

  Attempt attempt{.traced = {.fit = fit, .is_for_gpu = backend != runtime::Backend::Cpu}};
  current_line = Line::unknown;
  first_use_of_size.reset();
  try {
    jit::trace(attempt.traced, call, inputs, current_line);
  } catch (const std::exception& error) {
    attempt.failure = {place_of(current_line, function), error.what(),
                       dynamic_cast<const ShapeError*>(&error) != nullptr ||
                           dynamic_cast<const IndexError*>(&error) != nullptr};
  }
  if (first_use_of_size)
    reject(place_of(*first_use_of_size, function),
           "this takes an extent for a plain number, but extents are not known until the program runs; "
           "full<T>({}, extent) makes an array of one, and select and for_loop branch and count");
  const graph::Derivation& derivation = attempt.traced.derivation;
  for (const auto& [extent, line] : derivation.pins)
    if (const auto* origin = derivation.origin_of(extent);
        !attempt.failure &&
        (!origin || (origin->op != detail::ExtentOp::Equal && origin->op != detail::ExtentOp::Less)))
      reject(place_of(line, function),
             "this operation needs a size that is not known until the program runs");
  return attempt;
}

}  // namespace skel::skelc
