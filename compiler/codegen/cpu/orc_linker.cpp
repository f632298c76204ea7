#include <fmt/core.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <cmath>
#include <cstring>
#include <mutex>

#include "compiler/codegen/codegen.hpp"
#include "compiler/codegen/llvm_scope.hpp"
#include "runtime/cpu/native_linker.hpp"

namespace skel::codegen {
namespace {

namespace orc = llvm::orc;

/// Links objects into this process, on the calling thread.
class Linker {
 public:
  struct Linked {
    Linker* linker = nullptr;
    orc::JITDylib* library = nullptr;
    runtime::NativeEntry entry = nullptr;
  };

  static Linked link(const runtime::KernelImage& image) {
    const std::scoped_lock lock(mutex);
    if (current == nullptr) current = new Linker;
    Linked linked;
    use_current([&] { linked = current->add(image); });
    return linked;
  }

  static void unlink(const Linked& linked) noexcept {
    const std::scoped_lock lock(mutex);
    try {
      if (linked.linker == current) use_current([&] { current->remove(*linked.library); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the code stays mapped.
    }
  }

 private:
  /// An allocation that fails inside a session may leave it locked, so it is abandoned with its kernels.
  static void use_current(const auto& work) {
    try {
      work();
    } catch (const CompileError&) {
      throw;
    } catch (...) {
      current = nullptr;
      throw;
    }
  }

  /// Each kernel gets a library to itself, so that names may repeat and it can be removed alone.
  Linked add(const runtime::KernelImage& image) {
    errors_.clear();
    orc::JITDylib& library = session_.createBareJITDylib(std::to_string(next_library_++));
    library.addToLinkOrder(c_library_);
    llvm::Expected<orc::ExecutorSymbolDef> symbol = load(library, image);
    if (symbol) return {this, &library, symbol->getAddress().toPtr<runtime::NativeEntry>()};
    const std::string cause = errors_ + llvm::toString(symbol.takeError());
    remove(library);
    throw CompileError(fmt::format("cannot link {}: {}", image.name, cause));
  }

  void remove(orc::JITDylib& library) {
    llvm::consumeError(session_.removeJITDylib(library));
    session_.getSymbolStringPool()->clearDeadEntries();
  }

  Linker()
      : session_(control_this_process()), layer_(session_), c_library_(session_.createBareJITDylib("c")) {
    session_.setErrorReporter(
        [this](llvm::Error error) { errors_ += llvm::toString(std::move(error)) + "; "; });
    // What LLVM calls where the processor lacks an instruction. A search of the process would depend on how
    // the program was linked and loaded.
    define<double(double, double, double)>("fma", std::fma);
    define("fmaf", ::fmaf);
    define<double(double)>("floor", std::floor);
    define("floorf", ::floorf);
    define<double(double)>("ceil", std::ceil);
    define("ceilf", ::ceilf);
    define<double(double)>("trunc", std::trunc);
    define("truncf", ::truncf);
    define("roundeven", ::roundeven);
    define("roundevenf", ::roundevenf);
    define("memcpy", std::memcpy);
    define("memmove", std::memmove);
    define("memset", std::memset);
  }

  static std::unique_ptr<orc::ExecutorProcessControl> control_this_process() {
    auto control =
        orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
    if (!control) throw CompileError("cannot start the linker: " + llvm::toString(control.takeError()));
    return std::move(*control);
  }

  template <class Signature>
  void define(const char* name, Signature* function) {
    const orc::ExecutorSymbolDef symbol(orc::ExecutorAddr::fromPtr(function), llvm::JITSymbolFlags::Exported);
    llvm::cantFail(c_library_.define(orc::absoluteSymbols({{session_.intern(name), symbol}})));
  }

  llvm::Expected<orc::ExecutorSymbolDef> load(orc::JITDylib& library, const runtime::KernelImage& image) {
    if (llvm::Error error = layer_.add(library, llvm::MemoryBuffer::getMemBufferCopy(image.code, image.name)))
      return error;
    return session_.lookup({&library}, image.name);
  }

  static inline std::mutex mutex;
  /// Never destroyed, because kernels may be running, or be released, as the process exits.
  static inline Linker* current = nullptr;

  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer layer_;
  orc::JITDylib& c_library_;
  std::uint64_t next_library_ = 0;
  /// What the session has reported during this link.
  std::string errors_;
};

class LinkedKernel final : public runtime::NativeCode {
 public:
  explicit LinkedKernel(const runtime::KernelImage& image) {
    const LlvmScope scope;
    linked_ = Linker::link(image);
  }
  LinkedKernel(const LinkedKernel&) = delete;
  LinkedKernel& operator=(const LinkedKernel&) = delete;

  ~LinkedKernel() override {
    const LlvmScope scope;
    Linker::unlink(linked_);
  }

  runtime::NativeEntry entry() const override { return linked_.entry; }

 private:
  Linker::Linked linked_;
};

std::unique_ptr<runtime::NativeCode> link_with_orc(const runtime::KernelImage& image) {
  return std::make_unique<LinkedKernel>(image);
}

}  // namespace

void install_native_linker() { runtime::set_native_linker(link_with_orc); }

}  // namespace skel::codegen
