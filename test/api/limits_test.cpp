#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cfenv>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <thread>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

void run_on_small_stack(const std::function<void()>& work) {
  std::function<void()> scoped = [&work, home = current_device()] {
    const DeviceScope scope{home};
    work();
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread{};
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &scoped), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

/// The interpreter and OpenCL on a processor would take minutes over billions of elements.
bool is_fast() {
  return on("cpu") || on("cuda") || (on("opencl") && current_device().description().starts_with("NVIDIA"));
}

SKEL_TEST(Limits, OverFourBillionElements) {
  if (!is_fast()) GTEST_SKIP() << "this device is too slow for 2^32 elements";
  constexpr std::int64_t size = (std::int64_t{1} << 32) + 5;
  EXPECT_EQ(item(count(iota(size) >= 3)), size - 3);
  EXPECT_EQ(item(argmax(iota(size) == size - 2)), size - 2);
}

SKEL_TEST(Limits, ViewsReachBeyondFourBillion) {
  constexpr std::int64_t side = 1 << 20;
  const Array grid = reshape(iota(side * side), {side, side});
  EXPECT_TRUE(holds(transpose(grid)(range(-2, last), -1), {side * side - 2, side * side - 1}));
}

SKEL_TEST(Limits, FiveMillionByTwo) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = reshape(iota<int>(10'000'000) % 4, {-1, 2});
  eval(x);
  EXPECT_TRUE(holds(sum(x, 0), {5'000'000, 10'000'000}));
  const Array rows = sum(x + Array<int>{1, 2}, 1);
  eval(rows);
  EXPECT_TRUE(holds(rows(range(-2, last)), {4, 8}));
}

SKEL_TEST(Limits, ThousandsOfInputs) {
  constexpr int count = 2000;
  std::vector<Array<int>> inputs;
  inputs.reserve(count);
  for (int i = 0; i < count; ++i) inputs.push_back({i, 1});
  Array total = zeros<int>({2});
  for (const Array<int>& input : inputs) total += input;
  EXPECT_TRUE(holds(total, {count * (count - 1) / 2, count}));
  EXPECT_TRUE(holds(sum(stack(inputs), 0), {count * (count - 1) / 2, count}));

  while (inputs.size() > 1) {
    std::vector<Array<int>> halved;
    for (std::size_t i = 0; i < inputs.size(); i += 2)
      halved.push_back(i + 1 < inputs.size() ? Array(inputs[i] + inputs[i + 1]) : inputs[i]);
    inputs = halved;
  }
  EXPECT_TRUE(holds(inputs[0], {count * (count - 1) / 2, count}));
}

SKEL_TEST(Limits, AMillionOperationsOnASmallStack) {
  run_on_small_stack([] {
    for (const bool is_read : {true, false}) {
      Array<int> x{0, 5};
      for (int step = 0; step < 1'000'000; ++step) x = x + 1;
      if (is_read) {
        EXPECT_TRUE(holds(x, {1'000'000, 1'000'005}));
      }
    }
  });
}

SKEL_TEST(Limits, ALongChainOfViewsOnASmallStack) {
  run_on_small_stack([] {
    Array x = counting<int>({2, 2});
    for (int step = 0; step < 20'001; ++step) x = transpose(reverse(x));
    EXPECT_TRUE(holds(x, {2, 2}, {3, 1, 2, 0}));
  });
}

SKEL_TEST(Limits, ALoopWithoutEvalSettles) {
  SKEL_SKIP_ON_REFERENCE();
  Array a = counting<unsigned>({100});
  Array b = a;
  unsigned host_a = 7;
  unsigned host_b = 7;
  const auto run = [&](unsigned steps) {
    reset_stats();
    for (unsigned step = 0; step < steps; ++step) {
      a = a * 3 + b;
      b = b ^ (a + step);
      host_a = host_a * 3 + host_b;
      host_b = host_b ^ (host_a + step);
    }
    return stats();
  };
  run(4000);
  const RuntimeStats second = run(4000);
  const RuntimeStats third = run(4000);
  EXPECT_EQ(second.compiles + third.compiles, 0);
  EXPECT_EQ(second.allocations + third.allocations, 0);
  EXPECT_LE(third.launches, second.launches + 2);
  EXPECT_EQ(item(b(7)), host_b);
}

SKEL_TEST(Limits, AnAccumulatorHoldsFewArrays) {
  const std::vector fresh(on("reference") ? 10'000 : 250'000, 1.0f);
  const std::int64_t before = stats().peak_bytes;
  Array total = zeros<float>({fresh.size()});
  for (int step = 0; step < 100; ++step) total += array(fresh);
  EXPECT_EQ(item(total(5)), 100);
  EXPECT_LE(stats().peak_bytes - before, 10 * std::ssize(fresh) * std::int64_t{sizeof(float)});
}

SKEL_TEST(Limits, AccumulatorsThatShareInputsHoldFewArrays) {
  const std::vector fresh(on("reference") ? 10'000 : 250'000, 2.0f);
  const std::int64_t before = stats().peak_bytes;
  Array total = zeros<float>({fresh.size()});
  Array squares = total;
  for (int step = 0; step < 100; ++step) {
    const Array next = array(fresh);
    total += next;
    squares += next * next;
  }
  EXPECT_EQ(item(total(5) + squares(5)), 600);
  EXPECT_LE(stats().peak_bytes - before, 12 * std::ssize(fresh) * std::int64_t{sizeof(float)});
}

SKEL_TEST(Limits, ManyCoupledArraysAreStoredTogether) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  constexpr int steps = 200;
  std::vector<Array<int>> state(9, counting<int>({100}));
  for (Array<int>& part : state) part = part + 1;
  eval(state);
  reset_stats();
  for (int step = 0; step < steps; ++step) {
    Array total = state.front();
    for (const Array<int>& part : state) total = maximum(total, part);
    for (Array<int>& part : state) part = part + total / total;
  }
  EXPECT_EQ(item(state.back()(0)), steps + 1);
  EXPECT_LT(stats().launches, steps / 2);
}

