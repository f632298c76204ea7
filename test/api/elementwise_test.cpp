#include <climits>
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

/// Checks `f(a[i], b[i])` with both as data, with each in turn as a host scalar, and with both as literals,
/// which the compiler is free to fold.
template <class T, class Function,
          class Result = detail::ElementOf<std::invoke_result_t<Function, Array<T>, T>>>
void expect_binary(Function f, const std::vector<T>& a, const std::vector<T>& b,
                   const std::vector<std::type_identity_t<Result>>& expected) {
  EXPECT_TRUE(holds(f(array(a), array(b)), expected));
  for (std::size_t i = 0; i < a.size(); ++i) {
    SCOPED_TRACE(i);
    EXPECT_TRUE(holds(f(Array<T>{a[i], a[i]}, b[i]), {expected[i], expected[i]}));
    EXPECT_TRUE(holds(f(a[i], Array<T>{b[i], b[i]}), {expected[i], expected[i]}));
    EXPECT_TRUE(holds(f(full({}, a[i]), full({}, b[i])), {}, {expected[i]}));
  }
}

template <class T, class Function, class Result = detail::ElementOf<std::invoke_result_t<Function, Array<T>>>>
void expect_unary(Function f, const std::vector<T>& a,
                  const std::vector<std::type_identity_t<Result>>& expected) {
  EXPECT_TRUE(holds(f(array(a)), expected));
  for (std::size_t i = 0; i < a.size(); ++i) EXPECT_TRUE(holds(f(full({}, a[i])), {}, {expected[i]})) << i;
}

#define UNARY(expression) [](const auto& a) { return expression; }
#define BINARY(expression) [](const auto& a, const auto& b) { return expression; }

SKEL_CORE_TEST(Elementwise, Arithmetic) {
  const Array<float> a{1, 2, 3};
  const Array<float> b{4, 5, 6};
  EXPECT_TRUE(holds(2 * a + b / 2.0 - (-a) * +b, {8, 16.5, 27}));
}

SKEL_TEST(Elementwise, IntegersWrapInTheirOwnType) {
  expect_binary<std::uint8_t>(BINARY(a + b), {200}, {100}, {44});
  expect_binary<std::int16_t>(BINARY(a * b), {300}, {300}, {24464});
  expect_binary<int>(BINARY(a - b), {INT_MIN}, {1}, {INT_MAX});
  EXPECT_TRUE(holds((Array<std::uint8_t>{200} + 100) / 2, {22}));
  EXPECT_TRUE(holds(Array<int>{INT_MAX, 0} + 1 > Array<int>{INT_MAX, 0}, {false, true}));
}

SKEL_CORE_TEST(Elementwise, IntegerDivisionNeverSignals) {
  expect_binary<int>(BINARY(a / b), {-9, 9, 7, INT_MIN, INT_MIN, 5}, {4, -4, 0, -1, INT_MIN, 1},
                     {-2, -2, 0, INT_MIN, 1, 5});
}

SKEL_TEST(Elementwise, IntegerRemainderAndOtherWidths) {
  expect_binary<int>(BINARY(a % b), {-9, 9, 7, INT_MIN}, {4, -4, 0, -1}, {-1, 1, 7, 0});
  expect_binary<std::int8_t>(BINARY(a / b), {-128, 100}, {-1, 0}, {-128, 0});
  expect_binary<std::int64_t>(BINARY(a / b), {INT64_MIN, -9, 1}, {-1, 4, 0}, {INT64_MIN, -2, 0});
  expect_binary<std::uint64_t>(BINARY(a % b), {UINT64_MAX, 7}, {10, 0}, {5, 7});
  expect_binary<unsigned>(BINARY(a / b), {UINT_MAX, UINT_MAX, 3}, {7, UINT_MAX, 0}, {613566756, 1, 0});
}

SKEL_TEST(Elementwise, FloatRemainderIsFmod) {
  expect_binary<float>(BINARY(a % b), {-5.5, 5.5, 1, 3, -4, 0x1p100}, {2, -2, 0, infinity, 2, 3},
                       {-1.5, 1.5, no_number, 3, -0.0f, 1});
}

SKEL_TEST(Elementwise, WideShiftsLoseEveryBit) {
  expect_binary<int>(BINARY(a >> b), {-80, -80, 80, -80, 80}, {2, 33, 32, -1, -1}, {-20, -1, 0, -1, 0});
  expect_binary<int>(BINARY(a << b), {1, 1, 1, -3}, {31, 32, -1, 1}, {INT_MIN, 0, 0, -6});
  expect_binary<std::uint8_t>(BINARY(a >> b), {255, 255}, {7, 8}, {1, 0});
}

