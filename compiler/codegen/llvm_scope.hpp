#pragma once

#include <memory>
#include <shared_mutex>

#include "runtime/cpu/float_environment.hpp"

namespace skel::codegen {

/// Every use of LLVM happens while one of these lives, and they do not nest. It makes LLVM fit to run inside
/// someone else's program:
/// - A fatal error throws `CompileError` instead of ending the process.
/// - `fork` waits, so that no child inherits one of LLVM's locks.
/// - Constants fold in the default floating-point environment, and the caller's is restored.
class LlvmScope {
 public:
  LlvmScope();

  /// Whether this thread's scope has met a fatal error. LLVM is built without clean-ups for exceptions, so
  /// the objects that it was working on can then be neither used nor destroyed.
  static bool has_failed();

 private:
  std::shared_lock<std::shared_mutex> delays_fork_;
  runtime::DefaultFloatEnvironment environment_;
};

struct DeleteUnlessFailed {
  template <class T>
  void operator()(T* object) const {
    if (!LlvmScope::has_failed()) delete object;
  }
};

/// Owns an LLVM object, and abandons it after a fatal error.
template <class T>
using Owned = std::unique_ptr<T, DeleteUnlessFailed>;

}  // namespace skel::codegen
