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
      if (driver.allocate_host(&address, bytes, PinFlags::ForAllContexts) != Result::Success)
        return NativeMemory::none;
      return NativeMemory{reinterpret_cast<std::uintptr_t>(address)};
    }
    const NativeMemory memory = pages_->acquire(bytes);
    if (memory == NativeMemory::none ||
        driver.pin(reinterpret_cast<void*>(memory), bytes, PinFlags::ForAllContexts) == Result::Success)
      return memory;
    pages_->release(memory, bytes);
    return NativeMemory::none;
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
