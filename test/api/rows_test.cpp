#include <cmath>
#include <string>
#include <vector>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// Programs that use a reduction's result along the row that it came from.
namespace skel::test {
namespace {

/// Rows that span members take three passes, and two that join partial results. OpenCL ends each of the two
/// reductions with a launch of its own.
int most_when_rows_are_split() { return on("opencl") ? 7 : 5; }

/// Uneven values in (-2, 2), in memory.
Array<float> scattered(const Shape& shape) {
  std::vector<float> values(static_cast<std::size_t>(shape.size()));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i * 7919 % 1021) / 256 - 1.99f;
  return array(values, shape);
}

Array<float> layer_norm(const Array<float>& x, int axis) {
  return (x - mean(x, axis, keepdims)) * rsqrt(variance(x, axis, keepdims) + 1e-5f);
}

/// Checks that `program` is one launch, and agrees with `reference`.
void expect_one_launch(Array<float> (*program)(const Array<float>&, int), const Shape& shape, int axis) {
  SCOPED_TRACE(to_string(shape) + " along " + std::to_string(axis));
  const Array x = scattered(shape);
  const std::vector expected = to_vector(program(on_reference(x), axis));
  reset_stats();
  const Array y = program(x, axis);
  eval(y);
  EXPECT_TRUE(are_launches(stats().launches, 1, most_when_rows_are_split()));
  const std::vector actual = to_vector(y);
  for (std::size_t i = 0; i < actual.size(); ++i)
    ASSERT_NEAR(actual[i], expected[i], 2e-5 * std::abs(expected[i]) + (program == softmax ? 0 : 1e-5)) << i;
}

SKEL_CORE_TEST(Rows, SoftmaxIsOneLaunch) {
  SKEL_SKIP_ON_REFERENCE();
  expect_one_launch(softmax, {37, 1000}, 1);
  expect_one_launch(softmax, {101, 67}, 0);
}

SKEL_TEST(Rows, SoftmaxOfAnyLength) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int length : {2, 3, 31, 33, 255, 4096, 4097, 16385, 50000})
    expect_one_launch(softmax, {5, length}, 1);
  expect_one_launch(softmax, {777}, 0);
}

SKEL_TEST(Rows, LayerNormOnEveryAxis) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int axis : {0, 1, 2}) expect_one_launch(layer_norm, {19, 40, 52}, axis);
  expect_one_launch(layer_norm, {3000, 3}, 0);
}

SKEL_TEST(Rows, ResultsOfEachPassCanBeOutputs) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<int>({3, 4});
  const Array top = max(x, 1, keepdims);
  const Array gaps = top - x;
  const Array total = sum(gaps * top, 1);
  eval(top, gaps, total);
  EXPECT_TRUE(are_launches(stats().launches, 1, most_when_rows_are_split()));
  EXPECT_TRUE(holds(top, {3, 1}, {3, 7, 11}));
  EXPECT_TRUE(holds(gaps, {3, 4}, {3, 2, 1, 0, 3, 2, 1, 0, 3, 2, 1, 0}));
  EXPECT_TRUE(holds(total, {18, 42, 66}));
}

SKEL_TEST(Rows, AResultUsedAlongAnotherAxisWaitsForItsKernel) {
  const Array x = counting<int>({3, 3});
  const Array y = x - sum(x, 1);
  if (!on("reference") && !on_group()) {
    EXPECT_TRUE(mentions(explain(y), {"2 kernels", "not used row by row"}));
  }
  EXPECT_TRUE(holds(y, {3, 3}, {-3, -11, -19, 0, -8, -16, 3, -5, -13}));
}

SKEL_TEST(Rows, OneLongRowIsSharedByTheWholeDevice) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const Array x = scattered({1 << 20});
  EXPECT_TRUE(mentions(explain(x - mean(x)), {"2 kernels", "sum of a whole large array"}));
  const Array rows = reshape(x, {4, -1});
  EXPECT_TRUE(mentions(explain(rows - max(rows, 1, keepdims)), {"max, whose rows are too long and too few"}));
}

}  // namespace
}  // namespace skel::test
