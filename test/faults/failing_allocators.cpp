#include "test/faults/failing_allocators.hpp"

#include <cstdlib>
#include <new>

namespace skel::test {
namespace {

constinit std::atomic<FailingAllocation*> armed = nullptr;
constinit thread_local bool has_armed = false;

bool is_refused(Allocator allocator) {
  FailingAllocation* const failure = armed;
  return failure && failure->refuses(allocator);
}

}  // namespace

FailingAllocation::FailingAllocation(Allocator allocator, std::int64_t number)
    : allocator_(allocator), remaining_(number) {
  has_armed = true;
  armed = this;
}

FailingAllocation::~FailingAllocation() { armed = nullptr; }

bool FailingAllocation::refuses(Allocator allocator) {
  if (allocator != allocator_) return false;
  const std::int64_t remaining = remaining_--;
  return allocator == Allocator::Arrays ? remaining <= 0 : remaining == 0;
}

}  // namespace skel::test

using skel::test::Allocator;
using skel::test::has_armed;
using skel::test::is_refused;

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return is_refused(has_armed ? Allocator::Objects : Allocator::OthersObjects) ? nullptr : std::malloc(bytes);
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
  if (is_refused(has_armed ? Allocator::Arrays : Allocator::OthersObjects)) return nullptr;
  return posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, bytes) == 0 ? memory
                                                                                                    : nullptr;
}
