// Arrays that are larger than their device.

#include <array>
#include <skel/runtime.hpp>
#include <thread>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

constexpr std::int64_t cap = 1 << 20;
/// As `int`, four times the cap.
constexpr std::int64_t length = cap + 13;
const Shape table{1031, 1019};

#define SKEL_ON_A_SMALL_DEVICE()                                                                      \
  if (on_group() || on("reference")) GTEST_SKIP() << "only a single device that compiles can stream"; \
  const DeviceScope small(current_device().name() + "@1MiB")

/// From 0 to 99, and in memory.
Array<int> digits(const Shape& shape, unsigned seed = 1) {
  std::vector<int> values(static_cast<std::size_t>(shape.size()));
  for (int& value : values) value = static_cast<int>((seed = seed * 1664525 + 1013904223) >> 16) % 100;
  return array(values, shape);
}

/// In sizes of `x`.
template <class Result>
double traffic_of(const Result& result, const Array<int>& x) {
  reset_stats();
  eval(result);
  return static_cast<double>(stats().bytes_copied) / static_cast<double>(x.size() * sizeof(int));
}

SKEL_CORE_TEST(Streaming, ElementWiseWork) {
  SKEL_ON_A_SMALL_DEVICE();
  EXPECT_TRUE(agrees_with_cpu([] { return Array(3 * digits({length}) + digits({length}, 2)); }));
}

SKEL_TEST(Streaming, BroadcastsViewsAndTables) {
  SKEL_ON_A_SMALL_DEVICE();
  EXPECT_TRUE(
      agrees_with_cpu([] { return Array(digits(table) * digits({table[1]}) + digits({table[0], 1})); }));
  EXPECT_TRUE(agrees_with_cpu([] { return Array(transpose(digits(table))); }));
  EXPECT_TRUE(agrees_with_cpu([] { return Array(flatten(digits(table))(range(5, last, 1009))); }));
  EXPECT_TRUE(agrees_with_cpu([] { return Array(take(digits({100}), digits({length}))); }));
  EXPECT_TRUE(agrees_with_cpu([] { return Array(iota<int>(length) % 7); }));
}

SKEL_TEST(Streaming, Reductions) {
  SKEL_ON_A_SMALL_DEVICE();
  EXPECT_TRUE(agrees_with_cpu([] { return sum(digits({length})); }));
  EXPECT_TRUE(agrees_with_cpu([] { return sum(digits(table), 0); }));
}

SKEL_TEST(Streaming, ReductionsOfEveryKind) {
  SKEL_ON_A_SMALL_DEVICE();
  EXPECT_TRUE(agrees_with_cpu([] { return max(digits(table), 1); }));
  EXPECT_TRUE(agrees_with_cpu([] { return argmax(digits({length}) * (iota<int>(length) % 9973)); }));
  EXPECT_TRUE(agrees_with_cpu([] { return bincount(digits({length}), 100); }));
  EXPECT_TRUE(agrees_with_cpu([] {
    const Array x = digits({length});
    return Array(x - sum(x % 2));
  }));
  const MathScope exact{Math::reproducible};
  EXPECT_TRUE(agrees_with_cpu([] { return sum(cast<float>(digits({length})) * 0.1F); }));
}

// With this many chunks and columns, the best of the chunks' extremes is stored before it is compared.
SKEL_TEST(Streaming, PositionsDownManyColumns) {
  if (on_group() || on("reference")) GTEST_SKIP() << "only a single device that compiles can stream";
  const DeviceScope small(current_device().name() + "@16MiB");
  EXPECT_TRUE(agrees_with_cpu([] { return argmin(digits({1024, 4000}), 0); }));
  EXPECT_TRUE(agrees_with_cpu([] { return argmax(digits({2048, 2000}), 0); }));
}

SKEL_TEST(Streaming, Scans) {
  SKEL_ON_A_SMALL_DEVICE();
  EXPECT_TRUE(agrees_with_cpu([] { return cumsum(digits({length})); }));
  EXPECT_TRUE(agrees_with_cpu([] { return cumsum(digits(table), 0); }));
  EXPECT_TRUE(agrees_with_cpu([] { return cumsum(digits(table), 1); }));
  const auto last_large = [](auto a, auto b) { return select(b > 90, b, a); };
  EXPECT_TRUE(agrees_with_cpu([&] { return scan(last_large, 0, digits({length})); }));
  // Nothing is large but what lies between the kernels.
  EXPECT_TRUE(agrees_with_cpu([] { return max(cumsum(iota<int>(length) % 5 - 2)); }));
}

