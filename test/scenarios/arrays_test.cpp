#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

void add(const Buffer<int>& values, int term) {
  Program(common_kernels).kernel("affine", values, 1, term).launch({values.size()});
}

SKEL_TEST(BuffersAndArrays, ConvertWithNoCopy) {
  const DeviceScope scope(logical("@7MiB"));
  const Buffer<int> buffer(current_device(), {1, 2, 3, 4, 5, 6});
  const Buffer<int> out(current_device(), 6);
  reset_stats();
  const Array<int> x = to_array(buffer, {2, 3});
  const Buffer<int> back = to_buffer(x);
  Program(common_kernels).kernel("saxpy", 2, buffer, back, out).launch({6});
  EXPECT_EQ(stats().allocations, 0);
  EXPECT_EQ(stats().bytes_copied, 0);
  EXPECT_EQ(stats().launches, 1);
  EXPECT_TRUE(holds(x, {2, 3}, {1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(out.read(), (Ints{3, 6, 9, 12, 15, 18}));
  EXPECT_TRUE(throws<ShapeError>([&] { to_array(buffer, {2, 2}); }, {"to_array", "has 6"}));
  EXPECT_TRUE(holds(to_array(to_buffer(Array<int>())), {}));
}

SKEL_TEST(BuffersAndArrays, AKernelComesBetweenLazyOperations) {
  const Array<int> x{1, 2, 3};
  const Array<int> doubled = x + x;
  Buffer<int> buffer = to_buffer(doubled);
  add(buffer, 100);
  const NativeHandle address = buffer.native();
  const Array<int> first = to_array(buffer);
  const Array<int> pending = first + first;
  add(buffer, 1000);
  const Array<int> second = to_array(buffer);
  buffer.clear();
  EXPECT_EQ(buffer.native(), address);
  EXPECT_TRUE(holds(pending, {204, 208, 212}));
  EXPECT_TRUE(holds(first, {102, 104, 106}));
  EXPECT_TRUE(holds(second, {1102, 1104, 1106}));
  EXPECT_TRUE(holds(doubled, {2, 4, 6}));
}

SKEL_TEST(BuffersAndArrays, NeitherTakesTheOthersMemory) {
  const Buffer<int> buffer(here(), {1, 2, 3});
  Array<int> x = to_array(buffer);
  const Buffer<int> twin = to_buffer(x);
  x = x + x;
  eval(x);
  add(twin, 5);
  EXPECT_EQ(buffer.read(), (Ints{1, 2, 3}));
  EXPECT_EQ(twin.read(), (Ints{6, 7, 8}));

  const Array<int> tail = to_array(buffer.slice(1, 3));
  const Array<int> wrapped = to_array(Buffer<int>::wrap(here(), twin.native(), 3));
  add(buffer, 1);
  add(Buffer<int>::wrap(here(), twin.native(), 3), 1);
  EXPECT_TRUE(holds(tail, {2, 3}));
  EXPECT_TRUE(holds(wrapped, {6, 7, 8}));
  EXPECT_EQ(twin.read(), (Ints{7, 8, 9}));
}

SKEL_TEST(BuffersAndArrays, BorrowersKeepTheirValuesWhateverWritesTheHost) {
  Environment tasks = environment_on(here());
  Ints host{1, 2, 3};
  const DeviceScope scope("cpu");
  std::vector<Array<int>> versions{borrow(host)};
  tasks.submit("affine", {.global = 3}, in_out(host), 1, 1).wait();
  versions.push_back(borrow(host));
  tasks.submit("affine", {.global = 3}, in_out(host).resident().dynamic().done(), 1, 1).wait();
  versions.push_back(borrow(host));
  tasks.submit("affine", {.global = 3}, Buffer<int>::wrap(host), 1, 1).wait();
  versions.push_back(borrow(host));
  to_buffer(versions.back()).clear();
  Buffer<int>(here(), {5, 6, 7}).read(host);
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(holds(versions[i], {1 + i, 2 + i, 3 + i}));
  EXPECT_EQ(host, (Ints{5, 6, 7}));
}

SKEL_TEST(BuffersAndArrays, ConversionsAndKernelsWaitForTasks) {
  Environment tasks = environment_on(logical(",cpu@19MiB"));
  const Buffer<int> buffer(here(), {0, 10});
  std::vector<Array<int>> versions;
  for (int i = 0; i < 10; ++i) {
    tasks.submit("affine", {.global = 2, .device = tasks.devices()[i % 2]}, buffer, 1, 1);
    if (i % 3 == 0) add(buffer, 0);
    versions.push_back(to_array(buffer));
  }
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(holds(versions[i], {1 + i, 11 + i}));
}

TEST(ArraysOfHostBuffers, KeepTheirValues) {
  Environment tasks({.devices = "cpu"});
  Ints values{1, 2};
  auto registered = tasks.register_buffer(values);
  const Array<int> before = to_array(registered);
  values[0] = 100;
  EXPECT_TRUE(registered.invalidate());
  EXPECT_TRUE(holds(before, {1, 2}));

  auto shared = SharedBuffer<int>::create("snapshot", 2);
  int* const as_another_process_sees_it = shared.host().data();
  const Array<int> zeros = to_array(shared);
  *as_another_process_sees_it = 5;
  EXPECT_TRUE(holds(zeros, {0, 0}));
}

}  // namespace
}  // namespace skel::test
