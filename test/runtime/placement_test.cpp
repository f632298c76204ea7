#include <gtest/gtest.h>

#include <future>
#include <map>
#include <utility>

#include "runtime/placement/engine.hpp"
#include "runtime/placement/placer.hpp"
#include "skel/error.hpp"

namespace skel::runtime::placement {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t mib = 1 << 20;
constexpr int waiting = -1;

/// A process with devices of 100 MiB, which notes what is decided for it.
class Process final : Decisions {
 public:
  Process(Engine& engine, int device_count) : engine_(engine), client_(engine, offers(device_count), *this) {}

  /// Gives the task's number.
  int ask(Demand demand) {
    client_.request(static_cast<TaskId>(count_), std::move(demand));
    pass(0s);
    return count_++;
  }
  int device_of(int task) const { return devices_.contains(task) ? devices_.at(task) : waiting; }
  void finish(int task) {
    client_.finish(static_cast<TaskId>(task));
    pass(0s);
  }
  /// Asks, and gives the device of a task that goes on running.
  int start(Demand demand) { return device_of(ask(std::move(demand))); }
  void run(Demand demand) { finish(ask(std::move(demand))); }
  void pass(Clock::duration time) { engine_.dispatch(now_ += time); }

  /// Carries out the evictions that were asked for, and gives their data.
  std::vector<int> carry_out_evictions() {
    std::vector<int> all;
    for (const auto& [data, device] : std::exchange(evictions_, {})) {
      client_.evicted(data, device);
      all.push_back(static_cast<int>(data));
    }
    pass(0s);
    return all;
  }
  Engine::Client& client() { return client_; }

 private:
  static std::vector<DeviceOffer> offers(int count) {
    std::vector<DeviceOffer> all;
    while (std::ssize(all) < count) all.push_back({std::to_string(all.size()), 100 * mib});
    return all;
  }
  void place(TaskId task, std::size_t device) override { devices_[static_cast<int>(task)] = device; }
  void evict(DataId data, std::size_t device) override { evictions_.emplace_back(data, device); }

