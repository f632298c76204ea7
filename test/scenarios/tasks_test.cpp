#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <random>
#include <thread>

#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

constexpr std::size_t ints_in_mebibyte = std::size_t{1} << 18;

SKEL_TEST(Tasks, OverlappingRangesRunInOrderOnAnyDevice) {
  Environment tasks = environment_on(logical("*2,cpu@19MiB"), 3);
  constexpr std::size_t size = 40;
  Ints host(size);
  const Buffer<int> owned(here(), size);
  Ints wrapped(size);
  for (const Buffer<int>& root :
       {Buffer<int>(tasks.register_buffer(host, {.dynamic = true})), owned, Buffer<int>::wrap(wrapped)}) {
    std::mt19937 random(1);
    Ints model(size);
    Ints sums(300);
    Ints expected_sums(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const std::size_t begin = random() % size;
      const std::size_t end = begin + 1 + random() % (size - begin);
      const Device device = tasks.devices()[random() % 3];
      const std::span part = std::span(model).subspan(begin, end - begin);
      if (random() % 2 == 0) {
        tasks.submit("affine", {.global = part.size(), .device = device}, root.slice(begin, end), -1, int(i));
        for (int& value : part) value = int(i) - value;
      } else {
        tasks.submit("total", {.global = 1, .device = device}, root.slice(begin, end), int(part.size()),
                     output(sums[i]));
        expected_sums[i] = std::reduce(part.begin(), part.end());
      }
    }
    EXPECT_EQ(root.read(), model);
    tasks.wait();
    EXPECT_EQ(sums, expected_sums);
  }
}

SKEL_TEST(Tasks, ThreadsShareBuffersKernelsAndEnvironments) {
  Environment tasks = environment_on(logical("*2"), 2);
  const Buffer<int> by_tasks(here(), 2);
  const Buffer<int> by_kernel(here(), 2);
  const Kernel increment = Program(common_kernels, {.size = 2}).kernel("affine", by_kernel, 1, 1);
  std::atomic<int> ended = 0;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads)
    thread = std::thread([&] {
      Environment own = environment_on(here());
      for (int i = 0; i < 100; ++i) {
        (i % 2 == 0 ? tasks : own)
            .submit("affine", {.global = 2}, by_tasks, 1, 1)
            .then([&](const std::exception_ptr& error) { ended += error ? 0 : 1; });
        increment.launch();
      }
    });
  for (std::thread& thread : threads) thread.join();
  tasks.wait();
  EXPECT_EQ(ended, 400);
  EXPECT_EQ(by_tasks.read(), (Ints{400, 400}));
  EXPECT_EQ(by_kernel.read(), (Ints{400, 400}));
}

SKEL_TEST(Tasks, AChainOnOneDeviceEndsInOrder) {
  Environment tasks = environment_on(here(), 3);
  Ints host(4);
  const RegisteredBuffer<int> values = tasks.register_buffer(host, {.dynamic = true});
  Ints sums(200);
  std::vector<Future> futures;
  std::atomic<int> early = 0;
  for (int i = 0; i < 200; ++i) {
    const Future step = tasks.submit("affine", {.global = 4}, values, -1, i);
    if (i > 0)
      step.then(
          [&, before = futures.back()](const std::exception_ptr&) { early += before.is_ready() ? 0 : 1; });
    futures.push_back(i % 10 == 9 ? tasks.submit("total", {.global = 1}, values, 4, output(sums[i])) : step);
  }
  futures.back().wait();
  for (int i = 9; i < 200; i += 10) EXPECT_EQ(sums[i], 4 * ((i + 1) / 2));
  tasks.wait();
  EXPECT_EQ(early, 0);
}

SKEL_TEST(Tasks, OrderCarriesAnOutputToTheNextTasksInput) {
  Environment tasks = environment_on(here(), 2);
  const Buffer<int> state(here(), {1, 2, 3});
  Ints relay(3);
  for (int i = 0; i < 21; ++i) {
    tasks.submit("saxpy", {.global = 3}, 0, state, state, output(relay));
    tasks.submit("reverse", {.global = 3}, input(relay), state);
  }
  EXPECT_EQ(state.read(), (Ints{3, 2, 1}));
}

