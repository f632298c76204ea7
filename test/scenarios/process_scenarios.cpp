#include <fmt/core.h>
#include <sys/socket.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "runtime/ipc/socket.hpp"
#include "runtime/placement/protocol.hpp"
#include "test/scenarios/process.hpp"
#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* ramp_of_60_mib = "ramp 61440";

void tell(Process& peer, std::initializer_list<std::string> commands) {
  for (const std::string& command : commands) ASSERT_EQ(peer.ask(command), "ok") << command;
}

/// The permissions, in octal, of the shared memory that a process made and that still exists.
Ints segments_made_by(pid_t process) {
  Ints modes;
  std::ifstream table("/proc/sysvipc/shm");
  EXPECT_TRUE(table.is_open());
  for (std::string line; std::getline(table, line);) {
    std::int64_t unused = 0;
    int mode = 0;
    pid_t creator = 0;
    if (std::istringstream(line) >> unused >> unused >> mode >> unused >> creator && creator == process)
      modes.push_back(mode % 1000);
  }
  return modes;
}

/// Gives `peer` a task that stays unfinished, and returns once the daemon has placed it.
void occupy(Daemon& daemon, Peer& peer, const std::string& ramp) {
  daemon.discard_output();
  tell(peer, {ramp});
  EXPECT_TRUE(mentions(daemon.read_line(), {fmt::format("process {}: a task goes to", peer.id())}));
}

/// Leaves `holder` with 60 of the device's 100 MiB, and `waiter`'s task 0 waiting for as much.
void contend(Daemon& daemon, Peer& holder, Peer& waiter) {
  ASSERT_EQ(holder.ask("daemon"), "yes");
  ASSERT_EQ(waiter.ask("daemon"), "yes");
  tell(holder, {"stall"});
  occupy(daemon, holder, ramp_of_60_mib);
  // The small task passes the large one, so the daemon has seen that, and has held it back.
  tell(waiter, {ramp_of_60_mib, "ramp 1"});
  EXPECT_EQ(waiter.ask("wait 1"), "0");
  EXPECT_EQ(waiter.ask("ready 0"), "no");
  EXPECT_EQ(waiter.ask("launches"), "1");
}

SKEL_TEST(Scenario22, TwoProcesses) {
  Environment tasks({.devices = here()});
  tasks.load_text("kernel void ramp(global float* out) { out[get_global_id(0)] = get_global_id(0); }");
  auto data = SharedBuffer<float>::create("ramp", 100);
  const SharedTask task(tasks.submit("ramp", {.global = 100}, shared_output<float>("ramp", 100)));

  Peer b(here().name());
  tell(b, {fmt::format("double-after ramp {} {}", task.process(), task.id())});
  for (std::size_t i = 0; i < 100; ++i) EXPECT_EQ(data[i], static_cast<float>(2 * i));

  data.detach();
  EXPECT_EQ(SharedBuffer<float>::attach("ramp")[99], 198);
  tell(b, {"detach"});
  EXPECT_TRUE(throws<ArgumentError>([] { SharedBuffer<float>::attach("ramp"); }, {"\"ramp\""}));
}

SKEL_TEST(Scenario23, SchedulingByMemory) {
  Daemon daemon;
  const std::string device = logical("@100MiB").name();
  Peer a(device);
  Peer b(device);
  contend(daemon, a, b);
  tell(a, {"resume"});
  EXPECT_EQ(a.ask("wait 0"), "0");
  EXPECT_EQ(b.ask("wait 0"), "0");

  tell(a, {"ramp 204800"});
  EXPECT_TRUE(mentions(a.ask("wait 1"), {"error: kernel ramp", "needs 209715200 bytes"}));
}

SKEL_TEST(Scenario23, ADeadClientHoldsNothing) {
  Daemon daemon;
  Peer a(logical("@100MiB").name());
  Peer b(logical("@100MiB").name());
  contend(daemon, a, b);
  a.end(SIGKILL);
  EXPECT_EQ(b.ask("wait 0"), "0");
}

