#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compiler/ir/function.hpp"
#include "runtime/device/device.hpp"

namespace skel::jit {

struct CachedKernel {
  /// Without its code.
  runtime::KernelImage image;
  std::shared_ptr<runtime::LoadedKernel> loaded;
};

/// A kernel for each function. They are cached by their IR, since different graphs and variants often
/// schedule the same one; those that are new are compiled side by side. Call it on the compiler's thread,
/// without the graph's lock.
std::vector<CachedKernel> load_kernels(std::span<const ir::Function* const> functions,
                                       runtime::Device& device);

}  // namespace skel::jit