SKEL_TEST(Elementwise, BitOperations) {
  const Array<std::uint8_t> a{0b1100, 0xff};
  EXPECT_TRUE(holds(stack({a & 0b1010, a | 0b1010, a ^ 0b1010, ~a, popcount(a)}), {5, 2},
                    {8, 10, 14, 255, 6, 245, 243, 0, 2, 8}));
  EXPECT_TRUE(holds(popcount(Array<std::int16_t>{-1, 0}), {16, 0}));
  EXPECT_TRUE(holds(bit_cast<std::uint32_t>(Array<float>{1, -0.0f}), {0x3f800000, 0x80000000}));
  EXPECT_TRUE(holds(bit_cast<double>(Array<std::int64_t>{0x4000000000000000}), {2}));
}

SKEL_TEST(Elementwise, Logic) {
  const Array<bool> a{false, false, true, true};
  const Array<bool> b{false, true, false, true};
  EXPECT_TRUE(holds(a && b, {false, false, false, true}));
  EXPECT_TRUE(holds(a || b, {false, true, true, true}));
  EXPECT_TRUE(holds(a ^ b, {false, true, true, false}));
  EXPECT_TRUE(holds(~a == !a && true, {true, true, true, true}));
  EXPECT_TRUE(holds(cast<int>(~a), {1, 1, 0, 0}));
  EXPECT_TRUE(holds(a < b, {false, true, false, false}));
  EXPECT_TRUE(holds(Array<int>{2, 0} && Array<int>{1, 1}, {true, false}));
  EXPECT_TRUE(holds(!Array<float>{0, -0.0f, no_number}, {true, true, false}));
}

SKEL_TEST(Elementwise, FloatComparisonsFollowIeee) {
  const Array<float> a{1, 2, no_number, -0.0f};
  const Array<float> b{2, 1, no_number, 0};
  EXPECT_TRUE(holds(cast<int>(stack({a == b, a != b, a<b, a <= b, a> b, a >= b})), {6, 4},
                    {0, 0, 0, 1, 1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 0, 1, 0, 1}));
}

SKEL_TEST(Elementwise, ComparisonsUseTheTrueValueOfAHostInteger) {
  const std::vector<std::uint8_t> values{0, 1, 254, 255};
  const Array x = array(values);
  for (const int s : {-1000, -1, 0, 1, 255, 256, 1000}) {
    std::vector<bool> expected;
    for (const int v : values) expected.insert(expected.end(), {v == s, v != s, v<s, v <= s, v> s, v >= s});
    EXPECT_TRUE(holds(stack({x == s, x != s, x<s, x <= s, x> s, x >= s}, 1), {4, 6}, expected)) << s;
    EXPECT_TRUE(holds(stack({s == x, s != x, s > x, s >= x, s < x, s <= x}, 1), {4, 6}, expected)) << s;
  }
  EXPECT_TRUE(holds(Array<unsigned>{0, UINT_MAX} > -1, {true, true}));
  EXPECT_TRUE(holds(Array<std::int64_t>{-1, INT64_MAX} < UINT64_MAX, {true, true}));
  EXPECT_TRUE(holds(Array<std::int8_t>{-128, 127} < Extent(128), {true, true}));
  EXPECT_TRUE(holds(Array<std::int8_t>{-128, 127} < Extent(127), {true, false}));
  EXPECT_TRUE(holds(Array<bool>{false, true} == 2, {false, false}));
}

SKEL_TEST(Elementwise, AHostIntegerOutsideTheElementTypeThrows) {
  const Array<std::uint8_t> x{1};
  EXPECT_TRUE(throws<Error>([&] { x + 256; }, {"operator+", "256", "uint8_t", "cast"}));
  EXPECT_TRUE(throws<Error>([&] { minimum(-1, x); }, {"minimum", "-1"}));
  EXPECT_TRUE(throws<Error>([&] { x* Extent(300); }, {"300"}));
  EXPECT_TRUE(throws<Error>([&] { select(x > 0, x, 256); }, {"select"}));
  EXPECT_TRUE(throws<Error>([&] { shift(x, {1}, border::constant(-1)); }, {"shift"}));
  EXPECT_TRUE(throws<Error>([&] { Array<std::int64_t>{1} + UINT64_MAX; }, {"18446744073709551615"}));
  EXPECT_TRUE(holds(x + std::size_t{254}, {255}));
}

