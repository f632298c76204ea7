// skel-widen: widens every function of a .ll file and prints the result, for lit and for experiments.

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <CLI/CLI.hpp>
#include <stdexcept>

#include "compiler/codegen/widen/widen.hpp"

namespace {

std::unique_ptr<llvm::TargetMachine> machine_for(const std::string& cpu) {
  llvm::InitializeNativeTarget();
  const std::string triple = llvm::sys::getProcessTriple();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target) throw std::runtime_error(error);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(triple, cpu, "", {}, {}));
}

void widen_file(const std::string& path, unsigned lanes, const std::string& cpu) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  const std::unique_ptr<llvm::Module> module = llvm::parseIRFile(path, diagnostic, context);
  if (!module) {
    diagnostic.print(nullptr, llvm::errs());
    throw std::runtime_error("cannot read the input");
  }
  if (llvm::verifyModule(*module, &llvm::errs())) throw std::runtime_error("the input is not valid");

  const std::unique_ptr<llvm::TargetMachine> machine = machine_for(cpu);
  module->setDataLayout(machine->createDataLayout());
  for (llvm::Function& function : *module) {
    if (function.isDeclaration()) continue;
    skel::codegen::widen(function, lanes);
    if (!cpu.empty()) skel::codegen::legalize_vectors(function, machine->getTargetTransformInfo(function));
  }
  llvm::outs() << *module;
  if (llvm::verifyModule(*module, &llvm::errs())) throw std::runtime_error("the result is not valid");
}

}  // namespace

int main(int argc, char** argv) try {
  std::string path = "-";
  unsigned lanes = 8;
  std::string cpu;
  CLI::App app("Widens every function of an LLVM module.");
  app.add_option("file", path, "The module; by default, standard input");
  app.add_option("--lanes", lanes, "A power of two up to 64")->capture_default_str();
  app.add_option("--cpu", cpu, "Also legalise for this CPU, such as znver3");
  CLI11_PARSE(app, argc, argv);
  widen_file(path, lanes, cpu);
  return 0;
} catch (const std::exception& error) {
  llvm::errs() << "skel-widen: " << error.what() << '\n';
  return 1;
}
