#include <memory>
#include <skel/device_info.hpp>
#include <tuple>
#include <utility>

#include "runtime/opencl/loader.hpp"
#include "test/interop/foreign.hpp"

#define SKEL_SKIP_WITHOUT_STREAMS() \
  if (on_group() || !(on("cuda") || on("opencl"))) GTEST_SKIP() << "only CUDA and OpenCL have streams"

namespace skel::test {
namespace {

constexpr std::size_t count = 64;

/// Stands for another library. A logical device has a queue of its own, in its hardware's context.
struct Caller {
  /// Copies after tens of milliseconds, so that work which is not held back overtakes it.
  Kernel late_copy(NativeHandle from, NativeHandle to) const {
    return program.kernel("late_copy", Buffer<int>::wrap(device, from, count),
                          Buffer<int>::wrap(device, to, count), is_gpu ? 10'000'000 : 1'000'000);
  }

  bool is_gpu = current_device().info().device_class == DeviceClass::gpu;
  Device device = current_device().name() + "@64MiB";
  NativeHandle stream = native_queue(device).queue;
  Program program{R"(
      kernel void late_copy(volatile global const int* from, global int* to, int trips) {
        uint state = get_global_id(0) + 1;
        for (int k = 0; k < trips; ++k) state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        to[get_global_id(0)] = from[state == 0 ? 0 : get_global_id(0)];
      })",
                  {.device = device, .size = count}};
};

/// Compiles what the tests run, which would otherwise take longer than the race.
void warm_increment(const Strided<int>& memory) { to_vector(borrow(memory) + 1); }

std::vector<int> rising_from(int first) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

SKEL_CORE_TEST(Streams, SkelReadsAfterTheCallersWrite) {
  SKEL_SKIP_WITHOUT_STREAMS();
  const Caller caller;
  const Buffer<int> source(current_device(), rising_from(100));
  const Foreign<int> foreign(count);
  Strided<int> memory = foreign.at(0, {count});
  warm_increment(memory);
  memory.stream = caller.stream;
  caller.late_copy(source.native(), memory.data).launch();
  EXPECT_TRUE(holds(borrow(memory) + 1, rising_from(101)));
}

SKEL_CORE_TEST(Streams, SkelWritesAfterTheCallersRead) {
  SKEL_SKIP_WITHOUT_STREAMS();
  const Caller caller;
  const Buffer<int> seen(caller.device, count);
  const Foreign<int> foreign(count);
  Strided<int> memory = foreign.at(0, {count});
  copy_to(iota<int>(count) + 7, memory);
  memory.stream = caller.stream;
  caller.late_copy(memory.data, seen.native()).launch();
  copy_to(iota<int>(count) + 50, memory);
  EXPECT_EQ(seen.read(), rising_from(7));
  EXPECT_EQ(foreign.buffer.read(), rising_from(50));
}

SKEL_CORE_TEST(Streams, TheCallerReadsAfterSkelsWrite) {
  SKEL_SKIP_WITHOUT_STREAMS();
  const Caller caller;
  const auto slowly = [&](int first) {
    const auto step = [](auto, auto state) { return std::tuple(state * 1664525 + 1013904223); };
    const auto late = [&](auto value) {
      return value +
             cast<int>(std::get<0>(for_loop(0, caller.is_gpu ? 10'000'000 : 1'000'000, step, value)) == 1);
    };
    return map(late, iota<int>(count) + first);
  };
  const auto read_by_caller = [&](NativeHandle memory) {
    return Buffer<int>::wrap(caller.device, memory, count).read();
  };
  const Foreign<int> foreign(count);
  Strided<int> memory = foreign.at(0, {count});
  memory.stream = caller.stream;
  for (const int first : {100, 200}) {
    copy_to(slowly(first), memory);
    EXPECT_EQ(read_by_caller(memory.data), rising_from(first));
    const Strided<const int> lent = lend(slowly(-first), caller.stream);
    EXPECT_EQ(read_by_caller(lent.data), rising_from(-first));
  }
}

SKEL_CORE_TEST(Streams, LentMemoryIsNotReusedUnderTheCaller) {
  SKEL_SKIP_WITHOUT_STREAMS();
  const Caller caller;
  const Buffer<int> seen(caller.device, count);
  Strided<const int> lent = lend(iota<int>(count) + 7, caller.stream);
  const NativeHandle memory = lent.data;
  caller.late_copy(memory, seen.native()).launch();
  lent = {};
  EXPECT_EQ(lend(iota<int>(count) + 50).data, memory);
  EXPECT_EQ(seen.read(), rising_from(7));
}

SKEL_CORE_TEST(Streams, AnOwnerOutlastsQueuedWork) {
  SKEL_SKIP_WITHOUT_STREAMS();
  const Caller caller;
  const Foreign<int> foreign(count);
  const Buffer<int> spare(caller.device, count);
  Strided<int> memory = foreign.at(0, {count});
  warm_increment(memory);
  memory.stream = caller.stream;
  const Device third = current_device().name() + "@32MiB";
  bool is_released = false;
  memory.owner = std::shared_ptr<void>(nullptr, [&](void*) {
    Buffer<int>::wrap(third, foreign.buffer.native(), count).write(rising_from(-999));
    third.synchronize();
    is_released = true;
  });
  caller.late_copy(spare.native(), spare.native()).launch();
  const Array<int> y = borrow(std::exchange(memory, {})) + 1;
  eval(y);
  EXPECT_TRUE(holds(y, rising_from(1)));
  synchronize();
  EXPECT_TRUE(is_released);
}

SKEL_CORE_TEST(Streams, DriversRefuseMemoryThatIsNotTheirs) {
  SKEL_SKIP_WITHOUT_STREAMS();
  if (on("cuda")) {
    const std::vector<int> values(4);
    EXPECT_TRUE(throws<ArgumentError>(
        [&] { borrow(Strided<const int>{.data = values.data(), .shape = {4}, .device = current_device()}); },
        {"borrow: ", "is not memory that cuda"}));
    return;
  }
  const runtime::opencl::Loader& loader = runtime::opencl::Loader::instance();
  cl_mem object = loader.create_buffer(native_queue(current_device()).context.as<cl_context>(),
                                       CL_MEM_READ_WRITE, 40, nullptr, nullptr);
  const std::shared_ptr<void> owner(object, [&loader](cl_mem own) { loader.release_buffer(own); });
  Strided<int> memory{
      .data = NativeHandle(object), .shape = {10}, .device = current_device(), .owner = owner};
  copy_to(iota<int>(10), memory);
  EXPECT_EQ(item(sum(borrow(memory))), 45);
  memory.byte_offset = 4;
  EXPECT_TRUE(throws<ArgumentError>([&] { borrow(memory); }, {"44 bytes", "cl_mem has 40"}));
  memory.strides = {-1};
  EXPECT_TRUE(throws<ArgumentError>([&] { borrow(memory); }, {"before the start"}));
}

}  // namespace
}  // namespace skel::test