SKEL_TEST(Elementwise, HostScalarsRoundToTheElementType) {
  const auto as_float = [](auto scalar) { return item(full<float>({}, scalar)); };
  for (const double value : {0.1, -1.0 / 3, 1e-40, 0x1p-150, 0x1.8p-150, 0x1.000001p0, 0x1.000003p0,
                             0x1.fffffefp127, 1e-320, -0.0})
    EXPECT_EQ(detail::to_bits(as_float(value)), detail::to_bits(static_cast<float>(value))) << value;
  EXPECT_EQ(as_float(0x1.ffffffp127), infinity);
  EXPECT_EQ(as_float(-1e300), -infinity);
  EXPECT_TRUE(std::isnan(as_float(double{no_number})));
  EXPECT_EQ(as_float(16777219), 16777220.0f);
  EXPECT_EQ(as_float(INT64_MIN), -0x1p63f);
  EXPECT_EQ(as_float(UINT64_MAX), 0x1p64f);
  EXPECT_EQ(item(full<double>({}, 0x1p-149f)), 0x1p-149);
  EXPECT_EQ(item(full<double>({}, -100000)), -100000.0);
}

SKEL_CORE_TEST(Elementwise, FloatToIntegerTruncatesAndSaturates) {
  expect_unary<float>(UNARY(cast<int>(a)), {-2.9f, 2.9f, 3e9f, -3e9f, no_number, infinity},
                      {-2, 2, INT_MAX, INT_MIN, 0, INT_MAX});
}

SKEL_TEST(Elementwise, OtherCasts) {
  expect_unary<float>(UNARY(cast<std::uint8_t>(a)), {-1, 255.9f, 300, no_number}, {0, 255, 255, 0});
  expect_unary<double>(UNARY(cast<std::uint64_t>(a)), {-1, 0x1p63, 0x1p64}, {0, 1ULL << 63, UINT64_MAX});
  expect_unary<int>(UNARY(cast<std::int8_t>(a)), {200, -129}, {-56, 127});
  expect_unary<std::int8_t>(UNARY(cast<unsigned>(a)), {-1}, {UINT_MAX});
  expect_unary<int>(UNARY(cast<bool>(a)), {0, 256}, {false, true});
  expect_unary<float>(UNARY(cast<bool>(a)), {-0.0f, 0.5f, no_number}, {false, true, true});
  expect_unary<std::uint64_t>(UNARY(cast<float>(a)), {UINT64_MAX}, {0x1p64f});
  expect_unary<double>(UNARY(cast<double>(cast<float>(a))), {0.1}, {double{0.1f}});
  EXPECT_TRUE(holds(cast<float>(Array<bool>{true, false}), {1, 0}));
}

SKEL_TEST(Elementwise, IntegerPowerIsExact) {
  expect_binary<int>(BINARY(pow(a, b)), {3, 2, 0, 2, 1, -1, -1, 0, -2}, {19, 32, 0, -1, -5, -3, -4, -1, 3},
                     {1162261467, 0, 1, 0, 1, -1, 1, 0, -8});
}

SKEL_TEST(Elementwise, Rounding) {
  expect_unary<float>(UNARY(round(a)), {0.5, 1.5, 2.5, -0.5, -2.5, 0x1p24f}, {0, 2, 2, -0.0f, -2, 0x1p24f});
  const Array<double> x{-1.5, -0.5, 1.5};
  EXPECT_TRUE(holds(stack({floor(x), ceil(x), trunc(x)}), {3, 3}, {-2, -1, 1, -1, -0.0, 2, -1, -0.0, 1}));
}

SKEL_TEST(Elementwise, SignAndAbs) {
  expect_unary<float>(UNARY(sign(a)), {-3, -0.0f, 0, 2, no_number}, {-1, 0, 0, 1, no_number});
  expect_unary<int>(UNARY(sign(a)), {INT_MIN, 0, 5}, {-1, 0, 1});
  expect_unary<int>(UNARY(abs(a)), {INT_MIN, -3}, {INT_MIN, 3});
  expect_unary<float>(UNARY(abs(a)), {-0.0f, -infinity}, {0, infinity});
  expect_unary<float>(UNARY(-a), {0, 1}, {-0.0f, -1});
  expect_binary<float>(BINARY(copysign(a, b)), {2, -2}, {-0.0f, 1}, {-2, 2});
}

