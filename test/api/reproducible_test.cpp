#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

template <class T>
using Limits = std::numeric_limits<T>;

__extension__ using Whole = __int128;

/// Random signs and digits, with exponents in [lowest, highest].
template <class T>
std::vector<T> mixed(std::size_t count, int lowest, int highest) {
  std::mt19937_64 random(count);
  std::vector<T> values(count);
  for (T& value : values) {
    const T digits =
        1 + std::ldexp(static_cast<T>(random() >> (65 - Limits<T>::digits)), 1 - Limits<T>::digits);
    const int exponent = lowest + static_cast<int>(random() % (highest - lowest + 1));
    value = std::ldexp(random() % 2 == 0 ? digits : -digits, exponent);
  }
  return values;
}

/// Exponents so close that a state loses nothing of any term.
constexpr int spread = 18;

/// The true sum of such terms, rounded once.
template <class T>
class ExactSum {
 public:
  void operator+=(T term) { total_ += static_cast<Whole>(std::ldexp(term, shift)); }
  operator T() const { return std::ldexp(static_cast<T>(total_), -shift); }

 private:
  static constexpr int shift = spread + Limits<T>::digits;
  Whole total_ = 0;
};

template <class T>
std::vector<T> rounded(const std::vector<ExactSum<T>>& sums) {
  return {sums.begin(), sums.end()};
}

template <class T>
void expect_exact_sums(std::int64_t rows, std::int64_t columns) {
  SCOPED_TRACE(to_string(Shape{rows, columns}));
  const std::vector values = mixed<T>(rows * columns, -spread, spread);
  std::vector<ExactSum<T>> whole(1), by_row(rows), by_column(columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    whole[0] += values[i];
    by_row[i / columns] += values[i];
    by_column[i % columns] += values[i];
  }
  const MathScope scope{Math::reproducible};
  const Array x = array(values, {rows, columns});
  EXPECT_TRUE(holds(sum(x), {}, rounded(whole)));
  EXPECT_TRUE(holds(sum(x, 1), rounded(by_row)));
  EXPECT_TRUE(holds(sum(x, 0), rounded(by_column)));
}

SKEL_CORE_TEST(Reproducible, FloatSumsAreExactAlongAnyAxis) { expect_exact_sums<float>(211, 1301); }

SKEL_TEST(Reproducible, DoubleSumsAreExactAlongAnyAxis) { expect_exact_sums<double>(211, 1301); }

SKEL_TEST(Reproducible, ThinShapesAreExact) {
  expect_exact_sums<float>(5000, 3);
  expect_exact_sums<float>(1, 9);
}

