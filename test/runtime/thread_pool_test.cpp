#include "runtime/cpu/thread_pool.hpp"

#include <algorithm>
#include <cfenv>
#include <latch>
#include <thread>

#include "skel/error.hpp"
#include "test/runtime/outcomes.hpp"

namespace skel::test {
namespace {

using runtime::ThreadPool;
using Body = std::function<void(std::int64_t group)>;

void run(ThreadPool& pool, std::int64_t groups, const Body& body) {
  const auto address = reinterpret_cast<std::uint64_t>(&body);
  pool.run([](const std::uint64_t* arguments,
              std::int64_t group) { (*reinterpret_cast<const Body*>(arguments[0]))(group); },
           &address, groups);
}

bool runs_each_group_once(ThreadPool& pool, std::int64_t groups) {
  std::vector<std::atomic<int>> visits(groups);
  run(pool, groups, [&](std::int64_t group) { ++visits.at(group); });
  return std::ranges::all_of(visits, [](int count) { return count == 1; });
}

TEST(ThreadPool, RunsEachGroupOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (const std::int64_t groups : {0, 1, 2, 4, 5, 6, 127, 10007})
      EXPECT_TRUE(runs_each_group_once(pool, groups)) << groups << " groups on " << threads << " threads";
  }
}

TEST(ThreadPool, ServesSeveralCallersAtOnce) {
  ThreadPool pool(3);
  std::atomic<int> faults = 0;
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers)
    caller = std::jthread([&] {
      for (int launch = 0; launch < 500; ++launch) faults += runs_each_group_once(pool, launch % 40) ? 0 : 1;
    });
  callers.clear();
  EXPECT_EQ(faults, 0);
}

TEST(ThreadPool, EveryThreadWakesAndRoundsToNearest) {
  constexpr int threads = 4;
  std::fesetround(FE_UPWARD);
  const unsigned callers = _mm_getcsr();
  ThreadPool pool(threads);
  std::atomic<int> nearest = 0;
  for (int launch = 0; launch < 2; ++launch) {
    // Long enough for the workers to stop spinning.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::latch all_present(threads);
    run(pool, threads, [&](std::int64_t /*group*/) {
      all_present.arrive_and_wait();
      nearest += _MM_GET_ROUNDING_MODE() == _MM_ROUND_NEAREST ? 1 : 0;
    });
  }
  EXPECT_EQ(_mm_getcsr(), callers);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(nearest, 2 * threads);
}

TEST(ThreadPool, CountComesFromTheEnvironment) {
  EXPECT_TRUE(holds_after_fork(
      [] { return setenv("SKEL_THREADS", "7", 1) == 0 && runtime::configured_thread_count() == 7; }));
  for (const char* text : {"0", "-1", "2x", "many", "1025"})
    EXPECT_TRUE(holds_after_fork([&] {
      return setenv("SKEL_THREADS", text, 1) == 0 &&
             fails_with<DeviceError>("from 1 to 1024", runtime::configured_thread_count);
    })) << text;
}

}  // namespace
}  // namespace skel::test