SKEL_TEST(Elementwise, ExtremaPreferNanAndOrderZeros) {
  expect_binary<float>(BINARY(minimum(a, b)), {1, no_number, 1, 0, -0.0f}, {2, 1, no_number, -0.0f, 0},
                       {1, no_number, no_number, -0.0f, -0.0f});
  expect_binary<float>(BINARY(maximum(a, b)), {1, no_number, 1, 0, -0.0f}, {2, 1, no_number, -0.0f, 0},
                       {2, no_number, no_number, 0, 0});
  expect_binary<unsigned>(BINARY(maximum(a, b)), {UINT_MAX}, {1}, {UINT_MAX});
  const Array<float> x{-1, 0.5, 2, no_number};
  EXPECT_TRUE(holds(clamp(x, 0, 1.0), {0, 0.5, 1, no_number}));
  EXPECT_TRUE(holds(clamp(x, 3, 1), {1, 1, 1, no_number}));
  EXPECT_TRUE(holds(clamp(0, 1, x), {-1, 0.5, 1, no_number}));
}

SKEL_TEST(Elementwise, OnlyExactIdentitiesAreUsed) {
  expect_binary<float>(BINARY(a * b), {infinity, -1, no_number}, {0, 0, 1}, {no_number, -0.0f, no_number});
  expect_binary<float>(BINARY(a + b), {-0.0f, -0.0f}, {0, -0.0f}, {0, -0.0f});
  expect_unary<float>(UNARY(a - a), {infinity, 1}, {no_number, 0});
  expect_unary<float>(UNARY(a / a), {0, 2}, {no_number, 1});
  expect_unary<float>(UNARY(a + 1e8f - 1e8f), {1}, {0});
  expect_binary<float>(BINARY(a / b), {5, 1}, {3, -0.0f}, {5.0f / 3, -infinity});
}

SKEL_CORE_TEST(Elementwise, PreciseModeNeitherContractsNorFlushes) {
  const Array<float> x{1 + 0x1p-12f, 0x1p-70f};
  const Array<float> y{-(1 + 0x1p-11f), 0};
  EXPECT_TRUE(holds(x * x + y, {0, 0x1p-140f}));
  EXPECT_TRUE(holds(fma(x, x, y), {0x1p-24f, 0x1p-140f}));
}

SKEL_TEST(Elementwise, Classification) {
  const Array<float> x{1, -infinity, no_number};
  EXPECT_TRUE(
      holds(cast<int>(stack({isnan(x), isinf(x), isfinite(x)})), {3, 3}, {0, 0, 1, 0, 1, 0, 1, 0, 0}));
}

SKEL_TEST(Elementwise, ClosenessFollowsNumPy) {
  const Array<float> a{1, 1, 1e-9f, infinity, 1, no_number};
  const Array<float> b{1.000001f, 1.001f, 0, infinity, infinity, no_number};
  EXPECT_TRUE(holds(isclose(a, b), {true, false, true, true, false, false}));
  EXPECT_TRUE(holds(isclose(a(range(0, 3)) * 9, 10, 0.11, 0), {true, true, false}));
  EXPECT_TRUE(item(allclose(1, b(range(0, 2)), 1e-2)));
  EXPECT_FALSE(item(allclose(1, b(range(0, 2)))));
}

SKEL_TEST(Elementwise, EachMathFunctionIsTheOneItNames) {
  const auto all_of_them = [](const auto& x, auto make) {
    return make({sqrt(x),  cbrt(x), hypot(x, 2), pow(x, 2.5), pow(3, x),    exp(x),      exp2(x),
                 expm1(x), log(x),  log2(x),     log10(x),    log1p(x),     sin(x),      cos(x),
                 tan(x),   asin(x), acos(x),     atan(x),     atan2(x, 2),  atan2(2, x), sinh(x),
                 cosh(x),  tanh(x), erf(x),      erfc(x),     fma(2, x, 1), fmod(1, x)});
  };
  const std::vector expected = all_of_them(0.3, [](const std::vector<double>& values) { return values; });
  const std::vector actual = all_of_them(
      Array<double>{0.3}, [](const std::vector<Array<double>>& parts) { return to_vector(concat(parts)); });
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_NEAR(actual[i], expected[i], 2e-15) << i;
  EXPECT_TRUE(holds(rsqrt(Array<float>{4, 0}), {0.5, infinity}));
}

