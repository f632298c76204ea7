#include <cmath>
#include <cstdint>
#include <skel/detail/expression.hpp>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

using std::int64_t;
using std::uint64_t;

constexpr int sample_size = 40'000;
/// Five standard errors of a mean of values with variance 1.
const double tolerance = 5 / std::sqrt(sample_size);

template <ArrayLike X>
double average(const X& x) {
  return item(mean(cast<double>(x)));
}

// The first two words of each of Random123's known answers for Philox4x32-10.
SKEL_CORE_TEST(RandomNumbers, PhiloxGivesItsPublishedAnswers) {
  const Array<uint64_t> counter_low{0, UINT64_MAX, 0x85a308d3'243f6a88};
  const Array<uint64_t> counter_high{0, UINT64_MAX, 0x03707344'13198a2e};
  const Array<uint64_t> key{0, UINT64_MAX, 0x299f31d0'a4093822};
  EXPECT_TRUE(holds(detail::elementwise<detail::Op::Philox>("philox", counter_low, counter_high, key),
                    {0xe169c58d'6627e8d5, 0x41c83b0e'408f276d, 0x94fdcceb'd16cfe09}));
  EXPECT_EQ(item(random::uniform<float>({}, 0)), 0x27e8d5p-24F);
}

SKEL_CORE_TEST(RandomNumbers, HaveTheSameBitsOnEveryDeviceAndInEveryMode) {
  const auto draw = [] {
    return stack({cast<double>(random::normal<float>({501}, 1)), random::normal<double>({501}, 2),
                  random::uniform<double>({501}, 3),
                  cast<double>(random::integers<int>({501}, -5, 1000, 4))});
  };
  const std::vector<double> expected = [&] {
    const DeviceScope plain{"reference"};
    return to_vector(draw());
  }();
  const MathScope scope{Math::fast};
  EXPECT_TRUE(holds(draw(), {4, 501}, expected));
}

SKEL_TEST(RandomNumbers, DependOnTheSeedAndTheFlatPosition) {
  const std::vector<float> normal = to_vector(random::normal<float>({12}, 7));
  EXPECT_TRUE(holds(random::normal<float>({3, 4}, 7), {3, 4}, normal));
  EXPECT_TRUE(holds(generate({3, 4}, [](auto i, auto j) { return random::normal_at<float>(7, 4 * i + j); }),
                    {3, 4}, normal));
  EXPECT_TRUE(holds(map([](auto seed) { return random::uniform_at<double>(seed, 2); }, Array<int>{7}),
                    {item(random::uniform<double>({5}, 7)(2))}));
  EXPECT_EQ(item(count(random::normal<float>({12}, 7 + (uint64_t{1} << 32)) == array(normal))), 0);
  EXPECT_TRUE(holds(random::uniform<float>({0, 2}, 7), {0, 2}, {}));
}

SKEL_TEST(RandomNumbers, SeedsShareAKernel) {
  SKEL_SKIP_ON_REFERENCE();
  eval(random::normal<float>({100}, 1234));
  reset_stats();
  eval(random::normal<float>({100}, 5678));
  EXPECT_EQ(stats().compiles, 0);
  EXPECT_TRUE(are_launches(stats().launches, 1));
}

template <class T>
void expect_distributions() {
  const Array u = random::uniform<T>({sample_size}, 1);
  const Array z = random::normal<T>({sample_size}, 1);
  eval(u, z);
  EXPECT_TRUE(item(all_of(u >= 0 && u < 1 && isfinite(z))));
  EXPECT_NEAR(average(u), 0.5, tolerance * 0.3);
  EXPECT_NEAR(average(z), 0, tolerance);
  EXPECT_NEAR(average(z * z), 1, tolerance * 1.5);
  EXPECT_NEAR(average(z * z * u), 0.5, tolerance);
  for (const double limit : {-2.5, -1.0, -0.1, 0.5, 2.0})
    EXPECT_NEAR(average(z < limit), std::erfc(-limit / std::sqrt(2.0)) / 2, tolerance / 2) << limit;
}

SKEL_TEST(RandomNumbers, FollowTheirDistributions) {
  expect_distributions<float>();
  expect_distributions<double>();
}

SKEL_TEST(RandomNumbers, IntegersFillTheirRangeEvenly) {
  const Array dice = random::integers<int>({sample_size}, -2, 4, 1);
  for (const int64_t rolls : to_vector(bincount(dice + 2, 6)))
    EXPECT_NEAR(static_cast<double>(rolls) / sample_size, 1.0 / 6, tolerance * 0.4);
  EXPECT_EQ(item(max(random::integers<std::uint8_t>({sample_size}, 0, 256, 1))), 255);

  // Scaling a single 64-bit word would give multiples of 3 half of the time.
  const uint64_t end = uint64_t{3} << 62;
  const Array wide = random::integers<uint64_t>({sample_size}, 0, end, 1);
  EXPECT_TRUE(item(all_of(wide < end)));
  EXPECT_NEAR(average(wide % 3 == 0), 1.0 / 3, tolerance / 2);
  EXPECT_NEAR(average(wide) / static_cast<double>(end), 0.5, tolerance * 0.3);
  EXPECT_NEAR(average(random::integers<int64_t>({sample_size}, INT64_MIN, uint64_t{1} << 63, 1) < 0), 0.5,
              tolerance / 2);
}

SKEL_TEST(RandomNumbers, BadArgumentsThrow) {
  EXPECT_TRUE(
      throws<Error>([] { random::integers<int>({1}, 3, 3, 0); }, {"random::integers", "[3, 3) is empty"}));
  EXPECT_TRUE(throws<Error>([] { random::integers<std::uint8_t>({1}, 0, 257, 0); }, {"257", "uint8_t"}));
  EXPECT_TRUE(throws<ShapeError>([] { random::uniform<float>({-1}, 0); }, {"random::uniform", "negative"}));
  EXPECT_TRUE(
      throws<Error>([] { random::normal_at<float>(0, 0); }, {"random::normal_at", "inside the function"}));
}

}  // namespace
}  // namespace skel::test
