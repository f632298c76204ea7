#include "compiler/jit/kernel_cache.hpp"

#include <map>

#include "compiler/codegen/codegen.hpp"
#include "compiler/graph/node.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "runtime/device/counters.hpp"

namespace skel::jit {
namespace {

/// At its limit the cache starts afresh. Only a program that makes new graphs without end gets there.
constexpr std::size_t kernel_limit = 4096;

using Key = std::pair<runtime::Device*, std::string>;
using Kernels = std::map<Key, CachedKernel>;

/// Guarded by the graph's lock. Never destroyed, because global arrays may be evaluated at exit.
Kernels& cache() {
  static Kernels& instance = *new Kernels;
  return instance;
}

CachedKernel compile_and_load(const ir::Function& function, runtime::Device& device) {
  CachedKernel kernel{codegen::compile(function, device.target())};
  kernel.loaded = device.load(kernel.image);
  kernel.image.code = {};
  ++runtime::counters().compiles;
  return kernel;
}

}  // namespace

std::vector<CachedKernel> load_kernels(std::span<const ir::Function* const> functions,
                                       runtime::Device& device) {
  Kernels distinct;
  std::vector<const CachedKernel*> in_order;
  std::vector<std::pair<const ir::Function*, CachedKernel*>> missing;
  for (const ir::Function* function : functions) {
    const auto [entry, is_new] = distinct.try_emplace({&device, to_string(*function)});
    in_order.push_back(&entry->second);
    if (!is_new) continue;
    const std::lock_guard lock(graph::graph_mutex());
    if (const auto found = cache().find(entry->first); found != cache().end())
      entry->second = found->second;
    else
      missing.emplace_back(function, &entry->second);
  }
  side_by_side(missing.size(),
               [&](std::size_t k) { *missing[k].second = compile_and_load(*missing[k].first, device); });

  std::vector<CachedKernel> kernels;
  kernels.reserve(in_order.size());
  for (const CachedKernel* kernel : in_order) kernels.push_back(*kernel);
  const std::lock_guard lock(graph::graph_mutex());
  if (cache().size() + missing.size() > kernel_limit) cache().clear();
  cache().merge(distinct);
  return kernels;
}

}  // namespace skel::jit
