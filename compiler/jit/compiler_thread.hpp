#pragma once

#include <cstddef>
#include <functional>

namespace skel::jit {

/// Runs `work` to its end on a new thread, and passes on what it throws.
///
/// The compiler recurses, and folds constants with the host's arithmetic. Here it has a deep stack and the
/// default floating-point environment, whatever the caller has.
void on_compiler_thread(const std::function<void()>& work);

/// From such a thread, runs jobs 0 to `count - 1` on others like it, as many at a time as there are cores.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace skel::jit
