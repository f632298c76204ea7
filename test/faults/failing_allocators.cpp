#include "test/faults/failing_allocators.hpp"

#include <cstdlib>
#include <new>

namespace skel::test {
namespace {

constinit thread_local FailingAllocation* armed = nullptr;

}  // namespace

FailingAllocation::FailingAllocation(Allocator allocator, std::int64_t number)
    : allocator_(allocator), remaining_(number) {
  armed = this;
}

FailingAllocation::~FailingAllocation() { armed = nullptr; }

bool FailingAllocation::refuses(Allocator allocator) {
  if (allocator != allocator_) return false;
  --remaining_;
  return allocator == Allocator::Arrays ? remaining_ < 0 : remaining_ == -1;
}

}  // namespace skel::test

using skel::test::Allocator;
using skel::test::armed;

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return armed && armed->refuses(Allocator::Objects) ? nullptr : std::malloc(bytes);
}

void* operator new(std::size_t bytes) {
  if (void* const memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the library's are reserved.
extern "C" void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  void* memory = nullptr;
  if (armed && armed->refuses(Allocator::Arrays)) return nullptr;
  return posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, bytes) == 0 ? memory
                                                                                                    : nullptr;
}