SKEL_TEST(Scenario24, SchedulingByLoad) {
  Daemon daemon;
  const std::string devices = logical("*2").name();
  Peer b(devices);
  for (const int busy : {0, 1}) {
    Peer a(devices);
    tell(a, {fmt::format("stall {}", busy)});
    for (int task = 0; task < 4; ++task) occupy(daemon, a, fmt::format("ramp 1024 {}", busy));
    tell(b, {"ramp 1024"});
    EXPECT_EQ(b.ask(fmt::format("wait {}", busy)), std::to_string(1 - busy));
    tell(a, {"resume"});
    for (int task = 0; task < 4; ++task) EXPECT_EQ(a.ask(fmt::format("wait {}", task)), std::to_string(busy));
    EXPECT_EQ(a.ask("launches"), "4");
  }
  for (const std::string holder : {"1", "0", "1"}) {
    tell(b, {"send-resident " + holder});
    EXPECT_EQ(b.ask("double-resident"), holder);
  }
  EXPECT_EQ(b.ask("launches"), "5");
  EXPECT_EQ(stats().launches, 0);
}

SKEL_TEST(Scenario24, NoDaemon) {
  Daemon().end(SIGKILL);
  Environment tasks = environment_on(here());
  EXPECT_FALSE(tasks.uses_daemon());
  const Ints x{1, 2, 3, 4};
  const Ints y{10, 20, 30, 40};
  Ints out(4);
  tasks.submit("saxpy", {.global = 4}, 3, input(x), input(y), output(out)).wait();
  EXPECT_EQ(out, (Ints{13, 26, 39, 52}));
}

SKEL_TEST(DeadDaemon, WaitingTasksOutliveIt) {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    if (signal == SIGSTOP && !on("cpu")) continue;
    Daemon daemon;
    Peer a(logical("@100MiB").name());
    Peer b(logical("@100MiB").name());
    contend(daemon, a, b);
    kill(daemon.id(), signal);
    EXPECT_EQ(b.ask("wait 0"), "0");
    EXPECT_EQ(b.ask("daemon"), "no");
    tell(a, {"resume"});
    EXPECT_EQ(a.ask("wait 0"), "0");
  }
}

