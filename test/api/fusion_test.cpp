#include <cstdint>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// The launches that evaluating the arrays together takes.
template <class... X>
std::int64_t launches_for(const X&... arrays) {
  reset_stats();
  eval(arrays...);
  return stats().launches;
}

/// For a kernel that shares a reduction among groups. OpenCL merges their results in a launch of its own.
int launches_when_split() { return on("opencl") ? 2 : 1; }

SKEL_CORE_TEST(Fusion, StatementsShareAKernel) {
  SKEL_SKIP_ON_REFERENCE();
  const Array<float> x{1, 2, 3};
  const Array squared = x * x;
  Array y = squared + 1;
  y *= 2;
  EXPECT_EQ(stats().launches, 0);
  EXPECT_TRUE(holds(y - x, {3, 8, 17}));
  EXPECT_TRUE(are_launches(stats().launches, 1));
}

SKEL_TEST(Fusion, ViewsJoinTheirReader) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<float>({40, 40});
  EXPECT_TRUE(are_launches(launches_for(transpose(x + 1) * reverse(x)), 1));
  EXPECT_TRUE(are_launches(launches_for(flatten(transpose(x))(range(0, last, 3)) + 1), 1));
  EXPECT_TRUE(are_launches(launches_for(concat({x + 1, x * 2}) - 1), 1));
  EXPECT_TRUE(are_launches(
      launches_for(shift(x, {1, 0}, border::clamp) + pad(x(range(1, -1)), {1, 0}, border::constant(0))), 1));
  EXPECT_TRUE(are_launches(launches_for(x * iota<float>(40) + linspace(0.0f, 1.0f, 40)(all, newaxis)), 1));
  Array updated = x;
  updated.set({range(1, -1), range(1, -1)}, x(range(2, last), range(1, -1)) + x(range(0, -2), range(1, -1)));
  EXPECT_TRUE(are_launches(launches_for(updated), 1));
}

SKEL_TEST(Fusion, ReductionsTakeTheirProducersAndEpilogues) {
  SKEL_SKIP_ON_REFERENCE();
  for (const auto& [shape, launches] :
       {std::pair{Shape{20, 30}, 1}, {Shape{1000, 700}, launches_when_split()}}) {
    SCOPED_TRACE(to_string(shape));
    const Array x = counting<float>(shape);
    EXPECT_TRUE(are_launches(launches_for(sqrt(sum((x - 1) * (x - 1)))), launches, launches + 1));
    EXPECT_TRUE(are_launches(launches_for(mean(x * 2, 0)), launches, launches + 1));
    EXPECT_TRUE(are_launches(launches_for(mean(transpose(x), 0) + 1), launches, launches + 1));
    EXPECT_TRUE(are_launches(launches_for(count(x > 3, 1)), launches, launches + 1));
  }
}

SKEL_CORE_TEST(Fusion, SeveralOutputsShareAKernel) {
  SKEL_SKIP_ON_REFERENCE();
  const Array<float> x{1, 4};
  const Array root = sqrt(x);
  const Array above = root + 1;
  const Array is_large = root > 1;
  EXPECT_TRUE(are_launches(launches_for(above, is_large), 1));
  EXPECT_TRUE(holds(above, {2, 3}));
  EXPECT_TRUE(holds(is_large, {false, true}));
}

SKEL_TEST(Fusion, SiblingReductionsShareAKernel) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<int>({300, 200});
  const Array total = sum(x);
  const Array where = argmax(x);
  EXPECT_TRUE(
      are_launches(launches_for(total, where, min(x)), launches_when_split(), launches_when_split() + 1));
  EXPECT_EQ(item(total), 1'799'970'000);
  EXPECT_EQ(item(where), 59'999);
  EXPECT_TRUE(
      are_launches(launches_for(max(x, 0) - min(x, 0)), launches_when_split(), launches_when_split() + 1));
}

SKEL_TEST(Fusion, AHeldArrayIsNotStoredForBeingHeld) {
  SKEL_SKIP_ON_REFERENCE();
  const std::int64_t before = stats().peak_bytes;
  const Array x = linspace(0.0f, 1.0f, 1 << 22);
  const Array y = 3.0f * x + sin(x);
  EXPECT_NEAR(item(mean(y * y)), 5.0797, 1e-3);
  EXPECT_TRUE(are_launches(stats().launches, launches_when_split(), launches_when_split() + 1));
  EXPECT_LT(stats().peak_bytes - before, 1 << 20);
}

SKEL_TEST(Fusion, PeakMemoryIsTheInputsAndOutputs) {
  SKEL_SKIP_ON_REFERENCE();
  constexpr std::int64_t bytes = 1024 * 1024 * sizeof(float);
  const std::int64_t before = stats().peak_bytes;
  {
    const Array x = counting<float>({1024, 1024});
    const Array y = exp(-x) + transpose(x) * 2;
    eval(y);
    EXPECT_GE(stats().peak_bytes - before, 2 * bytes / member_count());
    EXPECT_LE(stats().peak_bytes - before, 2 * bytes + (1 << 20));
  }
  synchronize();
  reset_stats();
  EXPECT_LE(stats().peak_bytes - before, 1 << 20);
}

SKEL_TEST(Fusion, AnEvaluatedArrayIsNotComputedAgain) {
  const Array y = counting<int>({10}) + 1;
  eval(y);
  EXPECT_EQ(launches_for(y), 0);
}

SKEL_TEST(Fusion, WorkUnderArraysWithDifferentShiftsIsDoneOnce) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const auto gathered = [] {
    const Array dear = erfc(sin(linspace(0.0f, 9.0f, 1 << 17)));
    Array total = zeros_like(dear);
    for (int k = 1; k <= 4; ++k) total += shift(dear * k, {k}, border::wrap);
    return total;
  };
  const std::string plan = explain(gathered());
  EXPECT_TRUE(plan.find("erfc") != std::string::npos && plan.find("x erfc") == std::string::npos) << plan;
  const Array found = gathered();
  const DeviceScope scope{device("reference")};
  EXPECT_TRUE(holds(found, to_vector(gathered())));
}