/// Most terms are cut short or dropped here, and must be alike in any order.
template <class T>
void expect_no_trace_of_order() {
  std::vector values = mixed<T>(100'003, Limits<T>::min_exponent - 20, Limits<T>::max_exponent / 2);
  // With the large terms cancelled, the result shows what was kept of the others.
  const T large = std::ldexp(T{1}, (Limits<T>::max_exponent / 2) + 40);
  values.insert(values.end(), {large, -large});
  const MathScope scope{Math::reproducible};
  const T expected = item(sum(to(array(values), device("reference"))));
  EXPECT_NE(expected, 0);
  EXPECT_TRUE(holds(sum(array(values)), {}, {expected}));
  std::ranges::sort(values, {}, [](T value) { return std::abs(value); });
  EXPECT_TRUE(holds(sum(array(values)), {}, {expected}));
  std::ranges::reverse(values);
  EXPECT_TRUE(holds(sum(array(values)), {}, {expected}));

  const auto count = std::ssize(values);
  EXPECT_TRUE(holds(segment_sum(array(values), array<std::int64_t>({0, count})), {expected}));
  EXPECT_TRUE(holds(scatter_add(zeros<T>({1}), zeros<int>({count}), array(values)), {expected}));
}

SKEL_CORE_TEST(Reproducible, FloatsOfAllSizesInAnyOrder) { expect_no_trace_of_order<float>(); }

SKEL_TEST(Reproducible, DoublesOfAllSizesInAnyOrder) { expect_no_trace_of_order<double>(); }

template <class T>
void expect_edge_cases() {
  constexpr T infinity = Limits<T>::infinity();
  constexpr T nan = Limits<T>::quiet_NaN();
  constexpr T most = Limits<T>::max();
  constexpr T least = Limits<T>::denorm_min();
  constexpr T half_ulp = Limits<T>::epsilon() / 2;
  const std::vector<std::pair<std::vector<T>, T>> cases{
      {{1, infinity, -most}, infinity},
      {{-infinity, most, most}, -infinity},
      {{infinity, 1, -infinity}, nan},
      {{1, nan, 2}, nan},
      {{-infinity, -nan, 2}, nan},
      {{most, most, -most}, most},
      {{-most, -most, 0}, -infinity},
      {{least, least, least}, 3 * least},
      {{Limits<T>::min(), -least, 0}, Limits<T>::min() - least},
      {{-T{0}, -T{0}, -T{0}}, 0},
      {{1, -3, 2}, 0},
      {{1, half_ulp, 0}, 1},
      {{1, half_ulp, half_ulp / (1 << 30)}, 1 + (2 * half_ulp)},
      {{-1, -3 * half_ulp, half_ulp / (1 << 30)}, -1 - (2 * half_ulp)},
      {{1 / half_ulp, 1, -1 / half_ulp}, 1}};
  // The terms of a case are far apart in a row, and also side by side.
  constexpr std::int64_t length = 4099;
  const auto rows = std::ssize(cases);
  std::vector<T> apart(rows * length), together, expected;
  std::vector<int> targets, offsets{0};
  for (const auto& [terms, result] : cases) {
    for (std::size_t k = 0; k < terms.size(); ++k) {
      apart[(expected.size() * length) + (k * (length / 2))] = terms[k];
      together.push_back(terms[k]);
      targets.push_back(static_cast<int>(expected.size()));
    }
    offsets.push_back(static_cast<int>(together.size()));
    expected.push_back(result);
  }
  const MathScope scope{Math::reproducible};
  EXPECT_TRUE(holds(sum(array(apart, {rows, length}), 1), expected));
  EXPECT_TRUE(holds(segment_sum(array(together), array(offsets)), expected));
  EXPECT_TRUE(holds(scatter_add(zeros<T>({rows}), array(targets), array(together)), expected));
}

SKEL_CORE_TEST(Reproducible, FloatEdgeCases) { expect_edge_cases<float>(); }

SKEL_TEST(Reproducible, DoubleEdgeCases) { expect_edge_cases<double>(); }

SKEL_TEST(Reproducible, EmptySumsAreZero) {
  const MathScope scope{Math::reproducible};
  EXPECT_TRUE(holds(sum(zeros<float>({2, 0}), 1), {0, 0}));
  EXPECT_TRUE(std::isnan(item(mean(zeros<float>({0})))));
}

SKEL_TEST(Reproducible, MeanAndDotFuseIntoOnePass) {
  const std::vector values = mixed<float>(50'000, -spread / 2, spread / 2);
  ExactSum<float> total, squares;
  for (const float value : values) {
    total += value;
    squares += value * value;
  }
  const MathScope scope{Math::reproducible};
  const Array x = array(values);
  const Array average = mean(x);
  const Array length = dot(x, x);
  reset_stats();
  eval(average, length);
  const int alone = on("opencl") ? 2 : 1;
  EXPECT_LE(stats().launches, on_group() ? (alone + 1) * member_count() : alone);
  EXPECT_EQ(item(average), static_cast<float>(total) / 50'000);
  EXPECT_EQ(item(length), static_cast<float>(squares));
}

SKEL_TEST(Reproducible, SumsWithinLargerKernelsAgreeWithReference) {
  const auto programs = [](const Array<float>& x) {
    const Array e = exp(x - max(x, 1, keepdims));
    const Array gaps = x(all, newaxis) - x(newaxis, range(0, 40));
    return std::vector<Array<float>>{e / sum(e, 1, keepdims), sum(gaps * gaps, 2),
                                     sum(transpose(reshape(x, {10, 7, 300})), {0, 2})};
  };
  const MathScope scope{Math::reproducible};
  const Array x = array(mixed<float>(70 * 300, -30, 3), {70, 300});
  const std::vector expected = programs(to(x, device("reference")));
  const std::vector actual = programs(x);
  for (std::size_t k = 0; k < actual.size(); ++k)
    EXPECT_TRUE(holds(actual[k], expected[k].shape(), to_vector(expected[k]))) << k;
}

SKEL_TEST(Reproducible, SegmentsAndScattersOfRowsAreExact) {
  constexpr int rows = 3000;
  const std::vector values = mixed<float>(2 * rows, -spread, spread);
  const std::vector<float> base{0.25f, 3, -0.0f, 7, 1e-3f, -0.0f, -0.0f, 1e-40f};
  const std::vector offsets{0, 1, 1, 2000, rows};
  std::vector<int> targets;
  std::vector<ExactSum<float>> segments(8), scattered(6);
  for (std::size_t k = 0; k < scattered.size(); ++k) scattered[k] += base[k];
  for (int row = 0; row < rows; ++row) {
    targets.push_back(row * row % 7 % 3);
    const auto segment = std::ranges::upper_bound(offsets, row) - offsets.begin() - 1;
    for (const int column : {0, 1}) {
      segments[(2 * segment) + column] += values[(2 * row) + column];
      scattered[(2 * targets.back()) + column] += values[(2 * row) + column];
    }
  }
  // No index reaches the last row.
  std::vector expected = rounded(scattered);
  expected.insert(expected.end(), base.end() - 2, base.end());

  const MathScope scope{Math::reproducible};
  const Array x = array(values, {rows, 2});
  EXPECT_TRUE(holds(segment_sum(x, array(offsets)), {4, 2}, rounded(segments)));
  EXPECT_TRUE(holds(scatter_add(array(base, {4, 2}), array(targets), x), {4, 2}, expected));
}

SKEL_TEST(Reproducible, BadIndicesStillThrow) {
  const MathScope scope{Math::reproducible};
  const Array x = counting<float>({100});
  EXPECT_THROW(item(sum(take(x, array({1, 100})))), IndexError);
  EXPECT_THROW(to_vector(scatter_add(x, array({1, -1}), array({1.0f, 2.0f}))), IndexError);
  EXPECT_THROW(to_vector(segment_sum(x, array({0, 101}))), IndexError);
}

SKEL_TEST(Reproducible, CountsBeyond32Bits) {
  const MathScope scope{Math::reproducible};
  EXPECT_TRUE(throws<ShapeError>([] { return sum(ones<float>({std::int64_t{1} << 41})); }, {"at most"}));
  if (!on("cuda") && !on("cpu")) GTEST_SKIP() << "it would take minutes here";
  // The term's digit is as large as any.
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 12345;
  const float term = std::nextafter(2048.0f, 0.0f);
  EXPECT_EQ(item(sum(full({count}, term))), static_cast<float>(static_cast<long double>(term) * count));
}

}  // namespace
}  // namespace skel::test