TEST(Daemon, HasAPrivateSocketAndRemovesIt) {
  Daemon daemon;
  const std::string socket = scratch_path("sched");
  EXPECT_EQ(fs::status(socket).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THROW(Daemon(), std::runtime_error) << "a second one must leave the socket to the first";
  EXPECT_TRUE(Environment({.devices = "cpu"}).uses_daemon());
  EXPECT_FALSE(Environment({.devices = "cpu", .scheduling = {.socket = ""}}).uses_daemon());
  EXPECT_EQ(daemon.end(SIGTERM), 0);
  EXPECT_FALSE(fs::exists(socket));
}

TEST(Daemon, DropsOnlyTheSenderOfAGarbledMessage) {
  using namespace runtime::placement;
  const Daemon daemon;
  Peer bystander("cpu");
  ASSERT_EQ(bystander.ask("daemon"), "yes");

  const auto expect_hang_up = [](Channel& channel) {
    const Clock::time_point deadline = Clock::now() + std::chrono::minutes(1);
    do {
      ASSERT_LT(Clock::now(), deadline);
      channel.flush();
      std::array events{channel.events()};
      wait_for(events, deadline);
    } while (channel.receive());
  };
  using Words = std::vector<std::uint64_t>;
  for (const Words& words : {Words{99, 0}, Words{0, ~0ULL}, Words{0, 1, 12345}, Words{2, 1, 7}}) {
    runtime::ipc::Descriptor socket = runtime::ipc::connect_to(scratch_path("sched"));
    ASSERT_GT(send(socket.get(), words.data(), std::span(words).size_bytes(), MSG_NOSIGNAL), 0);
    Channel channel(std::move(socket));
    expect_hang_up(channel);
  }
  for (const Message& nonsense : {Message(Finish{TaskId{1}}), Message(Place{}), Message(Hello{})}) {
    Channel channel(runtime::ipc::connect_to(scratch_path("sched")));
    channel.send(Hello{{{"cpu", 1 << 20}}});
    channel.send(nonsense);
    expect_hang_up(channel);
  }
  const runtime::ipc::Descriptor half_a_message = runtime::ipc::connect_to(scratch_path("sched"));
  ASSERT_EQ(send(half_a_message.get(), "\0\0\0", 3, MSG_NOSIGNAL), 3);

  tell(bystander, {"ramp 1"});
  EXPECT_EQ(bystander.ask("wait 0"), "0");
  EXPECT_EQ(bystander.ask("daemon"), "yes");
}

TEST(Daemon, OneThatTalksNonsenseIsLeft) {
  const runtime::ipc::Listener impostor(scratch_path("sched"));
  Peer peer("cpu");
  std::array events{pollfd{.fd = impostor.socket().get(), .events = POLLIN}};
  runtime::placement::wait_for(events, runtime::placement::Clock::now() + std::chrono::minutes(1));
  runtime::placement::Channel channel(impostor.accept());
  channel.send(runtime::placement::Hello{});
  channel.flush();
  ASSERT_EQ(peer.ask("daemon"), "yes");

  tell(peer, {"ramp 1"});
  channel.send(runtime::placement::Place{.device = 77});
  channel.flush();
  EXPECT_EQ(peer.ask("wait 0"), "0");
  EXPECT_EQ(peer.ask("daemon"), "no");
}

TEST(Sharing, AKilledOwnerHangsNobodyAndLeavesNothing) {
  Peer owner("cpu");
  tell(owner, {"create orphan", "stall", "ramp-shared"});
  {
    const SharedTask task = SharedTask::attach(owner.id(), std::stoull(owner.ask("share")));
    const auto data = SharedBuffer<float>::attach("orphan");
    EXPECT_FALSE(task.is_ready());
    EXPECT_EQ(segments_made_by(owner.id()), (Ints{600, 600, 600}));
    owner.end(SIGKILL);
    EXPECT_TRUE(throws<Error>([&] { task.wait(); }, {"ended before"}));
    EXPECT_EQ(data.read(), std::vector<float>(100));
  }
  EXPECT_EQ(segments_made_by(owner.id()), Ints{});
  EXPECT_TRUE(throws<ArgumentError>([] { SharedBuffer<float>::attach("orphan"); }));
  EXPECT_TRUE(throws<ArgumentError>([&] { SharedTask::attach(owner.id(), 0); }, {"has ended"}));
}

TEST(Sharing, TheNextProcessRemovesNamesThatWereLeft) {
  Peer killed("cpu");
  tell(killed, {"create left"});
  killed.end(SIGKILL);
  ASSERT_TRUE(fs::is_symlink(scratch_path("buffer1.left")));
  Peer next("cpu");
  tell(next, {"create other", "detach"});
  EXPECT_FALSE(fs::is_symlink(scratch_path("buffer1.left")));
}

TEST(Sharing, NamesTypesAndSizesAreChecked) {
  for (const std::string& name : {std::string("../a b/é%41"), std::string("a\0b", 3), std::string(80, '/')}) {
    auto made = SharedBuffer<int>::create(name, 3);
    made.write({1, 2, 3});
    EXPECT_EQ(SharedBuffer<int>::attach(name, 3).read(), (Ints{1, 2, 3}));
    EXPECT_TRUE(throws<ArgumentError>([&] { SharedBuffer<int>::attach(name, 4); }));
    EXPECT_TRUE(throws<ArgumentError>([&] { SharedBuffer<float>::attach(name); }));
  }
  const auto old = SharedBuffer<int>::create("twice", 2);
  const auto replacement = SharedBuffer<double>::create("twice", 0);
  EXPECT_EQ(old.read(), (Ints{0, 0}));
  EXPECT_TRUE(SharedBuffer<double>::attach("twice").empty());
  EXPECT_TRUE(throws<ArgumentError>([] { SharedBuffer<int>::attach("twice"); }, {"double", "int"}));
  EXPECT_TRUE(throws<ArgumentError>([] { SharedBuffer<int>::create("", 1); }, {"1 to 80"}));
  EXPECT_TRUE(throws<ArgumentError>([] { SharedBuffer<int>::create(std::string(81, 'a'), 1); }, {"not 81"}));
  EXPECT_TRUE(throws<MemoryError>([] { SharedBuffer<int>::create("huge", SIZE_MAX / 2); }, {"huge"}));
}

SKEL_TEST(SharedTasks, OwnTasksAreOrderedAndFailuresArrive) {
  Environment tasks = environment_on(logical("@19MiB"), 2);
  const auto data = SharedBuffer<int>::create("ordered", 1);
  for (int i = 0; i < 20; ++i) tasks.submit("affine", {.global = 1}, shared_in_out<int>("ordered", 1), 2, 1);
  EXPECT_EQ(data.item(), (1 << 20) - 1);

  Ints too_large(8 << 20);
  const SharedTask failing(tasks.submit("store_id", {.global = 1}, output(too_large)));
  EXPECT_TRUE(throws<MemoryError>([&] { SharedTask::attach(failing.process(), failing.id()).wait(); },
                                  {"shared task", "store_id"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { SharedTask::attach(failing.process(), failing.id() + 1); }));
}

}  // namespace
}  // namespace skel::test
