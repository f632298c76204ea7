#include "compiler/codegen/llvm_scope.hpp"

#include <fmt/core.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <pthread.h>

#include <mutex>

#include "skel/error.hpp"

namespace skel::codegen {
namespace {

std::shared_mutex fork_gate;
thread_local bool failed = false;

// Registered at load time because the earliest handler is the last to lock: callers may hold locks of their
// own, which `fork` must take first. The child has a new thread id, so it cannot unlock the gate.
[[maybe_unused]] const int fork_handlers = pthread_atfork(
    [] { fork_gate.lock(); }, [] { fork_gate.unlock(); }, [] { std::construct_at(&fork_gate); });

[[noreturn]] void throw_fatal_error(void* /*user_data*/, const char* reason, bool /*wants_crash_report*/) {
  failed = true;
  throw CompileError(fmt::format("LLVM failed: {}", reason));
}

[[noreturn]] void throw_out_of_memory(void* /*user_data*/, const char* /*reason*/,
                                      bool /*wants_crash_report*/) {
  failed = true;
  throw MemoryError("the host ran out of memory while compiling a kernel");
}

void initialize_llvm() {
  // This copy of LLVM is hidden, so the handlers are no one else's.
  llvm::install_fatal_error_handler(throw_fatal_error);
  llvm::install_bad_alloc_error_handler(throw_out_of_memory);
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

}  // namespace

LlvmScope::LlvmScope() : delays_fork_(fork_gate) {
  static std::once_flag initialized;
  std::call_once(initialized, initialize_llvm);
  failed = false;
}

bool LlvmScope::has_failed() { return failed; }

}  // namespace skel::codegen
