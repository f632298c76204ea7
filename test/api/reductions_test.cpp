#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float no_number = std::numeric_limits<float>::quiet_NaN();

/// Values from 0 to 1020 in no order, with repeats once there are enough of them.
std::vector<int> scrambled(std::int64_t count) {
  std::vector<int> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<int>((i * i * 31 + i * 577 + 5) % 1021);
  return values;
}

/// Compares `sum` and `argmax` over the axes in `mask` with plain loops.
void expect_reductions(const Shape& shape, unsigned mask) {
  SCOPED_TRACE(to_string(shape) + " over the axes in mask " + std::to_string(mask));
  std::vector<int> axes;
  Shape kept;
  for (int axis = 0; axis < shape.rank(); ++axis)
    if ((mask >> axis & 1) != 0)
      axes.push_back(axis);
    else
      kept.push_back(shape[axis]);

  const std::vector<int> values = scrambled(shape.size());
  std::vector<int> sums(kept.size());
  std::vector<int> largest(sums.size(), -1);
  std::vector<std::int64_t> positions(sums.size());
  std::vector<std::int64_t> seen(sums.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::size_t result = 0;
    std::size_t stride = values.size();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const std::size_t extent = shape[axis];
      stride /= extent;
      if ((mask >> axis & 1) == 0) result = result * extent + i / stride % extent;
    }
    sums[result] += values[i];
    if (values[i] > largest[result]) positions[result] = seen[result];
    largest[result] = std::max(largest[result], values[i]);
    ++seen[result];
  }
  const Array x = array(values, shape);
  EXPECT_TRUE(holds(sum(x, axes), kept, sums));
  EXPECT_TRUE(holds(argmax(x, axes), kept, positions));
}

void expect_every_axis_set(const Shape& shape) {
  for (unsigned mask = 1; mask < 1U << shape.rank(); ++mask) expect_reductions(shape, mask);
}

SKEL_CORE_TEST(Reductions, RowsColumnsAndWhole) { expect_every_axis_set({131, 259}); }

SKEL_TEST(Reductions, LengthsAroundVectorsAndChunks) {
  for (const int length :
       {1, 2, 7, 16, 17, 63, 64, 65, 255, 257, 1023, 1025, 4096, 4097, 65'535, 65'537, 1'000'003})
    expect_every_axis_set({length});
}

SKEL_TEST(Reductions, EveryAxisSetOfRanksThreeAndFour) {
  expect_every_axis_set({5, 33, 70});
  expect_every_axis_set({65, 1, 3});
  expect_every_axis_set({3, 4, 17, 5});
}

SKEL_TEST(Reductions, ThinShapes) {
  for (const Shape& shape : {Shape{150'001, 2}, Shape{3, 100'003}, Shape{1, 5000}, Shape{4099, 33}})
    expect_every_axis_set(shape);
}

SKEL_TEST(Reductions, RankEight) { expect_reductions({2, 3, 2, 2, 3, 2, 2, 3}, 0b10100110); }

SKEL_TEST(Reductions, AxesAndKeepdims) {
  const Array x = counting<int>({2, 2, 2});
  EXPECT_TRUE(holds(sum(x), {}, {28}));
  EXPECT_TRUE(holds(sum(x, keepdims), {1, 1, 1}, {28}));
  EXPECT_TRUE(holds(sum(x, -1), {2, 2}, {1, 5, 9, 13}));
  EXPECT_TRUE(holds(sum(x, std::size_t{0}, true), {1, 2, 2}, {4, 6, 8, 10}));
  EXPECT_TRUE(holds(sum(x, {2, 0}, keepdims), {1, 2, 1}, {10, 18}));
  EXPECT_TRUE(holds(sum(x(0), {}), {2, 2}, {0, 1, 2, 3}));
  EXPECT_TRUE(holds(x(0) - max(x(0), 1, keepdims), {2, 2}, {-1, 0, -1, 0}));
  EXPECT_TRUE(holds(sum(sum(x)), {}, {28}));
  EXPECT_TRUE(holds(argmin(sum(x)), {}, {0}));
}

