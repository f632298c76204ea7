#include <array>
#include <thread>

#include "test/scenarios/scenario.hpp"

namespace skel::test {
namespace {

void check_clearing() {
  const Ints values{1, 2, 3, 4, 5, 6};
  const Buffer first(here(), values);
  EXPECT_EQ(first.read(), values);
  clear(here(), first);
  EXPECT_EQ(read(here(), first), Ints(6, 0));

  auto second = Buffer<int>::make({.values = values});
  EXPECT_EQ(second.device(), here());
  second.clear();
  EXPECT_EQ(second.read(), Ints(6, 0));

  Buffer<int> on_host{1, 2, 3};
  EXPECT_EQ(on_host.kind(), DeviceKind::cpu);
  on_host[1] = 7;
  EXPECT_EQ(Ints(on_host.begin(), on_host.end()), (Ints{1, 7, 3}));
  EXPECT_EQ(Buffer<int>().kind(), DeviceKind::none);
}

SKEL_TEST(Scenario01, Clear) { check_clearing(); }

SKEL_TEST(Scenario02, WriteAndClone) {
  Buffer<int> original(here(), 3);
  EXPECT_EQ(original.read(), (Ints{0, 0, 0}));
  original.write({4, 5, 6});
  Buffer<int> clone = original.clone();
  original.clear();
  EXPECT_EQ(clone.read(), (Ints{4, 5, 6}));

  const Device other = device("cpu*2").members()[1];
  const Buffer<int> moved = clone.to(other);
  EXPECT_EQ(moved.device(), other);
  EXPECT_EQ(moved.read(), (Ints{4, 5, 6}));
  EXPECT_TRUE(throws<WrongDeviceError>([&] { clear(other, clone); }, {"clear", other.name()}));

  EXPECT_TRUE(throws<ArgumentError>([&] { clone.write({1, 2, 3, 4}); }, {"3 elements", "has 4"}));
  EXPECT_EQ(clone.read(), (Ints{4, 5, 6}));
  EXPECT_EQ(Buffer<int>(here(), 0).clone().read(), Ints());
}

const Operation twice_plus{
    .name = "twice_plus",
    .cpu =
        [](auto a, auto b, auto out) {
          for (std::size_t i = 0; i < out.size(); ++i) out[i] = 2 * a[i] + b[i];
        },
    .opencl = R"(kernel void twice_plus(global const T* a, global const T* b, global T* out) {
      size_t i = get_global_id(0);
      out[i] = 2 * a[i] + b[i];
    })",
    .cuda = R"(extern "C" __global__ void twice_plus(const T* a, const T* b, T* out) {
      size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
      out[i] = 2 * a[i] + b[i];
    })"};

template <class T>
void check_twice_plus() {
  const Buffer<T> a(here(), {1, 2, 3});
  const Buffer<T> b(here(), {10, 20, 30});
  Buffer<T> out(here(), 3);
  twice_plus(a, b, out);
  EXPECT_TRUE(out.read() == (std::vector<T>{12, 24, 36})) << device_type_name<T>();

  const std::int64_t compiles = stats().compiles;
  twice_plus.on(here(), b, a, out);
  EXPECT_TRUE(out.read() == (std::vector<T>{21, 42, 63})) << device_type_name<T>();
  EXPECT_EQ(stats().compiles, compiles);
}

SKEL_TEST(Scenario03, UserOperation) {
  []<class... T>(T...) { (check_twice_plus<T>(), ...); }(std::int8_t{}, std::int16_t{}, std::int32_t{},
                                                         std::int64_t{}, std::uint8_t{}, std::uint16_t{},
                                                         std::uint32_t{}, std::uint64_t{}, float{}, double{});

  Buffer<int> values(here(), 3);
  const Operation nothing{.name = "nothing"};
  EXPECT_TRUE(
      throws<WrongDeviceError>([&] { nothing(values); }, {"nothing", "no implementation", here().name()}));
  const Buffer<int> elsewhere(device("cpu*2").members()[1], 3);
  EXPECT_TRUE(
      throws<WrongDeviceError>([&] { twice_plus(values, elsewhere, values); }, {"twice_plus", "cpu#1"}));
}

