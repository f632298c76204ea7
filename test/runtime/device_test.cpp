// Drives each device with a hand-written kernel, so that a fault here is not the compiler's.

#include <cfenv>
#include <numeric>
#include <thread>

#include "runtime/device/counters.hpp"
#include "runtime/plan/call.hpp"
#include "test/runtime/each_device.hpp"
#include "test/runtime/example_plan.hpp"
#include "test/runtime/outcomes.hpp"

namespace skel::test {
namespace {

using namespace runtime;
using Integers = std::vector<std::int64_t>;

Integers counting(std::int64_t count, std::int64_t first) {
  Integers values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Executable load_example(Device& device) { return {example_plan(device.target().backend), device}; }

DeviceArray call_example(const Executable& example, std::int64_t length, const Buffer& buffer) {
  const DeviceArray input{ScalarType::I64, {length}, buffer};
  return call(example, {&input, 1}).at(0);
}

SKEL_ON_EACH_DEVICE(Devices);

TEST_P(Devices, CopiesKeepTheirValues) {
  // Enough small writes to go round a staging buffer, then some too large for it.
  Integers lengths(60, 5001);
  lengths.insert(lengths.end(), {0, 1, 8192, 8193, 300'000});
  std::vector<Buffer> buffers;
  for (const std::int64_t length : lengths) buffers.push_back(upload(counting(length, std::ssize(buffers))));
  for (int i = 0; i < std::ssize(buffers); ++i)
    EXPECT_EQ(download<std::int64_t>(buffers[i]), counting(lengths[i], i));
}

TEST_P(Devices, TicketsStartAtZero) {
  EXPECT_EQ(download<std::uint32_t>(device().tickets()), std::vector<std::uint32_t>(ticket_count));
}

TEST_P(Devices, RunsAPlanAndKeepsItsInput) {
  const Executable example = load_example(device());
  for (const std::int64_t length : {0, 1, 99}) {
    const Buffer input = upload(counting(length, -5));
    reset_counters();
    const DeviceArray output = call_example(example, length, input);
    EXPECT_EQ(counters().launches, length == 0 ? 0 : 2);
    EXPECT_EQ(output.extents, Integers{length});
    EXPECT_EQ(download<std::int64_t>(output.buffer), counting(length, 103));
    EXPECT_EQ(download<std::int64_t>(input), counting(length, -5));
  }
}

TEST_P(Devices, ThreadsShareAPlan) {
  const Executable example = load_example(device());
  std::vector<std::jthread> threads(3);
  for (std::int64_t first = 0; std::jthread & thread : threads)
    thread = std::jthread([&, first = first++] {
      Buffer values = upload(counting(50, first));
      for (int i = 0; i < 100; ++i) values = call_example(example, 50, values).buffer;
      EXPECT_EQ(download<std::int64_t>(values), counting(50, first + 10800));
    });
}

TEST_P(Devices, OverwritesOnlyAnExpendableInput) {
  const Executable example = load_example(device());
  Integers values{10};
  values.resize(example.plan().formulas.value_count());
  example.plan().formulas.evaluate(values);
  for (const bool is_expendable : {false, true}) {
    std::vector<Buffer> slots{upload(counting(10, 0)), {}, {}, {}};
    example.run(device(), values, slots, {is_expendable});
    EXPECT_EQ(slots[0] == slots[1], is_expendable);
    EXPECT_EQ(download<std::int64_t>(slots[1]), counting(10, 108));
  }
}

TEST_P(Devices, CallNamesWhatIsWrongWithAnInput) {
  const Executable example = load_example(device());
  const Buffer buffer = upload(counting(100, 0));
  const auto calling = [&](const DeviceArray& input) {
    return [&example, input] { call(example, {&input, 1}); };
  };
  EXPECT_TRUE(fails_with<Error>("takes 1 input, but got 0", [&] { call(example, {}); }));
  EXPECT_TRUE(fails_with<Error>("has type f64", calling({ScalarType::F64, {5}, buffer})));
  EXPECT_TRUE(fails_with<ShapeError>("takes rank 1", calling({ScalarType::I64, {5, 2}, buffer})));
  EXPECT_TRUE(fails_with<ShapeError>("negative", calling({ScalarType::I64, {-1}, buffer})));
  EXPECT_TRUE(fails_with<ShapeError>("overflows", calling({ScalarType::I64, {INT64_MAX}, buffer})));
  EXPECT_TRUE(fails_with<ShapeError>("its buffer has 800", calling({ScalarType::I64, {101}, buffer})));
  EXPECT_TRUE(fails_with<ShapeError>("fewer than 100", calling({ScalarType::I64, {100}, buffer})));
  EXPECT_TRUE(fails_with<DeviceError>("is not on",
                                      calling({ScalarType::I64, {1}, open_device("reference").allocate(8)})));
}

TEST_P(Devices, WorksAfterErrors) {
  KernelImage absent = add_kernel(device().target().backend);
  absent.name = "absent_kernel";
  EXPECT_TRUE(fails_with<CompileError>(absent.name, [&] { device().load(absent); }));
  EXPECT_TRUE(fails_with<MemoryError>(device().name(), [&] { device().allocate(std::size_t{1} << 45); }));
  EXPECT_EQ(download<std::int64_t>(call_example(load_example(device()), 3, upload(counting(3, 0))).buffer),
            counting(3, 108));
}

TEST_P(Devices, DriversRaiseNoFloatingPointFlags) {
  std::feclearexcept(FE_ALL_EXCEPT);
  download<std::int64_t>(call_example(load_example(device()), 90, upload(counting(300'000, 0))).buffer);
  device().pool().trim(0);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST_P(Devices, OnlyTheCpuWorksAfterFork) {
  const Executable example = load_example(device());
  const auto computes = [&] {
    return download<std::int64_t>(call_example(example, 90, upload(counting(90, 0))).buffer) ==
           counting(90, 108);
  };
  ASSERT_TRUE(computes());
  EXPECT_TRUE(holds_after_fork([&]() -> bool {
    synchronize_all();
    return device().has_host_memory() ? computes()
                                      : static_cast<bool>(fails_with<DeviceError>("after fork", computes));
  }));
  EXPECT_TRUE(computes());
}

TEST(Registry, NamesWhatIsWrongWithADeviceOrTarget) {
  for (const char* text : {"", "gpu", "cpu:0", "cuda:", "cuda:-1", "opencl:first"})
    EXPECT_TRUE(fails_with<DeviceError>("unknown device", [&] { open_device(text); })) << text;
  for (const char* text : {"cuda:99", "opencl:99"})
    EXPECT_TRUE(fails_with<DeviceError>("there is no device", [&] { open_device(text); })) << text;
  for (const char* text : {"", "cpu:", "cuda:90", "cuda:sm_", "opencl:0", "reference"})
    EXPECT_TRUE(fails_with<DeviceError>("unknown target", [&] { parse_target(text); })) << text;
  for (const char* text : {"cpu", "cpu:x86-64-v3", "cuda:sm_90", "opencl"})
    EXPECT_EQ(to_string(parse_target(text)), text);
}

}  // namespace
}  // namespace skel::test
