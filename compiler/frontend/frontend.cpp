#include "compiler/frontend/frontend.hpp"

#include <fmt/core.h>
#include <llvm/IR/Module.h>

#include "compiler/codegen/workspace.hpp"
#include "compiler/frontend/callee.hpp"
#include "compiler/frontend/effects.hpp"
#include "compiler/frontend/flatten.hpp"
#include "runtime/kernels/source.hpp"
#include "skel/error.hpp"

namespace skel::frontend {
namespace {

using runtime::Passing;

/// One text, past Clang.
struct Translation {
  Translation(const runtime::Code& code, Purpose purpose)
      : source(runtime::tidy_source(code)),
        workspace(source.file_name),
        unit(run_clang(source, purpose, workspace.context())) {}

  Flattener flattener(OutOfRange out_of_range) {
    return {unit, relaxes_math(source) ? Math::fast : Math::precise, out_of_range};
  }

  runtime::Code source;
  codegen::Workspace workspace;
  Unit unit;
};

runtime::KernelSignature signature_of(const Definition& kernel) {
  runtime::KernelSignature signature{.name = kernel.name, .required_group = kernel.required_group};
  for (const FunctionParameter& parameter : kernel.parameters)
    signature.parameters.push_back(
        {.name = parameter.name,
         .passing = parameter.passing,
         .type = parameter.type.value,
         .is_read_only = parameter.passing != Passing::Value && !parameter.is_written});
  return signature;
}

/// Records what the summary says of each parameter. To LLVM, `restrict` means that not even a barrier changes
/// the memory, so it cannot stay on memory that work-items write for each other.
void apply(const Summary& summary, llvm::Function& function, Definition& definition) {
  if (summary.effects.has_barriers) function.setConvergent();
  for (llvm::Argument& argument : function.args()) {
    FunctionParameter& parameter = definition.parameters[argument.getArgNo()];
    parameter.is_written = summary.is_written[argument.getArgNo()];
    if (parameter.is_written && (summary.effects.has_barriers || summary.has_fences))
      argument.removeAttr(llvm::Attribute::NoAlias);
  }
}

Definition& find_function(Unit& unit, std::string_view name) {
  const auto count = std::ranges::count(unit.definitions, name, &Definition::name);
  if (count == 0) {
    std::string names;
    for (const Definition& other : unit.definitions)
      names += fmt::format("{}{}", names.empty() ? "; it has " : ", ", other.name);
    throw CompileError(fmt::format("{} defines no function named '{}'{}", unit.file_name, name, names));
  }
  Definition& found = *std::ranges::find(unit.definitions, name, &Definition::name);
  if (count > 1) unit.reject(found.symbol, fmt::format("'{}' has several overloads", name));
  return found;
}

}  // namespace

std::vector<runtime::KernelSignature> describe_kernels(const runtime::Code& code) {
  const Translation translation(code, Purpose::Describe);
  std::vector<runtime::KernelSignature> signatures;
  for (const Definition& definition : translation.unit.definitions)
    if (definition.is_kernel) signatures.push_back(signature_of(definition));
  return signatures;
}

std::vector<runtime::PortableKernel> translate_kernels(const runtime::Code& code) {
  Translation translation(code, Purpose::Translate);
  Flattener flattener = translation.flattener(OutOfRange::AnyValue);
  std::vector<runtime::PortableKernel> kernels;
  for (Definition& definition : translation.unit.definitions) {
    if (!definition.is_kernel) continue;
    llvm::Function& function = flattener.flatten(definition);
    const Summary summary = summarize(function);
    apply(summary, function, definition);
    kernels.push_back({signature_of(definition), extract_bitcode(function)});
    kernels.back().signature.uses_groups =
        summary.asks_about_group || summary.effects.has_barriers || summary.effects.uses_local_memory;
  }
  translation.workspace.check();
  return kernels;
}

Function translate_function(const runtime::Code& code, std::string_view name) {
  Translation translation(code, Purpose::Translate);
  Definition& definition = find_function(translation.unit, name);
  llvm::Function& function = translation.flattener(OutOfRange::Saturated).flatten(definition);
  const Summary summary = summarize(function);
  apply(summary, function, definition);
  Function translated{definition.result, definition.parameters, summary.effects,
                      make_callee(function, definition, summary.effects)};
  translation.workspace.check();
  return translated;
}

}  // namespace skel::frontend