SKEL_TEST(Scenario04, Wrapping) {
  std::array host{7, 8, 9};
  {
    Buffer<int> wrapped = Buffer<int>::wrap(host);
    EXPECT_EQ(wrapped.ownership(), Ownership::wrapped);
    EXPECT_EQ(wrapped.native().as<int*>(), host.data());
    wrapped.clear();
  }
  EXPECT_EQ(host, (std::array{0, 0, 0}));
  EXPECT_EQ(stats().allocations, 0);

  const Buffer<int> five = Buffer<int>::single(5);
  EXPECT_EQ(five.item(), 5);
  EXPECT_EQ(five.ownership(), Ownership::single_value);

  const Buffer<int> owner(here(), {7, 8, 9});
  EXPECT_EQ(owner.ownership(), Ownership::owned);
  Buffer<int>::wrap(here(), owner.native(), 2).clear();
  EXPECT_EQ(owner.read(), (Ints{0, 0, 9}));
  if (on("cuda") || on("opencl")) {
    EXPECT_NE(native_queue(here()).context, NativeHandle());
  }
}

/// Its pool is empty, so every new buffer is an allocation.
Device unused_device() {
  static int kibibytes = 5000;
  return logical("@" + std::to_string(++kibibytes) + "KiB");
}

SKEL_TEST(Scenario05, Cache) {
  BufferCache cache(unused_device());
  BufferCache::set_counter(0);
  Buffer<int> first = cache.request<int>(4);
  EXPECT_NE(cache.request<int>(4).native(), first.native());
  EXPECT_EQ(BufferCache::counter(), 2U);
  EXPECT_EQ(first.ownership(), Ownership::cached);
  first.write({1, 2, 3, 4});

  BufferCache::set_counter(0);
  const Buffer<int> again = cache.request<int>(4);
  EXPECT_EQ(again.native(), first.native());
  EXPECT_EQ(again.read(), (Ints{1, 2, 3, 4}));
  EXPECT_EQ(stats().allocations, 2);

  BufferCache::set_counter(0);
  EXPECT_EQ(cache.request<int>(5).read(), Ints(5, 0));
  EXPECT_EQ(stats().allocations, 3);
  BufferCache::set_counter(0);
  EXPECT_NE(cache.request<double>(4).native(), first.native());
  std::thread([&] { EXPECT_NE(cache.request<int>(4).native(), first.native()); }).join();
}

Ints numbers_in(const BufferCache::Passes& passes) {
  Ints numbers;
  for (const std::size_t pass : passes) numbers.push_back(static_cast<int>(pass));
  return numbers;
}

SKEL_TEST(Scenario06, CachedLoops) {
  EXPECT_EQ(numbers_in(BufferCache::passes(3)), (Ints{0, 1, 2, 3}));
  EXPECT_EQ(numbers_in(BufferCache::passes(2, 4)), (Ints{2, 3, 4}));
  EXPECT_EQ(numbers_in(BufferCache::passes(4, 2)), Ints());

  BufferCache cache(unused_device());
  BufferCache::set_counter(7);
  for ([[maybe_unused]] const std::size_t pass : BufferCache::passes(99))
    for (int request = 0; request < 3; ++request) cache.request<int>(100);
  EXPECT_EQ(stats().allocations, 3);
  EXPECT_EQ(BufferCache::counter(), 7U);
}

SKEL_TEST(Scenario06, PlainLoops) {
  Array<int> x = zeros<int>({1000});
  Array<int> kept;
  for (int pass = 1; pass <= 100; ++pass) {
    x = x + 1;
    eval(x);
    if (pass == 1) kept = x;
    if (pass == 3) reset_stats();
  }
  EXPECT_EQ(stats().allocations, 0);
  EXPECT_EQ(to_vector(x), Ints(1000, 100));
  EXPECT_EQ(to_vector(kept), Ints(1000, 1));
}

SKEL_TEST(Scenario07, Errors) {
  EXPECT_TRUE(throws<DeviceError>([] { device("cuda:999"); }, {"cuda:999"}));
  EXPECT_TRUE(throws<DeviceError>([] { device("opencl:999"); }, {"opencl:999"}));
  EXPECT_TRUE(throws<CompileError>([] { Program("kernel void f(global int* x) {\n  x[0] = 1 +;\n}"); },
                                   {":2:", "expected expression"}));
  EXPECT_TRUE(throws<CompileError>([] { Program(""); }, {"no text"}));
  check_clearing();
}

}  // namespace
}  // namespace skel::test
