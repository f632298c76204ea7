#include "compiler/jit/kernel_cache.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "compiler/codegen/codegen.hpp"
#include "compiler/graph/node.hpp"
#include "compiler/jit/cache_slots.hpp"
#include "compiler/jit/compiler_thread.hpp"
#include "runtime/device/counters.hpp"
#include "runtime/trace/span.hpp"

namespace skel::jit {
namespace {

using SharedKernel = std::shared_ptr<runtime::LoadedKernel>;

class LiveKernels {
 public:
  /// Never destroyed, because global arrays may be evaluated at exit.
  static LiveKernels& instance() {
    static LiveKernels& kernels = *new LiveKernels;
    return kernels;
  }

  SharedKernel find(runtime::Device& device, const std::string& digest) {
    const std::lock_guard lock(graph::graph_mutex());
    const auto found = kernels_.find({&device, digest});
    return found != kernels_.end() ? found->second.lock() : nullptr;
  }

  void add(runtime::Device& device, const std::string& digest, const SharedKernel& kernel) {
    const std::lock_guard lock(graph::graph_mutex());
    if (kernels_.size() > 2 * size_after_purge_) {
      std::erase_if(kernels_, [](const auto& entry) { return entry.second.expired(); });
      size_after_purge_ = kernels_.size();
    }
    kernels_[{&device, digest}] = kernel;
  }

 private:
  std::map<std::pair<runtime::Device*, std::string>, std::weak_ptr<runtime::LoadedKernel>> kernels_;
  std::size_t size_after_purge_ = 0;
};

/// Gives the code of the outline's kernel of that number, which has that slot on disk, if it can.
using CodeSource = std::function<std::optional<std::string>(std::size_t, const runtime::CacheSlot&)>;

/// With null for each kernel that there is no code for.
LoadedKernels gather(const PlanOutline& outline, runtime::Device& device, const CodeSource& code_of) {
  if (device.has_host_memory()) codegen::install_native_linker();
  const std::vector<std::string>& digests = outline.digests;
  LoadedKernels kernels(digests.size());
  std::map<std::string_view, std::size_t> first_with;
  std::vector<std::size_t> missing;
  for (std::size_t k = 0; k < digests.size(); ++k) {
    if (!first_with.try_emplace(digests[k], k).second) continue;
    kernels[k] = LiveKernels::instance().find(device, digests[k]);
    if (!kernels[k]) missing.push_back(k);
  }
  side_by_side(missing.size(), [&](std::size_t job) {
    const std::size_t k = missing[job];
    const runtime::trace::Span span(runtime::trace::Category::Compile, outline.plan.kernels[k].name);
    std::optional<std::string> code = code_of(k, cache_slot("kernel", digests[k], device.target()));
    if (!code) return;
    runtime::KernelImage image = outline.plan.kernels[k];
    image.code = std::move(*code);
    kernels[k] = device.load(image);
    LiveKernels::instance().add(device, digests[k], kernels[k]);
  });
  for (std::size_t k = 0; k < digests.size(); ++k) kernels[k] = kernels[first_with.at(digests[k])];
  return kernels;
}

}  // namespace

LoadedKernels load_kernels(const PlanOutline& outline, std::span<const ir::Function* const> functions,
                           runtime::Device& device) {
  return gather(outline, device, [&](std::size_t k, const runtime::CacheSlot& slot) {
    return slot.find_or([&] {
      std::string code = codegen::compile(*functions[k], device.target()).code;
      ++runtime::counters().compiles;
      return code;
    });
  });
}

std::optional<LoadedKernels> find_kernels(const PlanOutline& outline, runtime::Device& device) {
  LoadedKernels kernels =
      gather(outline, device, [](std::size_t, const runtime::CacheSlot& slot) { return slot.find(); });
  if (std::ranges::count(kernels, nullptr) != 0) return std::nullopt;
  return kernels;
}

}  // namespace skel::jit
