#include <numeric>
#include <thread>

#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

/// Two devices of one kind, and the one under test beside a part of the CPU.
std::vector<Device> pairs() { return {logical("*2"), logical(",cpu@19MiB")}; }

SKEL_TEST(Scenario12, Environment) {
  const Environment everything({.workers = 2});
  ASSERT_FALSE(everything.devices().empty());
  std::vector<Device> devices = everything.devices();
  devices.push_back(here());
  for (const Device& present : devices) {
    const DeviceInfo info = present.info();
    EXPECT_NE(info.name, "");
    EXPECT_GT(info.memory_bytes, 0U);
    EXPECT_EQ(info.dimensions, 3);
  }

  for (const bool pin_workers : {false, true}) {
    Ints ids(100'000);
    {
      Environment tasks({.workers = 2, .pin_workers = pin_workers, .devices = here()});
      tasks.load_text(common_kernels);
      tasks.submit("store_id", {.global = ids.size()}, output(ids));
    }
    Ints expected(ids.size());
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_TRUE(ids == expected);
  }
  EXPECT_TRUE(throws<ArgumentError>([] { Environment({.workers = 0}); }, {"workers", "not 0"}));
}

int answer_of(Environment& tasks, const char* kernel) {
  int answer = 0;
  tasks.submit(kernel, {.global = 1}, output(answer)).wait();
  return answer;
}

SKEL_TEST(Scenario13, Programs) {
  const std::string path = write_file(
      "mode.cl", "kernel void mode(global int* out) {\n#ifdef FAST\n*out = 1;\n#else\n*out = 2;\n#endif\n}");
  Environment tasks({.devices = here()});
  tasks.load(path, {.compiler_arguments = "-D FAST"});
  EXPECT_EQ(answer_of(tasks, "mode"), 1);
  tasks.load(path);
  tasks.load(write_file("three.cl", "kernel void three(global int* out) { *out = 3; }"));
  EXPECT_EQ(answer_of(tasks, "mode"), 2);
  EXPECT_EQ(answer_of(tasks, "three"), 3);

  const Program fast = Program::load(path, {.compiler_arguments = "-D FAST"});
  for (const ProgramKind kind : {ProgramKind::intermediate, ProgramKind::binary}) {
    fast.save(scratch_path("mode.saved"), kind);
    Environment later({.devices = here()});
    later.load(scratch_path("mode.saved"), {.kind = kind});
    EXPECT_EQ(answer_of(later, "mode"), 1);
  }

  EXPECT_TRUE(
      throws<FileError>([&] { tasks.load(scratch_path("absent.cl")); }, {"absent.cl", "No such file"}));
  EXPECT_TRUE(throws<FileError>([&] { tasks.load("/dev/zero"); }, {"64 MiB"}));
  EXPECT_TRUE(throws<DeviceError>([&] { tasks.load(path, {.kind = ProgramKind::dataflow}); }, {"dataflow"}));
  EXPECT_TRUE(
      throws<DeviceError>([&] { Environment({.devices = "cpu"}).load(path, {.kind = ProgramKind::cuda}); },
                          {"mode.cl", "CUDA C++"}));
}

SKEL_TEST(Scenario14, Slices) {
  Environment tasks = environment_on(here());
  const Ints x{1, 2, 3, 4};
  const Ints y{10, 20, 30, 40};
  Ints out(4);
  Task saxpy("saxpy", 4);
  saxpy.add(input(3)).add(input(x).read_only()).add(input(y)).add(output(out).write_only());
  tasks.submit(saxpy, {.global = {4, 1, 1}}).wait();
  EXPECT_EQ(out, (Ints{13, 26, 39, 52}));

  Ints values{1, 2};
  tasks.submit("affine", {.global = 2}, input(values), 1, 1).wait();
  EXPECT_EQ(values, (Ints{1, 2}));
  tasks.submit("affine", {.global = 2}, in_out(values), 1, 1).wait();
  EXPECT_EQ(values, (Ints{2, 3}));
}

SKEL_TEST(Scenario15, Scalars) {
  Environment tasks = environment_on(here());
  const Ints values{1, 2, 3, 4};
  int sum = 0;
  int answer = 21;
  tasks.submit("total", {.global = 1}, input(values), 4, output(sum));
  tasks.submit("affine", {.global = 1}, in_out(answer), 2, 0);
  tasks.wait();
  EXPECT_EQ(sum, 10);
  EXPECT_EQ(answer, 42);
}

SKEL_TEST(Scenario16, TaskShape) {
  Environment tasks = environment_on(logical(",cpu@19MiB"));
  Ints expected(24);
  std::iota(expected.begin(), expected.end(), 0);
  Ints out(24);
  tasks
      .submit("store_position", {.global = {4, 3, 2}, .local = {2, 1, 1}, .device = tasks.devices()[0]},
              output(out))
      .wait();
  EXPECT_EQ(out, expected);

  const Future on_cpu =
      tasks.submit("store_id", {.global = 24, .device_class = DeviceClass::cpu}, output(out));
  EXPECT_EQ(on_cpu.device().info().device_class, DeviceClass::cpu);
  EXPECT_TRUE(on_cpu.is_ready());

  EXPECT_TRUE(throws<DeviceError>(
      [&] { tasks.submit("store_id", {.global = 24, .device_class = DeviceClass::fpga}, output(out)); },
      {"store_id", "fpga"}));
  Task affine("affine", 3);
  affine.add(in_out(out)).add(1);
  EXPECT_TRUE(throws<ArgumentError>([&] { tasks.submit(affine, {.global = 1}); },
                                    {"affine", "3 arguments", "has 2"}));
  EXPECT_TRUE(throws<ArgumentError>([&] { affine.add(1).add(1); }, {"affine", "3 arguments"}));
}

SKEL_TEST(Scenario17, ManyTasks) {
  Environment tasks = environment_on(here(), 2);
  Ints squares(1000);
  std::vector<Future> futures(1000);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int first = 0; first < 1000; first += 250)
    threads.emplace_back([&, first] {
      for (int i = first; i < first + 250; ++i)
        futures[i] = tasks.submit("square", {.global = 1}, i, output(squares[i]));
    });
  for (std::thread& thread : threads) thread.join();
  for (int i = 999; i >= 0; --i) {
    futures[i].wait();
    ASSERT_EQ(squares[i], i * i);
  }
  EXPECT_EQ(std::reduce(squares.begin(), squares.end()), 332833500);
  EXPECT_EQ(stats().launches, 1000);
}

