#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

using std::int64_t;
using std::uint8_t;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

SKEL_CORE_TEST(Take, HasNumPysShape) {
  const Array x = counting<int>({2, 3});
  EXPECT_TRUE(holds(take(x, Array<uint8_t>{1, 1, 0}), {3, 3}, {3, 4, 5, 3, 4, 5, 0, 1, 2}));
  EXPECT_TRUE(holds(take(x + 1, array({2, 0, 1, 1}, {2, 2}), -1), {2, 2, 2}, {3, 1, 2, 2, 6, 4, 5, 5}));
  EXPECT_TRUE(holds(take(x, argmax(x(0)), 1), {2, 5}));
  EXPECT_TRUE(holds(take(x, Array<int>{}), {0, 3}, {}));
  EXPECT_TRUE(throws<ShapeError>([&] { take(x, x, 2); }, {"take", "axis 2"}));
}

SKEL_TEST(Take, ABadIndexThrowsWhereItIsRead) {
  const Array x = counting<float>({300});
  const Array<int> indices{0, 300, 2};
  const Array picked = take(x, indices);
  EXPECT_NO_THROW(eval(picked));
  EXPECT_THROW(to_vector(picked), IndexError);
  EXPECT_THROW(item(sum(picked)), IndexError);
  EXPECT_TRUE(holds(select(indices < 300, take(x, indices), -1), {0, -1, 2}));
  EXPECT_THROW(to_vector(take(x, Array<std::int8_t>{-1})), IndexError);
  EXPECT_THROW(to_vector(take(x, Array<int64_t>{int64_t{1} << 32})), IndexError);
  EXPECT_THROW(to_vector(take(Array<float>{}, Array<int>{0})), IndexError);
}

SKEL_CORE_TEST(Scatter, TheLastRowWins) {
  const Array<float> x{1, 2, 3, 4};
  EXPECT_TRUE(holds(scatter(x, Array<int>{2, 0, 2}, Array<float>{10, 20, 30}), {20, 2, 30, 4}));
  EXPECT_TRUE(holds(x, {1, 2, 3, 4}));
  EXPECT_TRUE(holds(scatter(zeros<int64_t>({2}), iota(50'001) % 2, iota(50'001)), {50'000, 49'999}));
}