SKEL_TEST(Streaming, StencilChains) {
  SKEL_ON_A_SMALL_DEVICE();
  for (const border::Rule rule : {border::clamp, border::mirror, border::wrap}) {
    EXPECT_TRUE(agrees_with_cpu([&] {
      Array u = digits(table);
      for (int step = 0; step < 3; ++step)
        u = stencil([](auto w) { return w(-1, 0) + 2 * w(1, 0) - w(0, -1) + w(0, 1); }, u, 1, rule);
      return u;
    }));
  }
}

SKEL_TEST(Streaming, EachArrayCrossesOnce) {
  SKEL_ON_A_SMALL_DEVICE();
  const Array x = digits({length});
  EXPECT_EQ(traffic_of(sum(x * x), x), 1);
  EXPECT_EQ(traffic_of(Array(x * x + x), x), 2);
  EXPECT_EQ(traffic_of(scan(std::plus(), 0, x), x), 2);
  EXPECT_NEAR(traffic_of(Array(x + shift(x, {1}, border::clamp)), x), 2, 0.001);
  EXPECT_LE(stats().peak_bytes, cap);
  reset_stats();
  EXPECT_TRUE(
      mentions(explain(x + 1), {"Streamed through", "chunks", "4194356 bytes from the host", "on the host"}));
  EXPECT_EQ(stats().launches + stats().bytes_copied, 0);
}

SKEL_TEST(Streaming, WhatFitsStaysOnTheDevice) {
  SKEL_ON_A_SMALL_DEVICE();
  Array x = digits({cap / 5});
  for (int step = 0; step < 3; ++step) {
    x = x + 1;
    EXPECT_EQ(traffic_of(x, x), 0);
  }
  // There is no room for a second, which therefore only leaves.
  const Array twice = x * 2;
  EXPECT_EQ(traffic_of(twice, x), 1);
  EXPECT_TRUE(agrees_with_cpu([&] { return Array(to(twice, current_device()) - to(x, current_device())); }));
}

SKEL_TEST(Streaming, ArraysMayAddUpToMoreThanTheDevice) {
  SKEL_ON_A_SMALL_DEVICE();
  EXPECT_TRUE(agrees_with_cpu([] {
    std::vector<Array<int>> quarters;
    quarters.reserve(8);
    for (unsigned seed = 0; seed < 8; ++seed) quarters.push_back(digits({cap / 16}, seed));
    Array total = quarters.front();
    for (int step = 0; step < 100; ++step) total = total + quarters[step % 8];
    eval(total);
    return total;
  }));
}

SKEL_TEST(Streaming, WhatCannotStreamSaysWhatItNeeded) {
  SKEL_ON_A_SMALL_DEVICE();
  const Array x = digits({length});
  const std::string device = current_device().name();
  EXPECT_TRUE(throws<MemoryError>([&] { eval(sort(x)); }, {device, "8388712 bytes at once", "{1048589}"}));
  EXPECT_TRUE(throws<MemoryError>([&] { eval(take(x, x)); }, {device, "4194356 of them"}));
  EXPECT_TRUE(throws<MemoryError>([&] { filter(x, x > 5); }, {device, "bytes at once"}));
  EXPECT_TRUE(throws<MemoryError>([&] { to_buffer(x); }, {device, "4194356 bytes"}));
  EXPECT_TRUE(agrees_with_cpu([&] { return sum(to(x, current_device())); }));
  EXPECT_TRUE(agrees_with_cpu([] { return sort(digits(table), 1); }));
}

SKEL_TEST(Streaming, ABadIndexSpoilsOnlyWhatItReaches) {
  SKEL_ON_A_SMALL_DEVICE();
  const Array found = take(Array<int>{5, 6}, select(iota<int>(length) == length / 2, 2, 1));
  eval(found);
  EXPECT_THROW(to_vector(found), IndexError);
  EXPECT_THROW(item(sum(found)), IndexError);
  EXPECT_EQ(item(sum(found(range(0, length / 2)))), length / 2 * 6);
}

SKEL_TEST(Streaming, ThreadsShareTheDevice) {
  SKEL_ON_A_SMALL_DEVICE();
  const Array x = digits({length});
  const auto total = item(sum(x));
  const auto check = [&](int factor) {
    const Array scaled = x * factor;
    eval(scaled);
    EXPECT_EQ(item(sum(scaled)), total * factor);
  };
  const std::array threads{std::jthread(check, 2), std::jthread(check, 3)};
}

}  // namespace
}  // namespace skel::test
