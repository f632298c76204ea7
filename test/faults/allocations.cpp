#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <skel/skel.hpp>
#include <vector>

#include "compiler/jit/plan_cache.hpp"
#include "runtime/api/device_access.hpp"
#include "runtime/device/device.hpp"
#include "runtime/device/registry.hpp"
#include "test/faults/failing_allocators.hpp"
#include "test/faults/subject.hpp"

namespace skel::test {
namespace {

using Values = std::vector<unsigned>;

/// Replaces an array by a function of it, whose evaluation may take over the old one's memory.
struct Step {
  const char* name;
  Array<unsigned> (*on_device)(const Array<unsigned>& x);
  void (*on_host)(Values& x);
};

constexpr Step steps[] = {
    {"a map", [](const Array<unsigned>& x) -> Array<unsigned> { return x * 3 + 1; },
     [](Values& x) {
       for (unsigned& value : x) value = value * 3 + 1;
     }},
    {"a reduction", [](const Array<unsigned>& x) -> Array<unsigned> { return x - sum(x); },
     [](Values& x) {
       const unsigned total = std::reduce(x.begin(), x.end());
       for (unsigned& value : x) value -= total;
     }},
    {"a scan", [](const Array<unsigned>& x) -> Array<unsigned> { return cumsum(reverse(x)); },
     [](Values& x) {
       std::ranges::reverse(x);
       std::partial_sum(x.begin(), x.end(), x.begin());
     }},
    {"a gather",
     [](const Array<unsigned>& x) -> Array<unsigned> { return take(x, cast<std::int64_t>(x % 100)); },
     [](Values& x) {
       const Values old = x;
       for (unsigned& value : x) value = old[value % 100];
     }},
    {"a filter", [](const Array<unsigned>& x) -> Array<unsigned> { return filter(x, x % 3 == 0); },
     [](Values& x) { std::erase_if(x, [](unsigned value) { return value % 3 != 0; }); }},
    {"a sort", [](const Array<unsigned>& x) -> Array<unsigned> { return sort(x); },
     [](Values& x) { std::ranges::sort(x); }},
};

/// Returns whether the step made that many allocations.
bool try_failing(const Step& step, const Values& before, const Values& after, Allocator allocator,
                 std::int64_t number) {
  const Array earlier = array(before);
  const Array pending = earlier ^ 5;
  Array x = array(before);
  for (runtime::Device* member : runtime::local_members(api::runtime_device())) member->pool().trim(0);
  bool is_replaced = false;
  bool has_failed = false;
  {
    const FailingAllocation failure(allocator, number);
    try {
      x = step.on_device(x);
      is_replaced = true;
      eval(x, pending);
    } catch (const MemoryError&) {
      require(failure.has_failed(), "only a failed allocation throws");
    } catch (const std::bad_alloc&) {
      require(allocator != Allocator::Arrays, "an array that finds no memory throws MemoryError");
    }
    has_failed = failure.has_failed();
  }
  const std::string when = fmt::format(" after allocation {} of {} failed", number, step.name);
  require(to_vector(x) == (is_replaced ? after : before), "the array has its values" + when);
  require(to_vector(earlier) == before, "an earlier array has its values" + when);
  require(to_vector(pending).back() == (before.back() ^ 5), "a pending array has its values" + when);
  return has_failed;
}

/// Returns how many allocations there were to fail. `prepare` comes before each try.
std::int64_t fail_each(const Step& step, Allocator allocator, void (*prepare)() = [] {}) {
  Values before(current_device().kind() == DeviceKind::reference ? 500 : 12'000);
  for (unsigned next = 0; unsigned& value : before) value = next += 7919;
  Values after = before;
  step.on_host(after);
  for (std::int64_t tries = 0;; ++tries) {
    prepare();
    if (!try_failing(step, before, after, allocator, tries)) return tries;
  }
}

}  // namespace

void fail_each_allocation() {
  for (const Step& step : steps) {
    fmt::print("arrays {}\n", fail_each(step, Allocator::Arrays));
    fmt::print("objects {}\n", fail_each(step, Allocator::Objects));
  }
}

void fail_allocations_of_new_plans() {
  // With room for one plan, each try makes a new one and unloads another.
  jit::set_plan_limit(1);
  const auto displace_plan = [] { eval(Array<int>{1} + 1); };
  // This fills the disk cache, so that LLVM only links. Its compiler does not survive a failed allocation.
  fail_each(steps[0], Allocator::Arrays, displace_plan);
  fmt::print("objects {}\n", fail_each(steps[0], Allocator::Objects, displace_plan));
  fmt::print("objects {}\n", fail_each(steps[0], Allocator::OthersObjects, displace_plan));
}

}  // namespace skel::test
