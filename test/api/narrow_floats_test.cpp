#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

static_assert(half(0.1) == 0.0999755859375F && bfloat16(0.1) == 0.10009765625F && bfloat16(half(-3)) == -3);
static_assert(std::numeric_limits<half>::max() == 65504 && std::numeric_limits<half>::min() == 0x1p-14F &&
              std::numeric_limits<half>::denorm_min() == 0x1p-24F &&
              std::numeric_limits<bfloat16>::epsilon() == 0x1p-7F &&
              std::numeric_limits<bfloat16>::lowest() == -0x1.fep127F);

template <class T>
T with_bits(int bits) {
  return std::bit_cast<T>(static_cast<std::uint16_t>(bits));
}

template <class T>
constexpr int infinity_bits = std::bit_cast<std::uint16_t>(std::numeric_limits<T>::infinity());

/// By IEEE 754's definition, for a clear sign bit. The exponent has no upper end.
template <class T>
double value_of(int bits) {
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  const int field = std::max(bits >> fraction_bits, 1);
  return std::ldexp(bits - ((field - 1) << fraction_bits),
                    field + std::numeric_limits<T>::min_exponent - 2 - fraction_bits);
}

/// Every bit pattern, in an order that `step`, which is odd, scrambles.
template <class T>
std::vector<T> every_value(int step = 1) {
  std::vector<T> values(1 << 16);
  for (unsigned k = 0; T & value : values) value = with_bits<T>(static_cast<std::uint16_t>(k++ * step));
  return values;
}

template <class T>
void expect_exact_widening() {
  const auto expected = table_of<float>(1 << 16, [](int bits) {
    const int size = bits & 0x7fff;
    const double magnitude = size < infinity_bits<T>    ? value_of<T>(size)
                             : size == infinity_bits<T> ? infinity
                                                        : NAN;
    return bits == size ? magnitude : -magnitude;
  });
  const std::vector<T> values = every_value<T>();
  EXPECT_TRUE(holds(cast<float>(array(values)), expected));
  EXPECT_TRUE(holds(array(std::vector<float>(values.begin(), values.end())), expected));
}

SKEL_CORE_TEST(NarrowFloats, EveryValueWidensExactly) {
  expect_exact_widening<half>();
  expect_exact_widening<bfloat16>();
}

/// Each midpoint between neighbours, and the numbers on either side of it, on the device and on the host.
template <class T, class From>
void expect_rounding_at_midpoints() {
  std::vector<From> given;
  std::vector<T> expected;
  const auto add = [&](From value, int bits) {
    given.push_back(value);
    expected.push_back(with_bits<T>(bits));
    if (!std::is_signed_v<From> || (std::integral<From> && value == 0)) return;
    given.push_back(-value);
    expected.push_back(with_bits<T>(bits | 0x8000));
  };
  for (int bits = 0; bits < infinity_bits<T>; ++bits) {
    const double exact = std::midpoint(value_of<T>(bits), value_of<T>(bits + 1));
    const bool is_whole = exact == std::trunc(exact);
    if (std::integral<From> && (!is_whole || exact >= static_cast<double>(std::numeric_limits<From>::max())))
      continue;
    const auto midpoint = static_cast<From>(exact);
    add(midpoint, bits + bits % 2);
    if constexpr (std::integral<From>) {
      add(midpoint - 1, bits);
      add(midpoint + 1, bits + 1);
    } else {
      add(std::nextafter(midpoint, From{0}), bits);
      add(std::nextafter(midpoint, std::numeric_limits<From>::max()), bits + 1);
    }
  }
  if constexpr (std::floating_point<From>) {
    add(std::numeric_limits<From>::max(), infinity_bits<T>);
    add(std::numeric_limits<From>::infinity(), infinity_bits<T>);
    add(std::numeric_limits<From>::signaling_NaN(), 0x7fff);
    add(std::numeric_limits<From>::denorm_min(), 0);
  }
  EXPECT_TRUE(holds(cast<T>(array(given)), expected));
  EXPECT_TRUE(holds(array(std::vector<T>(given.begin(), given.end())), expected));
}

SKEL_CORE_TEST(NarrowFloats, FloatsAndDoublesAreRoundedOnce) {
  expect_rounding_at_midpoints<half, float>();
  expect_rounding_at_midpoints<half, double>();
  expect_rounding_at_midpoints<bfloat16, float>();
  expect_rounding_at_midpoints<bfloat16, double>();
}

