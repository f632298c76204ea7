#include "runtime/cpu/native_linker.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/cpu/perf_map.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

class LinkedInCode final : public NativeCode {
 public:
  explicit LinkedInCode(NativeEntry address) : entry_(address) {}
  NativeEntry entry() const override { return entry_; }

 private:
  NativeEntry entry_;
};

struct LinkedInKernels {
  LinkedInKernels() {
    const auto unlock = [] { instance().mutex.unlock(); };
    pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
  }

  static LinkedInKernels& instance() {
    static auto* const kernels = new LinkedInKernels;
    return *kernels;
  }

  std::mutex mutex;
  std::map<std::string, NativeEntry> entries;
  /// Code in perf's map stays, since the map cannot say when an address changed hands.
  std::vector<std::unique_ptr<NativeCode>> listed;
};

/// Made as the library loads, so that `fork` takes this lock after those of the compiler.
[[maybe_unused]] const LinkedInKernels& loaded = LinkedInKernels::instance();

std::atomic<NativeLinker> installed_linker = nullptr;

NativeEntry find_registered(const std::string& name) {
  LinkedInKernels& kernels = LinkedInKernels::instance();
  const std::lock_guard lock(kernels.mutex);
  const auto found = kernels.entries.find(name);
  return found == kernels.entries.end() ? nullptr : found->second;
}

std::unique_ptr<NativeCode> list_on_request(std::unique_ptr<NativeCode> code, const KernelImage& image,
                                            std::string_view title) {
  if (!wants_perf_map()) return code;
  add_to_perf_map(title.empty() ? image.name : title, image, code->entry());
  LinkedInKernels& kernels = LinkedInKernels::instance();
  const std::lock_guard lock(kernels.mutex);
  return std::make_unique<LinkedInCode>(kernels.listed.emplace_back(std::move(code))->entry());
}

}  // namespace

void set_native_linker(NativeLinker linker) { installed_linker = linker; }

void register_native_kernel(std::string_view name, NativeEntry entry) {
  LinkedInKernels& kernels = LinkedInKernels::instance();
  const std::lock_guard lock(kernels.mutex);
  kernels.entries.insert_or_assign(std::string(name), entry);
}

std::unique_ptr<NativeCode> link_native(const KernelImage& image, std::string_view title) {
  if (const NativeEntry entry = find_registered(image.name)) return std::make_unique<LinkedInCode>(entry);
  if (const NativeLinker linker = installed_linker) return list_on_request(linker(image), image, title);
  throw CompileError(fmt::format(
      "cannot load the CPU kernel {}: link its object into the program and register it, or link libskel",
      image.name));
}

}  // namespace skel::runtime