SKEL_TEST(Elementwise, SelectTakesScalarsAnywhere) {
  const Array<bool> mask{true, false};
  const Array<float> x{1, 2};
  static_assert(std::same_as<detail::ElementOf<decltype(select(mask, 1, 2.5))>, double>);
  EXPECT_TRUE(holds(select(mask, x, 0), {1, 0}));
  EXPECT_TRUE(holds(select(mask, 7, x), {7, 2}));
  EXPECT_TRUE(holds(select(mask, 1, 2.5), {1, 2.5}));
  EXPECT_TRUE(holds(select(false, x, -x), {-1, -2}));
  EXPECT_TRUE(holds(select(mask, x.size(), 0), {2, 0}));
  EXPECT_TRUE(holds(select(mask(all, newaxis), x, no_number), {2, 2}, {1, 2, no_number, no_number}));
}

SKEL_CORE_TEST(Elementwise, ShapesBroadcast) {
  const Array column = array({10, 20}, {2, 1});
  const Array<int> row{1, 2, 3};
  EXPECT_TRUE(holds((column + row) * 2 - row + full({}, 1), {2, 3}, {22, 23, 24, 42, 43, 44}));
}

SKEL_TEST(Elementwise, BroadcastShapesAreKnownAtOnce) {
  const auto of = [](const Shape& shape) { return zeros<int>(shape); };
  EXPECT_EQ((of({}) + of({3})).shape(), Shape{3});
  EXPECT_EQ((of({1, 1}) + of({3})).shape(), (Shape{1, 3}));
  EXPECT_EQ((of({0, 1}) + of({3})).shape(), (Shape{0, 3}));
  EXPECT_EQ((of({2, 1}) + of({3}) + (of({4, 1, 1}) + of({3}))).shape(), (Shape{4, 2, 3}));
  EXPECT_EQ((of({3}) + (of({2, 1}) + of({3}))).shape(), (Shape{2, 3}));
  EXPECT_EQ((of({2, 1}) + of({3}) + of({5, 2, 3})).shape(), (Shape{5, 2, 3}));
}

SKEL_TEST(Elementwise, CompoundAssignments) {
  Array x = counting<int>({2, 2});
  x += Array<int>{10, 20};
  x -= 1;
  x *= x - 8;
  x /= 2;
  x %= 100;
  EXPECT_TRUE(holds(x, {2, 2}, {4, 20, 16, 54}));
  x <<= 2;
  x |= 3;
  x &= 0x7e;
  x ^= 1;
  x >>= 1;
  EXPECT_TRUE(holds(x, {2, 2}, {9, 41, 33, 45}));
  EXPECT_THROW(x += iota<int>(3), ShapeError);
  EXPECT_TRUE(holds(x, {2, 2}, {9, 41, 33, 45}));
}

SKEL_TEST(Elementwise, ALongExpressionIsRecordedInParts) {
  const Array<int> x{1, 2};
  const auto twice = [](const auto& part) { return part + part; };
  const auto long_one = twice(twice(twice(twice(twice(twice(twice(x * 3)))))));
  static_assert(decltype(long_one)::Tree::length < 100);
  EXPECT_TRUE(holds(long_one, {384, 768}));
}

template <class T>
void expect_exact_division() {
  // Each run of 64 has one magnitude, so that whole vectors lie on either side of what a `double` holds.
  std::vector<T> dividends;
  std::vector<T> divisors;
  std::vector<T> quotients;
  std::vector<T> remainders;
  for (const int bits : {20, 50, 51, 52, 53, 54, 62}) {
    for (int i = 0; i < 64; ++i) {
      const T sign = std::is_signed_v<T> && i % 3 == 0 ? T(-1) : T(1);
      dividends.push_back(sign * ((T{1} << bits) - 1 - i / 2));
      divisors.push_back(i % 2 == 0 ? T(i / 4 + 1) : (T{1} << (bits - i % 16)) - 1 - i % 5);
      quotients.push_back(dividends.back() / divisors.back());
      remainders.push_back(dividends.back() % divisors.back());
    }
  }
  EXPECT_TRUE(holds(array(dividends) / array(divisors), quotients));
  EXPECT_TRUE(holds(array(dividends) % array(divisors), remainders));
}

SKEL_TEST(Elementwise, WideDivisionIsExactAtEveryMagnitude) {
  expect_exact_division<std::int64_t>();
  expect_exact_division<std::uint64_t>();
}

}  // namespace
}  // namespace skel::test
