#include <cmath>
#include <complex>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// Programs over all pairs of two arrays, written with broadcasts.
namespace skel::test {
namespace {

Array<float> distances(const Array<float>& points, const Array<float>& centres) {
  const Array difference = points(all, newaxis) - centres(newaxis);
  return sum(difference * difference, 2);
}

void expect_nearest(int count, int centre_count, int dimensions) {
  SCOPED_TRACE(to_string(Shape{count, centre_count, dimensions}));
  const Array points = small_numbers<float>({count, dimensions}, 1);
  const Array centres = small_numbers<float>({centre_count, dimensions}, 2);
  const Array expected = distances(on_reference(points), on_reference(centres));
  const std::vector expected_labels = to_vector(argmin(expected, 1));
  const std::vector expected_least = to_vector(min(expected, 1));
  const Array table = distances(points, centres);
  const Array labels = argmin(table, 1);
  const Array least = min(table, 1);
  reset_stats();
  eval(labels, least);
  EXPECT_TRUE(are_launches(stats().launches, 1, 2));
  EXPECT_TRUE(holds(labels, expected_labels));
  EXPECT_TRUE(holds(least, expected_least));
}

SKEL_CORE_TEST(Pairs, NearestCentreIsOneLaunch) {
  SKEL_SKIP_ON_REFERENCE();
  expect_nearest(1031, 37, 32);
}

SKEL_TEST(Pairs, NearestCentreInAnyShape) {
  SKEL_SKIP_ON_REFERENCE();
  expect_nearest(2, 2, 2);
  expect_nearest(5003, 5, 3);
  expect_nearest(513, 257, 33);
  expect_nearest(67, 129, 131);
}

SKEL_TEST(Pairs, NoTableIsStoredEvenIfItIsHeld) {
  SKEL_SKIP_ON_REFERENCE();
  const Array points = small_numbers<float>({4000, 4}, 1);
  const Array table = distances(points, points + 1);
  reset_stats();
  const std::int64_t before = stats().peak_bytes;
  eval(argmin(table, 1));
  EXPECT_LT(stats().peak_bytes - before, 1 << 20);
}

SKEL_TEST(Pairs, AProductOfMatrices) {
  for (const auto& [n, m, d] : {std::array{3, 4, 5}, {65, 63, 129}, {130, 257, 17}}) {
    const Array left = small_numbers<int>({n, d}, 1);
    const Array right = small_numbers<int>({d, m}, 2);
    const std::vector a = to_vector(left);
    const std::vector b = to_vector(right);
    std::vector<int> expected(n * m);
    for (int i = 0; i < n * m; ++i)
      for (int k = 0; k < d; ++k) expected[i] += a[i / m * d + k] * b[k * m + i % m];
    EXPECT_TRUE(holds(sum(left(all, all, newaxis) * right(newaxis), 1), {n, m}, expected));
  }
}

std::vector<Array<float>> forces(const Array<float>& x, const Array<float>& y, const Array<float>& mass) {
  const Array dx = x(newaxis) - x(all, newaxis);
  const Array dy = y(newaxis) - y(all, newaxis);
  const Array r = rsqrt(dx * dx + dy * dy + 1);
  const Array strength = mass(newaxis) * r * r * r;
  return {sum(dx * strength, 1), sum(dy * strength, 1)};
}

SKEL_TEST(Pairs, ForcesAreOneLaunch) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int count : {3, 257, 1500}) {
    const Array x = small_numbers<float>({count}, 1);
    const Array y = small_numbers<float>({count}, 2);
    const Array mass = small_numbers<float>({count}, 3);
    const std::vector expected =
        to_vector(stack(forces(on_reference(x), on_reference(y), on_reference(mass))));
    const std::vector actual = forces(x, y, mass);
    reset_stats();
    eval(actual);
    // OpenCL merges the parts of a long sum in a launch of its own.
    EXPECT_TRUE(are_launches(stats().launches, on("opencl") && count > 1000 ? 2 : 1)) << count;
    const std::vector values = to_vector(stack(actual));
    for (std::size_t i = 0; i < values.size(); ++i) ASSERT_NEAR(values[i], expected[i], 1e-5 * count) << i;
  }
}