SKEL_TEST(Tasks, ManySmallWritersComeBeforeManyWholeReaders) {
  Environment tasks = environment_on(here(), 2);
  constexpr int count = 300;
  const Buffer<int> squares(here(), count);
  Ints sums(count);
  for (int i = 0; i < count; ++i) tasks.submit("square", {.global = 1}, i, squares.slice(i, i + 1));
  for (int i = 0; i < count; ++i) tasks.submit("total", {.global = 1}, squares, i + 1, output(sums[i]));
  tasks.submit("affine", {.global = 1}, squares.slice(7, 8), 0, -1);
  tasks.wait();
  for (int i = 0; i < count; ++i) ASSERT_EQ(sums[i], i * (i + 1) * (2 * i + 1) / 6);
  EXPECT_EQ(squares.slice(6, 9).read(), (Ints{36, -1, 64}));
}

SKEL_TEST(Tasks, AChildOfForkMakesItsOwnEnvironment) {
  if (!on("cpu")) GTEST_SKIP() << "only the CPU works after a fork";
  std::optional<Environment> parents = environment_on(here());
  const Ints values{1, 2, 3};
  EXPECT_EQ(sum_of_three(*parents, input(values).resident()), 6);
  // The only worker is kept busy, so that a task is unfinished at the fork.
  std::atomic<bool> is_held = false;
  std::atomic<bool> may_go = false;
  const Buffer<int> ids(here(), 1);
  for (const auto caller = std::this_thread::get_id(); !is_held;) {
    const auto ran_here = std::make_shared<bool>();
    parents->submit("store_id", {.global = 1}, ids).then([&, caller, ran_here](const std::exception_ptr&) {
      if (std::this_thread::get_id() == caller) return void(*ran_here = true);
      is_held = true;
      may_go.wait(false);
    });
    while (!*ran_here && !is_held) std::this_thread::yield();
  }
  const Future unfinished = parents->submit("store_id", {.global = 1}, ids);

  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool refuses = throws<DeviceError>([&] { sum_of_three(*parents, input(values)); }, {"fork"}) &&
                         throws<DeviceError>([&] { unfinished.wait(); }, {"fork"}) &&
                         throws<DeviceError>([&] { ids.read(); }, {"fork"});
    parents.reset();
    Environment own = environment_on(here());
    _exit(refuses && sum_of_three(own, input(values)) == 6 ? 0 : 1);
  }
  may_go = true;
  may_go.notify_all();
  parents->wait();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

SKEL_TEST(Tasks, ARejectedTaskLeavesResidentDataAsItWas) {
  Environment tasks = environment_on(here());
  Ints values{1, 2, 3};
  Ints other(4);
  tasks.submit("affine", {.global = 3}, input(values).resident().dynamic(), 2, 0);
  tasks.transfer({}, input(std::span(other).first(2)).resident());
  tasks.wait();
  EXPECT_TRUE(throws<ArgumentError>(
      [&] {
        tasks.submit("reverse", {.global = 3}, input(values).resident().done(), output(other).resident());
      },
      {"(to)", "only part"}));
  tasks.transfer({}, output(values)).wait();
  EXPECT_EQ(values, (Ints{2, 4, 6}));
}