SKEL_TEST(NarrowFloats, IntegersAreRoundedOnce) {
  expect_rounding_at_midpoints<half, std::int32_t>();
  expect_rounding_at_midpoints<bfloat16, std::int32_t>();
  expect_rounding_at_midpoints<bfloat16, std::int64_t>();
  expect_rounding_at_midpoints<bfloat16, std::uint64_t>();
  EXPECT_TRUE(holds(cast<bfloat16>(Array<std::int32_t>{std::numeric_limits<std::int32_t>::min(), 0, 3}),
                    {-0x1p31, 0, 3}));
}

SKEL_TEST(NarrowFloats, CastsToOtherTypes) {
  const Array<half> x{-300.5, -0.0, 2.75, 65504, NAN};
  EXPECT_TRUE(holds(cast<std::int8_t>(x), {-128, 0, 2, 127, 0}));
  EXPECT_TRUE(holds(cast<bool>(x), {true, false, true, true, true}));
  EXPECT_TRUE(holds(cast<bfloat16>(x), {-300, -0.0, 2.75, 65536, NAN}));
  EXPECT_TRUE(holds(bit_cast<std::uint16_t>(x(range(1, 4))), {0x8000, 0x4180, 0x7bff}));
}

template <class T>
void expect_each_operation_to_round() {
  const std::vector<T> a = every_value<T>();
  const std::vector<T> b = every_value<T>(12345);
  const Array x = array(a);
  const Array y = array(b);
  const auto results = [&](auto function) {
    return table_of<T>(1 << 16, [&](int k) { return function(double{a[k]}, double{b[k]}); });
  };
  const Array sums = x * y + x;
  const Array quotients = (x - y) / y;
  const Array roots = select(x < y, sqrt(x), -abs(y));
  eval(sums, quotients, roots);
  EXPECT_TRUE(holds(sums, results([](double p, double q) { return T(p * q) + p; })));
  EXPECT_TRUE(holds(quotients, results([](double p, double q) { return T(p - q) / q; })));
  EXPECT_TRUE(holds(roots, results([](double p, double q) { return p < q ? std::sqrt(p) : -std::abs(q); })));
}

SKEL_CORE_TEST(NarrowFloats, EachOperationRounds) {
  expect_each_operation_to_round<half>();
  expect_each_operation_to_round<bfloat16>();
}

SKEL_TEST(NarrowFloats, FmaRoundsOnce) {
  // Each product is a midpoint, and the addend is too small to change it as a float.
  EXPECT_TRUE(
      holds(fma(Array<half>{683, 683, 683}, 3, Array<half>{0x1p-24, 0, -0x1p-24}), {2050, 2048, 2048}));
  EXPECT_TRUE(holds(fma(Array<bfloat16>{37, 37, 37, 0x1p127}, Array<bfloat16>{7, 7, 7, 2},
                        Array<bfloat16>{0x1p-100, 0, -0x1p-100, -0x1p127}),
                    {260, 260, 258, 0x1p127}));
}

SKEL_TEST(NarrowFloats, FunctionsAreThoseOfFloatRounded) {
  const Array x = array(every_value<half>());
  const Array wide = cast<float>(x);
  const std::vector<float> expected =
      to_vector(stack({exp(wide), pow(wide, 3), minimum(wide, 1), round(wide)}));
  EXPECT_TRUE(holds(stack({exp(x), pow(x, 3), minimum(x, 1), round(x)}), {4, 1 << 16},
                    std::vector<half>(expected.begin(), expected.end())));
}

