#include "runtime/memory/host_memory.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

#include "runtime/memory/guard.hpp"
#include "runtime/support/rounding.hpp"

namespace skel::runtime {
namespace {

constexpr std::size_t page = 4096;
constexpr std::size_t huge_page = std::size_t{2} << 20;
/// From this size, asking the system what it has free costs nothing beside touching the block.
constexpr std::size_t checked_bytes = std::size_t{64} << 20;

/// Memory and swap, or the container's limit if that is less.
std::size_t total_bytes() {
  struct sysinfo system{};
  sysinfo(&system);
  std::size_t total = (system.totalram + system.totalswap) * system.mem_unit;
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"})
    if (std::size_t limit = 0; std::ifstream(path) >> limit) total = std::min(total, limit);
  return total;
}

/// Whether the system could supply this much now without killing a process.
bool is_available(std::size_t bytes) {
  std::ifstream report("/proc/meminfo");
  std::size_t available = 0;
  std::string key;
  for (std::size_t kibibytes = 0; report >> key >> kibibytes;) {
    if (key == "MemAvailable:" || key == "SwapFree:") available += kibibytes << 10;
    report.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return key.empty() || bytes <= available;
}

void unmap(std::uintptr_t begin, std::uintptr_t end) {
  if (begin < end) munmap(reinterpret_cast<void*>(begin), end - begin);
}

class HostMemory final : public MemorySource {
 public:
  MemoryLimits limits() const override {
    const std::size_t total = total_bytes();
    return {.total = total, .largest_buffer = total};
  }

  NativeMemory acquire(std::size_t bytes) override {
    if (bytes < huge_page)
      return NativeMemory{reinterpret_cast<std::uintptr_t>(std::aligned_alloc(buffer_alignment, bytes))};
    if (bytes >= checked_bytes && !is_available(bytes)) return NativeMemory::none;

    const std::size_t offset = next_offset();
    const std::size_t length = round_up(offset + bytes, page);
    void* const mapping =
        mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return NativeMemory::none;
    const auto start = reinterpret_cast<std::uintptr_t>(mapping);
    const std::uintptr_t aligned = round_up(start, huge_page);
    unmap(start, aligned);
    unmap(aligned + length, start + length + huge_page);
    madvise(reinterpret_cast<void*>(aligned), length, MADV_HUGEPAGE);
    return NativeMemory{aligned + offset};
  }

  void release(NativeMemory memory, std::size_t bytes) noexcept override {
    const auto address = static_cast<std::uintptr_t>(memory);
    if (bytes < huge_page)
      std::free(reinterpret_cast<void*>(address));
    else
      unmap(address / huge_page * huge_page, address + bytes);
  }

 private:
  /// On huge pages, equal positions in all arrays would fall in one set of every cache. Successive blocks
  /// start a page and a quarter apart, which also keeps loads clear of recent stores with equal low bits.
  std::size_t next_offset() {
    return mapped_blocks_.fetch_add(1, std::memory_order_relaxed) % 16 * (page + 17 * buffer_alignment);
  }

  std::atomic<std::size_t> mapped_blocks_ = 0;
};

}  // namespace

std::unique_ptr<MemorySource> make_host_memory() {
  auto memory = std::make_unique<HostMemory>();
  if (configured_guard() != Guard::None) return make_guarded_memory(configured_guard(), memory->limits());
  return memory;
}

}  // namespace skel::runtime