SKEL_TEST(Scatter, BroadcastsItsValues) {
  const Array x = counting<int>({3, 2});
  const Array<int64_t> rows{2, 0, 2};
  EXPECT_TRUE(holds(scatter(x, rows, Array<int>{8, 9}), {3, 2}, {8, 9, 2, 3, 8, 9}));
  EXPECT_TRUE(holds(scatter_add(x, rows, 10), {3, 2}, {10, 11, 2, 3, 24, 25}));
  EXPECT_TRUE(holds(scatter(zeros<bool>({3}), rows, true), {true, false, true}));
  EXPECT_TRUE(holds(scatter(x, Array<int>{}, 7), {3, 2}, {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(throws<ShapeError>([&] { scatter(x, x, 0); }, {"scatter", "{3, 2}", "rank 1"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { scatter_max(x, rows, flatten(x)); }, {"scatter_max", "{6}", "{3, 2}"}));
}

SKEL_TEST(Scatter, CombinesEveryType) {
  const Array<int> rows{0, 0, 1, 1};
  EXPECT_TRUE(holds(scatter_add(Array<uint8_t>{200, 0}, rows, Array<uint8_t>{50, 50, 1, 2}), {44, 3}));
  EXPECT_TRUE(holds(scatter_min(Array<short>{0, 5}, rows, Array<short>{-3, 2, 9, 6}), {-3, 5}));
  EXPECT_TRUE(holds(scatter_max(Array<unsigned>{1, 1}, rows, Array<unsigned>{~0U, 2, 0, 0}), {~0U, 1}));
  EXPECT_TRUE(
      holds(scatter_max(zeros<bool>({2}), rows, Array<bool>{true, false, false, false}), {true, false}));
  EXPECT_TRUE(holds(scatter_add(ones<double>({2}), rows, Array<double>{0.5, 2, -1, 8}), {3.5, 8}));

  const Array<int> slots{0, 1, 2, 3, 3};
  const Array<float> base{0.0F, 1, nan, -2, 7};
  const Array<float> values{-0.0F, -nan, 5, -infinity, -1};
  EXPECT_TRUE(holds(scatter_min(base, slots, values), {-0.0F, nan, nan, -infinity, 7}));
  EXPECT_TRUE(holds(scatter_max(cast<double>(base), slots, cast<double>(values)), {0.0, nan, nan, -1, 7}));
}

SKEL_TEST(Scatter, ABadIndexSpoilsTheWholeResult) {
  const Array<int> x{1, 2, 3};
  EXPECT_THROW(item(scatter(x, Array<int>{1, 3}, 0)(0)), IndexError);
  EXPECT_THROW(item(scatter_add(x, Array<int>{-1, 1}, 1)(0)), IndexError);
  EXPECT_THROW(item(scatter_min(x, Array<int64_t>{int64_t{1} << 32}, 0)(2)), IndexError);
  EXPECT_TRUE(holds(x, {1, 2, 3}));
}

SKEL_CORE_TEST(Filter, KeepsTheOrder) {
  const Array x = counting<int>({100'003});
  for (const int period : {1, 3, 1000, 200'000}) {
    std::vector<int> expected;
    for (int i = period - 1; i < 100'003; i += period) expected.push_back(2 * i);
    EXPECT_TRUE(holds(filter(2 * x, x % period == period - 1), expected)) << period;
  }
}

SKEL_TEST(Filter, PicksRowsOrElements) {
  const Array x = counting<float>({3, 2});
  EXPECT_TRUE(holds(filter(x, Array<bool>{true, false, true}), {2, 2}, {0, 1, 4, 5}));
  EXPECT_TRUE(holds(filter(x, zeros<bool>({3})), {0, 2}, {}));
  EXPECT_TRUE(holds(filter(transpose(x), transpose(x) > 1) + 1, {3, 5, 4, 6}));
  EXPECT_TRUE(holds(filter(Array<int>{4}, Array<bool>{true}), {4}));
  EXPECT_TRUE(holds(filter(Array<int>{}, Array<bool>{}), {}));
  EXPECT_TRUE(holds(nonzero(x > 2), {3, 4, 5}));
  EXPECT_TRUE(holds(nonzero(Array<float>{0, nan, -0.0F, 2}), {1, 3}));
  EXPECT_TRUE(throws<ShapeError>([&] { filter(x, x(0) > 0); }, {"filter", "{2}", "{3, 2}"}));
}

SKEL_TEST(Filter, DropsBadIndicesWithTheirElements) {
  const Array<float> x{5, 6};
  const Array<int> indices{1, 9, 0};
  EXPECT_TRUE(holds(filter(take(x, indices), indices < 2), {6, 5}));
  EXPECT_THROW(to_vector(filter(take(x, indices), indices > 0)), IndexError);
}

SKEL_TEST(Filter, IsOnePassAndKeepsLittleMemoryForFewElements) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<float>({1 << 20});
  reset_stats();
  const int64_t before = stats().peak_bytes;
  EXPECT_EQ(filter(x * 2, x < 1 << 19).size(), 1 << 19);
  if (on("cuda")) {
    EXPECT_TRUE(are_launches(stats().launches, 1));
  }
  EXPECT_LT(stats().peak_bytes - before, 5 << 20);
  const Array few = filter(x * 2, x < 10);
  reset_stats();
  EXPECT_LT(stats().peak_bytes - before, 1 << 16);
}

SKEL_CORE_TEST(Histogram, IncludesBothEndsAndDropsTheRest) {
  const Array x = array({0.0F, 0.25F, 0.3F, 1.0F, -0.1F, 1.1F, nan, infinity}, {2, 4});
  EXPECT_TRUE(holds(histogram(x, 4, 0, 1), {1, 2, 0, 1}));
  EXPECT_TRUE(holds(histogram(cast<uint8_t>(iota(1024)), 256, 0, 256), std::vector<int64_t>(256, 4)));
}

/// Counts each of NumPy's edges and the values on both sides of it.
template <class T>
void expect_numpys_bins(int bins, double low, double high) {
  std::vector<T> values;
  for (int k = 0; k <= bins; ++k) {
    const auto edge = static_cast<T>(k == bins ? high : k * ((high - low) / bins) + low);
    values.insert(values.end(),
                  {std::nextafter(edge, T{-infinity}), edge, std::nextafter(edge, T{infinity})});
  }
  // Each edge is repeated a different number of times, so that errors at neighbouring edges cannot cancel.
  std::vector<T> sample;
  std::vector<int64_t> expected(bins);
  for (int i = 0; i < std::ssize(values); ++i) {
    const int repeats = 1 + i % 7;
    const int bin = i == 3 * bins + 1 ? bins - 1 : (i + 2) / 3 - 1;
    sample.insert(sample.end(), repeats, values[i]);
    if (bin >= 0 && bin < bins) expected[bin] += repeats;
  }
  EXPECT_TRUE(holds(histogram(array(sample), bins, low, high), expected)) << bins << " from " << low;
}

SKEL_TEST(Histogram, IsExactAtItsEdges) {
  const MathScope scope{Math::fast};
  for (const auto& [bins, low, high] : {std::tuple{10, 0.1, 1.0},
                                        {255, 0.5, 1.5},
                                        {7, -3.0, 4.1},
                                        {99, -1e6, -3.3},
                                        {5001, 1.0, 7.0},
                                        {3, -3e38, 3e38}}) {
    expect_numpys_bins<float>(bins, low, high);
    expect_numpys_bins<double>(bins, low, high);
  }
}

SKEL_TEST(Histogram, CountsIntegersExactly) {
  const Array x = cast<std::int8_t>(iota(256));
  EXPECT_TRUE(holds(histogram(x, 3, 0, 10), {4, 3, 4}));
  EXPECT_TRUE(holds(histogram(x, 4, -1000, 1000.0), {0, 128, 128, 0}));
  EXPECT_TRUE(holds(histogram(x, 2, -0.5, 4.5), {2, 3}));
  EXPECT_TRUE(holds(histogram(x, 2, 500, 600), {0, 0}));
  EXPECT_TRUE(holds(histogram(x > 99, 2, 0, 1), {228, 28}));
  const int64_t huge = int64_t{1} << 62;
  EXPECT_TRUE(holds(histogram(huge + iota(12), 3, huge + 1, huge + 10), {3, 3, 4}));
  const uint64_t third = UINT64_MAX / 3;
  EXPECT_TRUE(
      holds(histogram(Array<uint64_t>{0, third - 1, third, 2 * third - 1, UINT64_MAX}, 3, 0, UINT64_MAX),
            {2, 2, 1}));
}

SKEL_TEST(Histogram, TakesExtremeBoundsAndRefusesBadOnes) {
  constexpr double largest = std::numeric_limits<double>::max();
  constexpr double tiny = std::numeric_limits<double>::denorm_min();
  const Array<double> x{-largest, -1e300, 0, tiny, 3 * tiny, 2, largest, infinity};
  EXPECT_TRUE(holds(histogram(x, 2, -largest, largest), {2, 5}));
  EXPECT_TRUE(holds(histogram(x, 2, 0, 4 * tiny), {2, 1}));
  EXPECT_TRUE(holds(histogram(x, 2, 2, 2), {0, 1}));
  EXPECT_TRUE(holds(histogram(Array<float>{-1, 1, infinity}, 2, -1e100, 1e100), {1, 1}));
  EXPECT_TRUE(holds(histogram(Array<float>{}, 2, 0, 1), {0, 0}));
  EXPECT_TRUE(throws<ShapeError>([&] { histogram(x, 0, 0, 1); }, {"histogram", "at least one bin"}));
  EXPECT_TRUE(throws<Error>([&] { histogram(x, 2, 1, 0); }, {"histogram", "reversed"}));
  EXPECT_TRUE(throws<Error>([&] { histogram(x, 2, 0, infinity); }, {"histogram", "finite"}));
  EXPECT_TRUE(throws<Error>([&] { histogram(x, 2, nan, 1); }, {"histogram", "finite"}));
}

SKEL_TEST(Bincount, CountsIndices) {
  EXPECT_TRUE(holds(bincount(Array<uint8_t>{3, 0, 3}, 5), {1, 0, 0, 2, 0}));
  EXPECT_TRUE(holds(bincount(Array<int>{}, 2), {0, 0}));
  EXPECT_TRUE(holds(bincount(Array<int>{}, 0), {}));
  EXPECT_THROW(to_vector(bincount(Array<int>{0, 2}, 2)), IndexError);
  EXPECT_THROW(to_vector(bincount(Array<int64_t>{-(int64_t{1} << 32)}, 2)), IndexError);
  EXPECT_TRUE(throws<ShapeError>([] { bincount(Array<int>{}, -1); }, {"bincount", "negative"}));
}

SKEL_CORE_TEST(SegmentSum, SumsShortAndLongSegments) {
  EXPECT_TRUE(holds(segment_sum(Array<float>{1, 2, 3, infinity, 5, 6}, Array<uint8_t>{1, 3, 3, 5}),
                    {5, 0, infinity}));
  EXPECT_TRUE(holds(segment_sum(iota(100'003), Array<int>{0, 3, 3, 100'003}), {3, 0, 5'000'250'000}));
}

SKEL_TEST(SegmentSum, SumsRows) {
  EXPECT_TRUE(holds(segment_sum(counting<int>({3, 2}), Array<int>{0, 2, 3}), {2, 2}, {2, 4, 4, 5}));
  EXPECT_TRUE(
      holds(segment_sum(counting<float>({200, 2}), Array<int>{0, 1, 200}), {2, 2}, {0, 1, 39'800, 39'999}));
  EXPECT_TRUE(holds(segment_sum(counting<int>({40}), Array<int>{0, 3, 40}), {3, 777}));
  EXPECT_TRUE(holds(segment_sum(Array<int>{}, Array<int>{0, 0}), {0}));
  EXPECT_TRUE(holds(segment_sum(Array<int>{1}, Array<int>{0}), {}));
  EXPECT_TRUE(throws<ShapeError>([] { segment_sum(Array<int>{1}, Array<int>{}); },
                                 {"segment_sum", "one entry more"}));
}

SKEL_TEST(SegmentSum, BadOffsetsAreBadIndices) {
  const Array<int> x{1, 2, 3};
  for (const Array<int64_t>& offsets : {Array<int64_t>{0, 2, 1}, {-1, 2, 3}, {0, 1, 4}, {0, 1, INT64_MAX}})
    EXPECT_THROW(to_vector(segment_sum(x, offsets)), IndexError) << offsets;
}

// Half of these segments look sound, and adding them all up would take many minutes.
SKEL_TEST(SegmentSum, OverlappingSegmentsAreNotSummed) {
  SKEL_SKIP_ON_REFERENCE();
  const int rows = 1 << 20;
  const Array sums = segment_sum(counting<float>({rows}), iota(rows) % 2 * rows);
  EXPECT_THROW(to_vector(sums), IndexError);
}

SKEL_TEST(SegmentSum, ALongSegmentAmongShortOnesStaysAccurate) {
  SKEL_SKIP_ON_REFERENCE();
  const int rows = 1 << 20;
  const Array offsets = minimum(iota(rows / 8), 1) * rows;
  EXPECT_NEAR(item(segment_sum(full({rows}, 0.1F), offsets)(0)), 0.1 * rows, 2e-6 * rows);
}

SKEL_TEST(SegmentSum, ASparseProductIsOneKernel) {
  SKEL_SKIP_ON_REFERENCE();
  const Array<float> values{1, 2, 3, 4};
  const Array<int> columns{0, 2, 1, 2};
  const Array<float> x{1, 10, 100};
  EXPECT_TRUE(holds(segment_sum(values * take(x, columns), Array<int>{0, 2, 2, 4}), {201, 0, 430}));
  EXPECT_TRUE(are_launches(stats().launches, 1));
}

}  // namespace
}  // namespace skel::test