SKEL_TEST(Scenario18, ResidentInput) {
  // The plain CPU counts no transfers.
  Environment tasks = environment_on(logical("@18MiB"));
  Ints values{1, 2, 3};
  for (int i = 0; i < 10; ++i) EXPECT_EQ(sum_of_three(tasks, input(values).resident()), 6);
  EXPECT_EQ(stats().transfers, 1 + 10) << "one upload, and ten sums";
  EXPECT_EQ(tasks.resident_bytes(), 12U);

  std::ranges::copy(Ints{4, 5, 6}, values.begin());
  EXPECT_EQ(sum_of_three(tasks, input(values).resident().invalid().invalid(false)), 6);
  EXPECT_EQ(sum_of_three(tasks, input(values).resident().invalid()), 15);
  EXPECT_EQ(sum_of_three(tasks, input(values).resident().done()), 15);
  EXPECT_EQ(tasks.resident_bytes(), 0U);
}

SKEL_TEST(Scenario18, RegisteredInput) {
  Environment tasks = environment_on(here());
  Ints values{1, 2, 3};
  RegisteredBuffer<int> registered = tasks.register_buffer(values);
  EXPECT_EQ(sum_of_three(tasks, registered), 6);
  values[0] = 11;
  EXPECT_EQ(sum_of_three(tasks, input(values).resident()), 6);
  {
    const Buffer<int> second = registered.slice(0, 1);
    EXPECT_FALSE(registered.invalidate());
    EXPECT_FALSE(registered.unregister());
  }
  EXPECT_TRUE(registered.invalidate());
  EXPECT_EQ(sum_of_three(tasks, registered), 16);
  EXPECT_EQ(tasks.resident_bytes(), 12U);
  EXPECT_TRUE(registered.unregister());
  EXPECT_EQ(tasks.resident_bytes(), 0U);
}

SKEL_TEST(Scenario19, DynamicData) {
  for (const Device& pair : pairs()) {
    Environment tasks = environment_on(pair);
    Ints values{0, 10};
    for (int i = 0; i < 10; ++i)
      tasks.submit("affine", {.global = 2, .device = tasks.devices()[i % 2]},
                   input(values).resident().dynamic(), 1, 1);
    tasks.wait();
    EXPECT_EQ(values, (Ints{0, 10}));
    tasks.transfer({}, output(values).resident().dynamic()).wait();
    EXPECT_EQ(values, (Ints{10, 20}));
  }
}

SKEL_TEST(Scenario20, SubBuffers) {
  for (const Device& devices : {here(), logical("*2")}) {
    Environment tasks = environment_on(devices, 2);
    Ints values(8);
    const RegisteredBuffer<int> root = tasks.register_buffer(values, {.dynamic = true});
    const Buffer<int> tail = root.slice(4, 8);
    tasks.submit("affine", {.global = 6, .device = tasks.devices().front()}, root.slice(0, 6), 1, 1);
    tasks.submit("affine", {.global = 4, .device = tasks.devices().back()}, tail, 5, 0);
    tasks.transfer({}, output(root)).wait();
    EXPECT_EQ(values, (Ints{1, 1, 1, 1, 5, 5, 0, 0}));

    EXPECT_EQ(tail.slice(1, 3).offset(), 5U);
    EXPECT_EQ(tail.slice(1, 3).size(), 2U);
    EXPECT_TRUE(throws<IndexError>([&] { root.slice(6, 9); }, {"[6, 9)", "8 elements"}));
  }
}

SKEL_TEST(Scenario21, Transfer) {
  for (const Device& pair : pairs()) {
    Environment tasks = environment_on(pair);
    const Ints values{5, 6, 7};
    tasks.transfer({.copies = 2}, input(values).resident()).wait();
    EXPECT_EQ(tasks.resident_bytes(), 2 * 12U);
    for (const Device& member : tasks.devices()) {
      const Buffer<int> sum(member, 1);
      reset_stats();
      tasks.submit("total", {.global = 1, .device = member}, input(values).resident(), 3, sum).wait();
      EXPECT_EQ(stats().transfers, 0);
      EXPECT_EQ(sum.item(), 18);
    }
  }
}

}  // namespace
}  // namespace skel::test