  Engine& engine_;
  Engine::Client client_;
  Clock::time_point now_;
  int count_ = 0;
  std::map<int, int> devices_;
  std::vector<std::pair<DataId, std::size_t>> evictions_;
};

Demand scratch(std::uint64_t size, DeviceSet devices = every_device) { return {devices, size * mib}; }

Demand reading(int data, std::uint64_t size, DeviceSet devices = every_device) {
  return {.devices = devices, .resident = {{static_cast<DataId>(data), size * mib}}};
}

TEST(Placement, FirstFitIgnoresLoad) {
  Engine engine({.placement = Placement::first_fit, .saturation = 1});
  Process process(engine, 2);
  for (const int expected : {0, 0, 0, 1, 1, 1, waiting}) EXPECT_EQ(process.start(scratch(30)), expected);
}

TEST(Placement, RoundRobinPassesOverSaturatedDevices) {
  Engine engine({.placement = Placement::round_robin, .saturation = 2});
  Process process(engine, 3);
  process.start(scratch(1, only(1)));
  for (const int expected : {2, 0, 1, 2, 0}) EXPECT_EQ(process.start(scratch(1)), expected);
  const int last = process.ask(scratch(1));
  EXPECT_EQ(process.device_of(last), waiting);
  process.finish(1);
  EXPECT_EQ(process.device_of(last), 2);
}

TEST(Placement, NearDataWaitsOnlySoLong) {
  Engine engine({.placement = Placement::near_data, .saturation = 1, .longest_wait = 50ms});
  Process process(engine, 2);
  const int holder = process.ask(reading(7, 1, only(1)));
  const int patient = process.ask(reading(7, 1));
  process.pass(49ms);
  EXPECT_EQ(process.device_of(patient), waiting);
  process.finish(holder);
  EXPECT_EQ(process.device_of(patient), 1);

  const int impatient = process.ask(reading(7, 1));
  process.pass(49ms);
  EXPECT_EQ(process.device_of(impatient), waiting);
  process.pass(1ms);
  EXPECT_EQ(process.device_of(impatient), 0);
}

TEST(Placement, BalancedWeighsLoadAgainstMovingData) {
  Engine engine({});
  Process process(engine, 2);
  const Demand small{.resident = {{DataId{1}, 12}}};
  process.run({.devices = only(1), .resident = small.resident});
  process.run(reading(2, 50, only(1)));
  EXPECT_EQ(process.start(small), 1);
  EXPECT_EQ(process.start(small), 0);
  for (int count = 0; count < 3; ++count) EXPECT_EQ(process.start(reading(2, 50)), 1);
  const int moved = process.ask(reading(2, 50));
  EXPECT_EQ(process.device_of(moved), waiting);
  process.pass(10ms);
  EXPECT_EQ(process.device_of(moved), 0);
}

TEST(Placement, BalancedQueuesManySmallTasksButFewLargeOnes) {
  Engine engine({.saturation = 1});
  Process process(engine, 2);
  for (int count = 0; count < 100; ++count) EXPECT_EQ(process.start({.bytes = 100}), count % 2);
  EXPECT_EQ(process.start(scratch(1)), waiting);
}

TEST(Placement, TheNewestCopyDrawsTasks) {
  Engine engine({});
  Process process(engine, 2);
  process.run(reading(1, 10, only(0)));
  process.run({.devices = only(1), .resident = {{DataId{1}, 10 * mib, true}}});
  EXPECT_EQ(process.start(reading(1, 10)), 1);
}

TEST(Placement, OrderDecidesWhetherASmallTaskOvertakes) {
  for (const TaskOrder order : {TaskOrder::fifo, TaskOrder::first_that_fits}) {
    Engine engine({.order = order});
    Process process(engine, 1);
    const int first = process.ask(scratch(60));
    const int large = process.ask(scratch(60));
    const int small = process.ask(scratch(10));
    EXPECT_EQ(process.device_of(large), waiting);
    EXPECT_EQ(process.device_of(small), order == TaskOrder::fifo ? waiting : 0);
    process.finish(first);
    EXPECT_EQ(process.device_of(large), 0);
    EXPECT_EQ(process.device_of(small), 0);
  }
}

TEST(Placement, EvictsAnyonesIdleDataLeastRecentlyUsedFirst) {
  Engine engine({});
  Process owner(engine, 1);
  Process other(engine, 1);
  owner.start(reading(9, 20));
  for (const int data : {1, 2, 3, 1}) owner.run(reading(data, 20));
  const int task = other.ask(scratch(50));
  EXPECT_EQ(other.device_of(task), waiting);
  EXPECT_EQ(owner.carry_out_evictions(), (std::vector{2, 3}));
  EXPECT_EQ(other.device_of(task), 0);
}

TEST(Placement, ATaskKeepsItsOwnDataAndCountsItOnce) {
  Engine engine({});
  Process process(engine, 1);
  for (const int data : {1, 2}) process.run(reading(data, 40));
  const ResidentUse own{DataId{1}, 40 * mib};
  const int task = process.ask({.bytes = 50 * mib, .resident = {own, own}});
  EXPECT_EQ(process.carry_out_evictions(), std::vector{2});
  EXPECT_EQ(process.device_of(task), 0);
}

TEST(Placement, DroppedDataGoesWithItsLastTask) {
  Engine engine({});
  Process process(engine, 1);
  const int user = process.ask(reading(1, 60));
  process.client().drop(DataId{1}, every_device);
  const int next = process.ask(scratch(60));
  EXPECT_EQ(process.device_of(next), waiting);
  process.finish(user);
  EXPECT_EQ(process.device_of(next), 0);
}

TEST(Placement, PinnedDataStaysAndBlocksNobodyForEver) {
  Engine engine({});
  Process process(engine, 2);
  const int user = process.ask({.resident = {{DataId{1}, 60 * mib, false, only(1)}}});
  EXPECT_EQ(process.device_of(user), 1);
  process.finish(user);
  EXPECT_EQ(process.start(scratch(60, only(1))), 1);
  EXPECT_TRUE(process.carry_out_evictions().empty());
}

TEST(Placement, AProcessThatLeavesFreesEverything) {
  Engine engine({});
  Process survivor(engine, 1);
  std::optional<Process> leaver(std::in_place, engine, 1);
  leaver->run(reading(1, 30));
  leaver->start(scratch(60));
  leaver->start(scratch(60));
  const int task = survivor.ask(scratch(100));
  EXPECT_EQ(survivor.device_of(task), waiting);
  leaver.reset();
  survivor.pass(0s);
  EXPECT_EQ(survivor.device_of(task), 0);
}

TEST(Placement, RefusesNonsense) {
  EXPECT_THROW(Engine({.saturation = 0}), ArgumentError);
  Engine engine({});
  EXPECT_THROW(Process(engine, 65), ArgumentError);
  Process process(engine, 1);
  EXPECT_THROW(process.ask(scratch(101)), MemoryError);
  EXPECT_THROW(process.ask({.bytes = ~0ULL, .resident = {{DataId{1}, 2}}}), MemoryError);
  EXPECT_THROW(process.ask(scratch(1, only(1))), ArgumentError);
  EXPECT_THROW(process.finish(0), ArgumentError);
  EXPECT_EQ(process.start(scratch(100)), 0);
}

TEST(Placer, EndsABoundedWaitByItself) {
  struct Notes final : Decisions {
    void place(TaskId task, std::size_t device) override {
      if (task == TaskId{2}) second.set_value(device);
    }
    void evict(DataId, std::size_t) override { ADD_FAILURE(); }
    std::promise<std::size_t> second;
  } notes;
  const SchedulingPolicy policy{.placement = Placement::near_data, .saturation = 1, .longest_wait = 5ms};
  Placer placer({{"a", 100 * mib}, {"b", 100 * mib}}, {.policy = policy, .socket = ""}, notes);
  placer.request(TaskId{1}, reading(1, 1));
  placer.request(TaskId{2}, reading(1, 1));
  EXPECT_EQ(notes.second.get_future().get(), 1U);
}

}  // namespace
}  // namespace skel::runtime::placement