SKEL_TEST(Fusion, StencilsOfATinyArrayAreNotCopiedWithoutBound) {
  if (on_group()) GTEST_SKIP() << "it looks at the kernels for one device";
  Array<double> x = array(std::vector(75, 1.0), {5, 1, 15});
  for (int step = 0; step < 6; ++step)
    x = shift(x, {-2, 0, step}, border::clamp) * shift(x, {0, 1, -25}, border::clamp) *
        shift(x, {1, 0, 1}, border::clamp);
  // Each level of copies triples the loads, and a driver's time to compile grows faster still.
  std::istringstream text(emit("kernel", "opencl", x));
  int loads = 0;
  for (std::string line; std::getline(text, line);) {
    loads = line.starts_with("kernel") ? 0 : loads + (line.find("= load") != std::string::npos ? 1 : 0);
    ASSERT_LE(loads, 81);
  }
  EXPECT_TRUE(holds(x, {5, 1, 15}, std::vector(75, 1.0)));
}

SKEL_CORE_TEST(PlanCache, ScalarsAreParameters) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<int>({100});
  for (int s = -20; s <= 20; ++s)
    ASSERT_EQ(to_vector((x * s + 3) / (s + 2))[7], s == -2 ? 0 : (7 * s + 3) / (s + 2));
  EXPECT_LE(stats().compiles, 4);
}

SKEL_TEST(PlanCache, OffsetsAreParameters) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<int>({1000});
  for (int offset = 0; offset < 200; ++offset)
    ASSERT_EQ(to_vector(x(range(offset, offset + 100)) * 2)[1], 2 * offset + 2);
  EXPECT_LE(stats().compiles, 4);
  reset_stats();
  for (int index = 0; index < 200; ++index) ASSERT_EQ(item(x(index)), index);
  EXPECT_LE(stats().compiles, 4);
  reset_stats();
  for (int offset = -100; offset < 100; ++offset)
    ASSERT_EQ(to_vector(shift(x, {offset}, border::wrap) + 1)[500], 501 - offset);
  EXPECT_LE(stats().compiles, 4);
}

SKEL_TEST(PlanCache, SizesFallIntoFewClasses) {
  SKEL_SKIP_ON_REFERENCE();
  for (int size = 1; size < 300'000; size += 1 + size / 30) {
    const Array x = array(std::vector(size, 1));
    ASSERT_EQ(item(sum(x * 3)), 3 * size);
  }
  EXPECT_LE(stats().compiles, 36);
}

SKEL_TEST(PlanCache, SimilarGraphsGetTheirOwnPlans) {
  const Array<int> a{5, 7};
  const Array<int> b{1, 2};
  EXPECT_TRUE(holds(a - a, {0, 0}));
  EXPECT_TRUE(holds(a - b, {4, 5}));
  EXPECT_TRUE(holds(a - Array<int>{1}, {4, 6}));
  EXPECT_TRUE(holds(a * 2 + b * 2, {12, 18}));
  EXPECT_TRUE(holds(a * 2 + b * 3, {13, 20}));
}

SKEL_CORE_TEST(PlanCache, AWarmLoopNeitherCompilesNorAllocates) {
  SKEL_SKIP_ON_REFERENCE();
  const Array b = array(std::vector(50'000, 1.0f));
  Array a = b;
  for (int pass = 0; pass < 20; ++pass) {
    if (pass == 4) reset_stats();
    a = a * b + 1.0f;
    eval(a);
    ASSERT_EQ(item(max(a)), static_cast<float>(pass + 2));
  }
  EXPECT_EQ(stats().compiles, 0);
  EXPECT_EQ(stats().allocations, 0);
  EXPECT_TRUE(
      are_launches(stats().launches, 16 * (1 + launches_when_split()), 16 * (2 + launches_when_split())));
}

}  // namespace
}  // namespace skel::test
