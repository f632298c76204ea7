// Fusion in programs of many statements, as the examples write them.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

SKEL_TEST(WholePrograms, BodiesInOneArrayNeedNoTableOfPairs) {
  constexpr std::int64_t count = 1031;
  const Array position = random::uniform<float>({count, 3}, 1);
  const std::vector p = to_vector(position + 0.0f);
  eval(position);
  reset_stats();
  const std::int64_t held = stats().peak_bytes;
  const std::vector pulls = to_vector([&] {
    const Array gap = position(newaxis, all) - position(all, newaxis);
    return sum(gap * exp(-sum(gap * gap, 2, keepdims)), 1);
  }());
  if (!on("reference")) {
    EXPECT_LT(stats().peak_bytes - held, count * count);
    EXPECT_LE(stats().launches, (on("opencl") ? 3 : 2) * member_count());
  }

  for (const std::int64_t k : {std::int64_t{0}, count / 2 * 3 + 1, count * 3 - 1}) {
    const float* own = &p[k / 3 * 3];
    double expected = 0;
    for (const float* other = p.data(); other != p.data() + p.size(); other += 3) {
      const double distance = std::hypot(other[0] - own[0], other[1] - own[1], other[2] - own[2]);
      expected += (other[k % 3] - own[k % 3]) * std::exp(-distance * distance);
    }
    EXPECT_NEAR(pulls[k], expected, 2e-5 * count);
  }
}

/// Steps of the power method on a matrix whose rows have equally many entries.
Array<float> iterate(Array<float> x, const Array<int>& columns, int steps) {
  const Array offsets = iota<int>(x.size() + 1) * (columns.size() / x.size());
  for (int step = 0; step < steps; ++step) {
    const Array product = segment_sum(0.5f * take(x, columns), offsets);
    x = product / max(product);
  }
  return x;
}

SKEL_TEST(WholePrograms, ASparseSolverStoresNoProducts) {
  SKEL_SKIP_ON_REFERENCE();
  constexpr int rows = 100'003;
  const Array columns = iota<int>(5 * rows) % rows;
  const Array x = full({rows}, 3.0f);
  eval(columns, x);
  const Array result = iterate(x, columns, 3);
  // The products would be the only arrays of this length.
  EXPECT_EQ(explain(result).find("over {500015}"), std::string::npos);
  EXPECT_EQ(to_vector(result), std::vector(rows, 1.0f));
}

SKEL_TEST(WholePrograms, ABadIndexSurvivesTheStepsOfASolver) {
  const Array x{1.0f, 2.0f, 4.0f};
  EXPECT_EQ(to_vector(iterate(x, Array{0, 0, 1, 1, 2, 2}, 3)), (std::vector{0.25f, 0.5f, 1.0f}));
  EXPECT_THROW(item(iterate(x, Array{0, 0, 1, 1, 2, 3}, 3)(0)), IndexError);

  // A sum covers only the bad indices that it reads.
  const Array good = take(x, Array{0, 1, 2});
  const Array bad = take(x, Array{0, 1, 3});
  EXPECT_THROW(to_vector(bad + good * sum(good)), IndexError);
  EXPECT_THROW(to_vector(bad * sum(bad(range(0, 2)))), IndexError);
}

}  // namespace
}  // namespace skel::test
