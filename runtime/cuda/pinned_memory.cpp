#include "runtime/cuda/pinned_memory.hpp"

#include "runtime/memory/host_memory.hpp"

namespace skel::runtime::cuda {
namespace {

/// From this size, a block has huge pages of its own, which are far quicker to pin than the driver's.
constexpr std::size_t mapped_bytes = std::size_t{2} << 20;

class PinnedMemory final : public MemorySource {
 public:
  explicit PinnedMemory(Context& context) : context_(context) {}

  /// The system cannot take pinned pages back, so it must keep some of its own.
  MemoryLimits limits() const override {
    const std::size_t bytes = pages_->limits().total / 4 * 3;
    return {.total = bytes, .largest_buffer = bytes};
  }

  NativeMemory acquire(std::size_t bytes) override {
    const Driver& driver = context_.driver();
    const Context::Scope scope(context_);
    if (bytes < mapped_bytes) {
      void* address = nullptr;
      const Result result = driver.allocate_host(&address, bytes, PinFlags::ForAllContexts);
      return result == Result::Success ? NativeMemory{reinterpret_cast<std::uintptr_t>(address)}
                                       : refusal(result);
    }
    const NativeMemory memory = pages_->acquire(bytes);
    if (memory == NativeMemory::none) return memory;
    const Result result = driver.pin(reinterpret_cast<void*>(memory), bytes, PinFlags::ForAllContexts);
    if (result == Result::Success) return memory;
    pages_->release(memory, bytes);
    return refusal(result);
  }

  void release(NativeMemory memory, std::size_t bytes) noexcept override {
    context_.release_when_idle([&] {
      if (bytes < mapped_bytes) {
        context_.driver().free_host(reinterpret_cast<void*>(memory));
      } else {
        context_.driver().unpin(reinterpret_cast<void*>(memory));
        pages_->release(memory, bytes);
      }
    });
  }

 private:
  /// A limit on locked pages shows as one of several errors, but a failed device is no lack of memory.
  NativeMemory refusal(Result result) const {
    if (result >= Result::FirstKernelFailure) context_.check(result, "pin host memory");
    return NativeMemory::none;
  }

  Context& context_;
  std::unique_ptr<MemorySource> pages_ = make_host_memory();
};

}  // namespace

Pool& pinned_pool(Context& context) {
  static Pool& pool =
      *new Pool("the host (pinned)", std::make_unique<PinnedMemory>(context), {.counts_in_peak = false});
  return pool;
}

}  // namespace skel::runtime::cuda