SKEL_TEST(Pairs, ResultsShareValuesOfAnyType) {
  SKEL_SKIP_ON_REFERENCE();
  for (const auto& [results, length] : {std::pair{256, 256}, {301, 1027}, {257, 2301}}) {
    const auto program = [&](const Array<int>& own, const Array<std::uint8_t>& bytes,
                             const Array<double>& table) {
      const Array gap = abs(cast<double>(own(all, newaxis)) - table(all, 1)(newaxis));
      const Array weighted = select((bytes > 3)(newaxis), gap * cast<double>(bytes(newaxis)), -gap);
      return to_vector(stack({sum(weighted, 1), Array(cast<double>(argmax(weighted, 1)))}));
    };
    const Array own = small_numbers<int>({results}, 1);
    const Array bytes = small_numbers<std::uint8_t>({length}, 2);
    const Array table = small_numbers<double>({length, 3}, 3);
    EXPECT_EQ(program(own, bytes, table),
              program(on_reference(own), on_reference(bytes), on_reference(table)))
        << length;
  }
}

SKEL_TEST(Pairs, CudaStagesWhatAllResultsRead) {
  SKEL_SKIP_ON_REFERENCE();
  const auto gaps = [](const Array<int>& own, const Array<int>& others) {
    return sum(abs(own(all, newaxis) - others(newaxis)), 1);
  };
  const Array own = small_numbers<int>({257}, 1);
  const Array others = small_numbers<int>({259}, 2);
  if (!on_group()) {
    EXPECT_TRUE(mentions(emit("kernel", "cuda:sm_90", gaps(own, others)), {"what all results read"}));
  }
  EXPECT_TRUE(holds(gaps(own, others), to_vector(gaps(on_reference(own), on_reference(others)))));
}

SKEL_TEST(Pairs, LargePartsLeaveLessRoomToStage) {
  using Complex = std::complex<double>;
  const Array own = cast<Complex>(small_numbers<double>({300, 1}, 1));
  Array<Complex> table = own;
  for (int k = 0; k < 4; ++k) {
    const Array<Complex> shared = cast<Complex>(small_numbers<double>({1, 1000}, k));
    eval(shared);
    table = table * shared + own;
  }
  const auto add_each = [](auto a, auto b) {
    return std::apply(
        [&](auto... x) { return std::apply([&](auto... y) { return std::tuple(x + y...); }, b); }, a);
  };
  const auto eight = [](const auto& x) { return std::tuple(x, x, x, x, x, x, x, x); };
  const Array sums = std::get<7>(reduce(add_each, eight(Complex()), eight(table), 1));
  EXPECT_TRUE(holds(sums, to_vector(sum(table, 1))));
}

SKEL_TEST(Pairs, PositionsPreferNanAndOrderZeros) {
  SKEL_SKIP_ON_REFERENCE();
  const auto program = [](const Array<float>& rows, const Array<float>& columns) {
    // Products of small numbers give zeros of both signs, and 0 / 0 in some rows.
    const Array table = prod(rows(all, newaxis) - columns(newaxis), 2);
    const Array quotients = table / rows(all, range(0, 1));
    return to_vector(stack(
        {argmin(table * 0.0f, 1), argmax(table * 0.0f, 1), argmin(quotients, 1), argmax(quotients, 1)}));
  };
  const Array rows = small_numbers<float>({70, 5}, 1);
  const Array columns = small_numbers<float>({200, 5}, 2);
  EXPECT_EQ(program(rows, columns), program(on_reference(rows), on_reference(columns)));
}

}  // namespace
}  // namespace skel::test
