#pragma once

#include <functional>

namespace skel::jit {

/// Runs `work` to its end on a new thread, and passes on what it throws.
///
/// The compiler recurses, and folds constants with the host's arithmetic. Here it has a deep stack and the
/// default floating-point environment, whatever the caller has.
void on_compiler_thread(const std::function<void()>& work);

}  // namespace skel::jit
