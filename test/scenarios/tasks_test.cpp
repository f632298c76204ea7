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