SKEL_TEST(Tasks, LargeRangesAreCopiedLikeSmallOnes) {
  Environment tasks = environment_on(here());
  Ints values(100'001);
  std::iota(values.begin(), values.end(), 0);
  Ints expected(values.rbegin(), values.rend());
  tasks.submit("affine", {.global = values.size()}, input(values), 0, 0).wait();
  tasks.submit("reverse", {.global = values.size()}, input(values), output(values)).wait();
  tasks.submit("affine", {.global = values.size()}, in_out(values), 1, 1).wait();
  for (int& value : expected) ++value;
  EXPECT_TRUE(values == expected);
}

SKEL_TEST(Tasks, TheLeastRecentlyUsedDataIsEvicted) {
  Environment tasks = environment_on(logical("@2560KiB"));
  std::vector<Ints> data(3, Ints(ints_in_mebibyte, 1));
  const auto uploads_for = [&](int which) {
    reset_stats();
    EXPECT_EQ(sum_of_three(tasks, input(data[which]).resident()), 3);
    return stats().bytes_copied >> 20;
  };
  Ints uploads;
  for (const int which : {0, 1, 0, 2, 0, 1}) uploads.push_back(static_cast<int>(uploads_for(which)));
  EXPECT_EQ(uploads, (Ints{1, 1, 0, 1, 0, 1}));
}

SKEL_TEST(Tasks, EvictionKeepsWhatKernelsWrote) {
  Environment tasks = environment_on(logical("@2561KiB"));
  std::vector<Ints> data(3, Ints(ints_in_mebibyte, 1));
  // The scheduler does not know of this, so it also places tasks that then find no room.
  const Buffer<int> ballast(tasks.devices().front(), ints_in_mebibyte);
  for (int pass = 0; pass < 3; ++pass)
    for (Ints& values : data)
      tasks.submit("affine", {.global = values.size()}, input(values).resident().dynamic(), 2, 0);
  tasks.wait();
  for (Ints& values : data) {
    EXPECT_EQ(values.back(), 1);
    tasks.transfer({}, output(values).resident().done()).wait();
    EXPECT_TRUE(values == Ints(values.size(), 8));
  }
  EXPECT_EQ(tasks.resident_bytes(), 0U);
}

SKEL_TEST(Tasks, ATaskGoesToItsBuffer) {
  Environment tasks = environment_on(logical("*2"));
  for (const Device& member : tasks.devices())
    EXPECT_EQ(tasks.submit("store_id", {.global = 1}, Buffer<int>(member, ints_in_mebibyte)).device(),
              member);
}

SKEL_TEST(Tasks, AFailureReachesWhoeverWaitsAndSparesTheRest) {
  Environment tasks = environment_on(logical("@1MiB"));
  Ints large(2 * ints_in_mebibyte);
  const Future too_large = tasks.submit("store_id", {.global = 1}, output(large));
  EXPECT_TRUE(throws<MemoryError>([&] { too_large.wait(); }, {"store_id"}));

  const Buffer<int> values(tasks.devices().front(), {1, 2, 3});
  const Future bad_group = tasks.submit("store_id", {.global = 1 << 20, .local = 1 << 20}, values);
  EXPECT_EQ(sum_of_three(tasks, values), 6);
  EXPECT_TRUE(throws<ArgumentError>([&] { bad_group.wait(); }, {"store_id"}));
  EXPECT_TRUE(throws<MemoryError>([&] { tasks.wait(); }));
  tasks.wait();
}

SKEL_TEST(Tasks, MisusedResidentMemoryIsAnError) {
  Environment tasks = environment_on(here());
  Ints values{1, 2, 3, 4, 5};
  const std::span all_of_it(values);
  EXPECT_TRUE(
      throws<ArgumentError>([&] { sum_of_three(tasks, input(values).dynamic()); }, {"(values)", "resident"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { tasks.transfer({}, output(values)); }, {"transfer", "resident"}));
  EXPECT_EQ(sum_of_three(tasks, input(all_of_it.first(4)).resident()), 6);
  EXPECT_EQ(sum_of_three(tasks, input(all_of_it.subspan(1, 3)).resident()), 9);
  EXPECT_TRUE(
      throws<ArgumentError>([&] { sum_of_three(tasks, input(values).resident()); }, {"total", "only part"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { tasks.register_buffer(values); }, {"already"}));
  EXPECT_EQ(sum_of_three(tasks, input(all_of_it.last(3)).resident().invalid()), 12);
}

}  // namespace
}  // namespace skel::test