SKEL_TEST(Reductions, EachKind) {
  const Array x = array<float>({1, 2, 3, 6, 4, 2}, {2, 3});
  EXPECT_TRUE(holds(prod(x, 1), {6, 48}));
  EXPECT_TRUE(holds(min(x, 0), {1, 2, 2}));
  EXPECT_TRUE(holds(max(-x), {}, {-1}));
  EXPECT_TRUE(holds(mean(x, 1), {2, 4}));
  EXPECT_TRUE(holds(variance(x, 0), {6.25, 1, 0.25}));
  EXPECT_TRUE(holds(stddev(x, 0, keepdims), {1, 3}, {2.5, 1, 0.5}));
  EXPECT_TRUE(holds(argmin(x, 1), {0, 2}));
  EXPECT_TRUE(holds(count(x > 1, 1), {2, 3}));
  EXPECT_TRUE(holds(all_of(x > 1, 1), {false, true}));
  EXPECT_TRUE(holds(any_of(x > 3, 1), {false, true}));
  EXPECT_TRUE(holds(dot(x, x + 1), {}, {88}));
}

SKEL_TEST(Reductions, KeepTheElementType) {
  const Array bytes = array(std::vector<std::uint8_t>(1000, 201));
  EXPECT_EQ(item(sum(bytes)), 201'000 % 256);
  EXPECT_EQ(item(sum(cast<int>(bytes))), 201'000);
  EXPECT_EQ(item(count(bytes > 0)), 1000);
  EXPECT_EQ(item(prod(Array<std::int8_t>{16, 9})), -112);
  EXPECT_EQ(item(max(Array<std::uint64_t>{1, UINT64_MAX})), UINT64_MAX);
  EXPECT_EQ(item(argmax(Array<std::int64_t>{INT64_MIN, INT64_MIN})), 0);
  EXPECT_EQ(item(argmax(Array<bool>{false, true, true})), 1);
}

SKEL_TEST(Reductions, ExtremaPreferNanAndOrderZeros) {
  const Array x = array<float>(
      {1, no_number, 0, no_number, 0, -0.0f, -0.0f, 0, infinity, infinity, infinity, infinity}, {3, 4});
  EXPECT_TRUE(holds(min(x, 1), {no_number, -0.0f, infinity}));
  EXPECT_TRUE(holds(max(x, 1), {no_number, 0, infinity}));
  EXPECT_TRUE(holds(argmin(x, 1), {1, 1, 0}));
  EXPECT_TRUE(holds(argmax(-x, 1), {1, 1, 0}));

  std::vector<float> values(100'000, 1);
  values[70'001] = values[90'000] = no_number;
  EXPECT_TRUE(std::isnan(item(max(array(values)))));
  EXPECT_EQ(item(argmin(array(values))), 70'001);
}

template <class T, class Word>
void expect_every_nan_wins() {
  constexpr T largest = std::numeric_limits<T>::infinity();
  const auto above = std::bit_cast<Word>(largest) + 1;
  for (const Word bits : {above, ~Word{0} >> 1, above | Word{1} << (8 * sizeof(T) - 1), ~Word{0}}) {
    const Array x = array<T>({largest, std::bit_cast<T>(bits), -largest, -largest, largest, largest}, {3, 2});
    constexpr T nan = std::numeric_limits<T>::quiet_NaN();
    EXPECT_TRUE(holds(min(x, 1), {nan, -largest, largest})) << bits;
    EXPECT_TRUE(holds(max(x, 1), {nan, -largest, largest})) << bits;
  }
}

SKEL_TEST(Reductions, ExtremaTellEveryNanFromInfinity) {
  expect_every_nan_wins<float, std::uint32_t>();
  expect_every_nan_wins<double, std::uint64_t>();
}

SKEL_TEST(Reductions, PositionsAreInTheOrderThatTheUserSees) {
  const Array x = array({0, 0, 9, 9, 0, 0}, {2, 3});
  EXPECT_EQ(item(argmax(x)), 2);
  EXPECT_EQ(item(argmax(transpose(x))), 1);
  EXPECT_EQ(item(argmax(reverse(x, 0))), 0);
  EXPECT_EQ(item(argmax(x, {1, 0})), 2);
}

SKEL_TEST(Reductions, EmptyArraysGiveIdentities) {
  const Array none = zeros<float>({0, 2});
  EXPECT_TRUE(holds(sum(none, 0), {0, 0}));
  EXPECT_TRUE(holds(prod(none), {}, {1}));
  EXPECT_TRUE(holds(mean(none), {}, {no_number}));
  EXPECT_TRUE(holds(variance(none, 0), {no_number, no_number}));
  EXPECT_TRUE(holds(all_of(none > 0), {}, {true}));
  EXPECT_TRUE(holds(any_of(none > 0), {}, {false}));
  EXPECT_TRUE(holds(count(none > 0), {}, {0}));
  EXPECT_TRUE(holds(max(none, 1), {}));
  EXPECT_TRUE(holds(argmax(none, 1), {}));
  EXPECT_TRUE(throws<ShapeError>([&] { min(none); }, {"min", "{0, 2}", "empty"}));
  EXPECT_THROW(max(none > 0, 0), ShapeError);
  EXPECT_THROW(argmin(none, 0), ShapeError);
  EXPECT_THROW(argmax(none), ShapeError);
}

SKEL_CORE_TEST(Reductions, ManyOnesSumExactly) {
  SKEL_SKIP_ON_REFERENCE();
  constexpr int count = 1 << 25;
  const Array x = ones<float>({count});
  EXPECT_EQ(item(sum(x)), 0x1p25f);
  eval(x);
  EXPECT_EQ(item(sum(x)), 0x1p25f);
}

SKEL_TEST(Reductions, FloatSumsAreAccurateAlongAnyAxis) {
  const int length = on("reference") ? 200'000 : 3'000'000;
  const Array x = array(std::vector<float>(std::size_t{3} * length, 0.1f));
  const double exact = double{0.1f} * length;
  for (const Array<float>& sums :
       {sum(reshape(x, {length, 3}), 0), sum(reshape(x, {3, length}), 1), Array(sum(x) / 3)})
    for (const float total : to_vector(sums)) EXPECT_NEAR(total, exact, 2e-5 * exact);
  for (const float total : to_vector(sum(reshape(x, {-1, 100}), 0)))
    EXPECT_NEAR(total, exact * 0.03, 2e-5 * exact * 0.03);
}

SKEL_TEST(Reductions, AFloatSumHasOneValueHoweverItIsFused) {
  const Array x = cast<float>(array(scrambled(300'000), {600, 500})) / 7;
  const Array stored = x + 0;
  eval(stored);
  for (const std::vector<int>& axes : {std::vector{0}, {1}, {0, 1}}) {
    const Array beside_another = sum(x, axes);
    eval(beside_another, max(x, axes));
    EXPECT_EQ(to_vector(beside_another), to_vector(sum(stored, axes)));
  }
}

SKEL_TEST(Reductions, VarianceDoesNotCancel) {
  const Array x = 1e6f + cast<float>(counting<int>({100'000}) % 2);
  EXPECT_NEAR(item(variance(x)), 0.25, 1e-5);
  EXPECT_EQ(item(stddev(array(std::vector(1000, 4096.25f)))), 0);
  EXPECT_NEAR(item(stddev(array(std::vector(1001, 0.1f)))), 0, 1e-9);
  EXPECT_EQ(item(variance(Array<double>{1e15 + 1, 1e15 + 3})), 1);
}

}  // namespace
}  // namespace skel::test