SKEL_TEST(NarrowFloats, AreMadeLikeOtherTypes) {
  EXPECT_TRUE(holds(iota<half>(2052)(range(-4, last)), {2048, 2048, 2050, 2052}));
  EXPECT_TRUE(holds(eye<bfloat16>(2) * 0.1 + full({}, bfloat16(0)), {2, 2}, {0.1, 0, 0, 0.1}));
  EXPECT_TRUE(holds(linspace<half>(0, 1, 3) * Extent(4), {0, 2, 4}));
  EXPECT_TRUE(holds(pad(ones<half>({1}), {1}, border::constant(1e9)), {infinity, 1, infinity}));
  EXPECT_EQ(item(Array<half>{1.5} + half(1)), 2.5F);

  const Array uniform = random::uniform<bfloat16>({100'000}, 1);
  EXPECT_TRUE(holds(stack({min(uniform), max(uniform)}), {0, 255.0 / 256}));
  EXPECT_NEAR(item(stddev(random::normal<half>({100'000}, 1))), 1, 0.01);
}

SKEL_CORE_TEST(NarrowFloats, SumsAccumulateInFloat) {
  const Array x = array(std::vector<half>(60'000, 1));
  reset_stats();
  EXPECT_EQ(item(sum(x)), 60'000);
  if (on("cpu") || on("cuda")) {
    EXPECT_TRUE(are_launches(stats().launches, 1, 2));
  }
  EXPECT_TRUE(holds(cumsum(x), table_of<half>(60'000, [](int k) { return k + 1; })));
  // The sum itself would overflow.
  EXPECT_EQ(item(mean(x * 1000)), 1000);
}

SKEL_TEST(NarrowFloats, OtherReductionsAndSorting) {
  const Array<bfloat16> x{3, -0.0, 0.5, NAN, -7, 0};
  const Array known = x(range(0, 3));
  EXPECT_TRUE(holds(stack({max(x), min(known), prod(known + 1), variance(x(range(-2, last)))}),
                    {NAN, -0.0, 6, 12.25}));
  EXPECT_EQ(item(argmax(x)), 3);
  EXPECT_TRUE(holds(cummin(x), {3, -0.0, -0.0, NAN, NAN, NAN}));
  EXPECT_TRUE(holds(sort(x), {-7, -0.0, 0, 0.5, 3, NAN}));
  EXPECT_TRUE(holds(argsort(x), {4, 1, 5, 2, 0, 3}));
  EXPECT_TRUE(holds(histogram(x, 2, bfloat16(0), 4), {3, 1}));
  EXPECT_TRUE(holds(isclose(x, x + 0x1p-10, 0.0, 1e-4), {true, false, true, false, true, false}));
}

SKEL_TEST(NarrowFloats, IrregularWork) {
  const Array<half> x{1, 2, 3, 4};
  const Array<int> twice{3, 3};
  EXPECT_TRUE(holds(take(x, twice), {4, 4}));
  EXPECT_TRUE(holds(filter(x, x > 2), {3, 4}));
  EXPECT_TRUE(holds(scatter(x, twice, Array<half>{8, 9}), {1, 2, 3, 9}));
  EXPECT_TRUE(holds(scatter_min(x, twice, -0.5), {1, 2, 3, -0.5}));
  EXPECT_TRUE(holds(scatter_add(x, zeros<int>({4095}), 1), {4096, 2, 3, 4}));
  EXPECT_TRUE(holds(segment_sum(ones<half>({5000}), Array<int>{0, 4000, 5000}), {4000, 1000}));
  EXPECT_TRUE(throws<IndexError>([&] { to_vector(take(x, twice + 1)); }));
}

SKEL_TEST(NarrowFloats, InUsersFunctions) {
  const Array x = cast<half>(counting<int>({100'000}) % 1000);
  const auto larger = [](auto a, auto b) { return maximum(a, b); };
  EXPECT_EQ(item(reduce(larger, 0, x)), 999);
  EXPECT_TRUE(holds(scan(larger, 0, x), table_of<half>(100'000, [](int k) { return std::min(k, 999); })));
  // As written, so the count stalls.
  const auto count_up = [](auto v) {
    return std::get<0>(for_loop(0, 3000, [](auto, auto n) { return n + 1; }, v));
  };
  EXPECT_TRUE(holds(map(count_up, Array<half>{0, -2000}), {2048, 1000}));
}

SKEL_TEST(NarrowFloats, TransposesAndStencilChains) {
  const auto blur = [](const auto& u) {
    return Array(shift(u, {1, 0}, border::clamp) + shift(u, {0, -1}, border::wrap) + u);
  };
  const Array whole = counting<int>({130, 200}) % 61;
  const Array x = cast<half>(whole);
  eval(x);
  const std::vector<int> expected = to_vector(blur(blur(whole)));
  EXPECT_TRUE(holds(blur(blur(x)), {130, 200}, std::vector<half>(expected.begin(), expected.end())));
  EXPECT_TRUE(holds(transpose(x), {200, 130},
                    table_of<half>(26'000, [](int k) { return (k % 130 * 200 + k / 130) % 61; })));
}

}  // namespace
}  // namespace skel::test
