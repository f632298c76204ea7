#include "runtime/memory/guard.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "runtime/support/parse.hpp"
#include "runtime/support/rounding.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr std::size_t page = 4096;
/// On each side. A stray access may be whole rows away.
constexpr std::size_t margin = std::size_t{4} << 20;
/// Fresh pages hold zeros, which would hide the use of what was never written.
constexpr std::size_t most_scribbled = std::size_t{8} << 20;

std::size_t whole_pages(std::size_t bytes) { return round_up(bytes, page); }

class GuardedMemory final : public MemorySource {
 public:
  GuardedMemory(Guard guard, MemoryLimits limits) : guard_(guard), limits_(limits) {}

  MemoryLimits limits() const override { return limits_; }

  NativeMemory acquire(std::size_t bytes) override {
    const std::size_t length = whole_pages(bytes);
    void* const mapping = mmap(nullptr, length + 2 * margin, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return NativeMemory::none;
    std::byte* const pages = static_cast<std::byte*>(mapping) + margin;
    if (mprotect(pages, length, PROT_READ | PROT_WRITE) != 0) {
      munmap(mapping, length + 2 * margin);
      return NativeMemory::none;
    }
    std::memset(pages, 0xcd, std::min(length, most_scribbled));
    return NativeMemory{
        reinterpret_cast<std::uintptr_t>(pages + (guard_ == Guard::After ? length - bytes : 0))};
  }

  void release(NativeMemory memory, std::size_t bytes) noexcept override {
    const std::uintptr_t pages = static_cast<std::uintptr_t>(memory) / page * page;
    munmap(reinterpret_cast<void*>(pages - margin), whole_pages(bytes) + 2 * margin);
  }

 private:
  Guard guard_;
  MemoryLimits limits_;
};

Guard read_guard() {
  const std::string_view text = setting("SKEL_GUARD");
  if (text.empty()) return Guard::None;
  if (text == "before") return Guard::Before;
  if (text == "after") return Guard::After;
  throw DeviceError(fmt::format("SKEL_GUARD is \"{}\", but must be before or after", text));
}

}  // namespace

Guard configured_guard() {
  static const Guard guard = read_guard();
  return guard;
}

std::unique_ptr<MemorySource> make_guarded_memory(Guard guard, MemoryLimits limits) {
  return std::make_unique<GuardedMemory>(guard, limits);
}

}  // namespace skel::runtime