SKEL_TEST(Limits, ALargeStateWithNoStoredSourceSettles) {
  SKEL_SKIP_ON_REFERENCE();
  const Array side = iota<std::uint8_t>(4100);
  for (Array<std::uint8_t> state :
       {zeros<std::uint8_t>({4100, 4100}), Array(side(all, newaxis) & side & 1)}) {
    for (int step = 1; step <= 14; ++step) {
      if (step == 11) reset_stats();
      state = state + 1;
      EXPECT_EQ(item(min(state)), step);
    }
    EXPECT_EQ(stats().compiles, 0);
  }
}

SKEL_TEST(Limits, OutOfMemoryLeavesOtherWorkFine) {
  const Array earlier = Array<int>{1, 2} + 1;
  const Array huge = iota<double>(std::int64_t{1} << 50) * 2;
  EXPECT_THROW(eval(huge, earlier), MemoryError);
  EXPECT_THROW(eval(huge), MemoryError);
  EXPECT_TRUE(throws<MemoryError>([] { to_vector(zeros<float>({std::int64_t{1} << 60})); }, {"to_vector"}));
  EXPECT_TRUE(holds(earlier, {2, 3}));
  // The interpreter computes each operation in full, however little of it is read.
  if (!on("reference")) {
    EXPECT_EQ(item(huge(21)), 42);
  }
}

SKEL_TEST(Lifetimes, ThreadsShareUnevaluatedArrays) {
  for (int round = 0; round < 20; ++round) {
    const Array shared = counting<int>({5000}) % 10 + round;
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int id = 0; id < 4; ++id)
      threads.emplace_back([&shared, id, round] {
        EXPECT_EQ(item(sum(shared * id)), id * (22'500 + 5000 * round));
        eval(shared);
        EXPECT_EQ(to_vector(shared)[13], 3 + round);
      });
  }
}

SKEL_TEST(Lifetimes, OnlyTheCpuWorksAfterFork) {
  const Array x = array(std::vector(300'000, 1));
  ASSERT_EQ(item(sum(x * 2)), 600'000);
  const bool should_work = on("cpu") || on("reference");
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(item(sum(x * 2)) == 600'000 && item(max(x ^ 6)) == 7 && should_work ? 0 : 1);
    } catch (const DeviceError&) {
      _exit(should_work ? 1 : 0);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(item(sum(x)), 300'000);
}

SKEL_TEST(Lifetimes, AChildCanReadWhatAnotherThreadWasEvaluating) {
  if (!on("cpu")) GTEST_SKIP() << "only the CPU compiles after a fork";
  const Array x = cast<int>(erfc(cbrt(zeros<float>({100'000}) - 1e6f))) + 5;
  const std::jthread other([&] { eval(x); });
  // Compiling takes longer than this.
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(item(max(x)) == 7 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

SKEL_TEST(Lifetimes, ReadingAnArrayEndsItsNeedForBorrowedMemory) {
  std::vector data(1000, 1.0f);
  const Array doubled = borrow(data) * 2;
  EXPECT_EQ(to_vector(doubled)[9], 2);
  data[9] = 7;
  EXPECT_EQ(item(doubled(9)), 2);
}

SKEL_TEST(Lifetimes, OverwritingBorrowedMemoryWaitsForItsReaders) {
  std::vector data(100'000, 1);
  const Array fives = array(std::vector(data.size(), 5));
  const Array result = popcount(borrow(data) << 3 | 6) - 2;
  const std::jthread other([&] { eval(result); });
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  copy_to(fives, data);
  EXPECT_EQ(item(max(result)), 1);
}

/// Made before `main`, so destroyed after all of skel's own statics.
Array<float> global_array;

[[noreturn]] void exit_with_work_in_flight() {
  global_array = counting<float>({100'000}) + 1;
  eval(global_array);
  global_array = global_array * 2;
  std::exit(0);
}

SKEL_TEST(Lifetimes, GlobalArraysAndWorkInFlightAtExit) {
  EXPECT_EXIT(exit_with_work_in_flight(), testing::ExitedWithCode(0), "");
}

SKEL_TEST(Lifetimes, TheFloatingPointEnvironmentNeitherMattersNorChanges) {
  const Array<float> small{1, 0};
  const Array large = array(std::vector(300'000, 1.0f));
  const volatile double seven_tenths = 0.7;
  std::feclearexcept(FE_ALL_EXCEPT);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO);
  const std::vector sums = to_vector((small + 0x1p-30f) / small);
  const float threaded = item(max(large + 0x1p-30f));
  const float converted = item(full<float>({}, seven_tenths));
  const std::string text = to_string(small / 0 * 0.5f + linspace(0.1f, 0.2f, 2));
  const int rounding = std::fegetround();
  const int raised = std::fetestexcept(FE_ALL_EXCEPT);
  const int trapped = fegetexcept();
  std::fesetenv(FE_DFL_ENV);

  EXPECT_EQ(sums, (std::vector{1.0f, INFINITY}));
  EXPECT_EQ(threaded, 1);
  EXPECT_EQ(converted, 0.7f);
  EXPECT_EQ(text, "[inf nan]");
  EXPECT_EQ(rounding, FE_UPWARD);
  EXPECT_EQ(raised, 0);
  EXPECT_EQ(trapped, FE_INVALID | FE_DIVBYZERO);
}

}  // namespace
}  // namespace skel::test
