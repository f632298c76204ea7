#include "compiler/codegen/machine.hpp"

#include <fmt/core.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Target/TargetMachine.h>

#include <list>
#include <mutex>

#include "compiler/codegen/llvm_scope.hpp"

namespace skel::codegen {
namespace {

/// NVPTX's machine keeps the name of every parameter it has seen, so none is kept for ever.
constexpr int max_uses = 1000;

const llvm::Target& find_target(const std::string& triple) {
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw CompileError(fmt::format("cannot compile for {}: {}", triple, error));
  return *target;
}

std::unique_ptr<llvm::MCSubtargetInfo> describe(const std::string& triple, const std::string& name = "",
                                                const std::string& features = "") {
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      find_target(triple).createMCSubtargetInfo(triple, name, features));
}

/// Left to itself, LLVM prints a warning for a name that it does not know, and carries on.
void check(const Processor& processor) {
  if (!describe(processor.triple)->isCPUStringValid(processor.name))
    throw CompileError(fmt::format("'{}' is not a processor of {}", processor.name, processor.triple));
  if (llvm::Triple(processor.triple).isX86() &&
      !describe(processor.triple, processor.name, processor.features)->checkFeatures("+64bit"))
    throw CompileError(fmt::format("'{}' is not a 64-bit processor", processor.name));
}

Owned<llvm::TargetMachine> create(const Processor& processor) {
  check(processor);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;  // Only instructions marked `contract` fuse.
  return Owned<llvm::TargetMachine>(find_target(processor.triple)
                                        .createTargetMachine(processor.triple, processor.name,
                                                             processor.features, options, llvm::Reloc::PIC_));
}

/// LLVM's own switches for these passes are global, and so would reach every target.
class SelectivePassManager final : public llvm::legacy::PassManager {
 public:
  explicit SelectivePassManager(llvm::ArrayRef<llvm::StringLiteral> skipped) : skipped_(skipped) {}

  void add(llvm::Pass* pass) override {
    if (llvm::is_contained(skipped_, pass->getPassName()))
      delete pass;
    else
      PassManager::add(pass);
  }

 private:
  llvm::ArrayRef<llvm::StringLiteral> skipped_;
};

}  // namespace

std::vector<std::string_view> processor_names(const std::string& triple) {
  const auto description = describe(triple);
  std::vector<std::string_view> names;
  for (const llvm::SubtargetSubTypeKV& processor : description->getAllProcessorDescriptions())
    names.emplace_back(processor.Key);
  return names;
}

struct Machine::Entry {
  Processor processor;
  Owned<llvm::TargetMachine> machine;
  int uses = 0;
};

struct Machine::Pool {
  /// Never destroyed, because another thread may be compiling as the process exits.
  static Pool& instance() {
    static Pool& pool = *new Pool;
    return pool;
  }

  std::unique_ptr<Entry> take(const Processor& processor) {
    const std::scoped_lock lock(mutex);
    const auto found = llvm::find_if(idle, [&](const auto& entry) { return entry->processor == processor; });
    if (found == idle.end()) return nullptr;
    std::unique_ptr<Entry> entry = std::move(*found);
    idle.erase(found);
    return entry;
  }

  void put(std::unique_ptr<Entry> entry) {
    const std::scoped_lock lock(mutex);
    idle.push_front(std::move(entry));
  }

  std::mutex mutex;
  std::list<std::unique_ptr<Entry>> idle;
};

Machine::Machine(const Processor& processor) : entry_(Pool::instance().take(processor)) {
  if (!entry_) entry_ = std::make_unique<Entry>(Entry{processor, create(processor)});
}

Machine::~Machine() {
  if (!LlvmScope::has_failed() && ++entry_->uses < max_uses) Pool::instance().put(std::move(entry_));
}

const llvm::TargetMachine& Machine::get() const { return *entry_->machine; }

void Machine::configure(llvm::Module& module) const {
  module.setTargetTriple(entry_->processor.triple);
  module.setDataLayout(get().createDataLayout());
}

std::string Machine::emit(llvm::Module& module, CodeForm form, llvm::ArrayRef<llvm::StringLiteral> skipped) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  {
    const Owned<llvm::legacy::PassManager> passes(new SelectivePassManager(skipped));
    const auto type =
        form == CodeForm::Text ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile;
    if (entry_->machine->addPassesToEmitFile(*passes, stream, nullptr, type))
      throw CompileError(fmt::format("LLVM cannot write this kind of file for {}", entry_->processor.triple));
    passes->run(module);
  }  // Text is flushed as the passes are destroyed.
  return std::string(code);
}

}  // namespace skel::codegen
