#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

using Single = std::complex<float>;
using Double = std::complex<double>;
using Exact = std::complex<long double>;

constexpr float infinity = std::numeric_limits<float>::infinity();

/// Small whole parts, so that sums and products are exact.
template <class Z>
std::vector<Z> lattice(int count, int seed = 0) {
  std::vector<Z> values(count);
  for (int k = 0; k < count; ++k) values[k] = Z((k + seed) * 7 % 11 - 5, (k + seed) * 5 % 13 - 6);
  return values;
}

template <class Z>
void expect_arithmetic() {
  constexpr int count = 5003;
  const std::vector<Z> a = lattice<Z>(count);
  const std::vector<Z> b = lattice<Z>(count, 3);
  const Array z = array(a);
  const Array w = array(b);
  reset_stats();
  const Array mixed = select(z == w, 1, conj(z) * w - z * Z(2, -1)) + Z(0.5, 0.25);
  EXPECT_TRUE(holds(mixed, table_of<Z>(count, [&](int k) {
                      return (a[k] == b[k] ? Z(1) : std::conj(a[k]) * b[k] - a[k] * Z(2, -1)) + Z(0.5, 0.25);
                    })));
  if (!on("reference")) {
    EXPECT_TRUE(are_launches(stats().launches, 1));
  }
  EXPECT_TRUE(holds(make_complex(imag(z), -real(z)),
                    table_of<Z>(count, [&](int k) { return Z(a[k].imag(), -a[k].real()); })));
}

SKEL_CORE_TEST(Complex, ArithmeticFuses) {
  expect_arithmetic<Single>();
  expect_arithmetic<Double>();
}

SKEL_TEST(Complex, IsMadeAndCastLikeOtherTypes) {
  EXPECT_TRUE(holds(full({2}, Double(1, 2)) + ones<Double>({1}) + iota<Double>(2), {{2, 2}, {3, 2}}));
  EXPECT_TRUE(holds(eye<Single>(2) * Extent(3), {2, 2}, {3, 0, 0, 3}));
  EXPECT_TRUE(holds(linspace(Single(0, 1), 1, 3), {{0, 1}, {0.5, 0.5}, {1, 0}}));
  Array<Double> z{{0.1, -2}, {0, 0}, {0, 1}};
  EXPECT_TRUE(holds(cast<Single>(z), {{0.1F, -2}, {0, 0}, {0, 1}}));
  EXPECT_TRUE(holds(cast<Double>(Array<half>{1.5}), {1.5}));
  EXPECT_TRUE(holds(nonzero(z), {0, 2}));
  z.set({1}, Single(3, 4));
  EXPECT_EQ(item(z(1)), Double(3, 4));
  EXPECT_EQ(item(abs(z)(1)), 5);
  EXPECT_TRUE(holds(concat({z(range(2, 3)), pad(z(range(0, 1)), {1}, border::constant(Double(7, 8)))}),
                    {{0, 1}, {7, 8}, {0.1, -2}, {7, 8}}));
  EXPECT_TRUE(holds(isclose(z, z + Double(0, 2e-5)), {true, true, false}));
  EXPECT_TRUE(holds(zeros<Single>({0, 3}) * Single(1, 1), {0, 3}, {}));
}

/// Sizes from 2^-`reach` to 2^`reach`, in every direction, and on both sides of the axes.
template <class Z>
std::vector<Z> spiral(int reach) {
  std::vector<Z> values;
  for (int k = 0; k <= 2000; ++k) {
    const double size = std::exp2(reach * (k / 1000.0 - 1));
    values.emplace_back(std::polar(size, 1.0 * k));
    if (k % 100 != 50) continue;
    for (const double one : {size, -size})
      for (const double zero : {0.0, -0.0})
        values.insert(values.end(), {Z(Double(one, zero)), Z(Double(zero, one))});
  }
  return values;
}

/// `bound` is in units of the epsilon times the size of the true value. The reference device gives the same
/// bits.
template <class Z, class Function>
void expect_accuracy(const std::string& name, int reach, double bound, const Function& function) {
  const std::vector<Z> given = spiral<Z>(reach);
  const Array<Z> results = function(array(given));
  const std::vector<Z> found = to_vector(results);
  long double worst = 0;
  for (std::size_t k = 0; k < given.size(); ++k) {
    const Exact exact = function(Exact(given[k]));
    const long double error = std::abs(Exact(found[k]) - exact) / std::abs(exact);
    if (!(error <= worst)) worst = std::isnan(error) ? infinity : error;
  }
  EXPECT_LE(worst / std::numeric_limits<typename Z::value_type>::epsilon(), bound) << name;
  if (on("reference")) return;
  const DeviceScope scope{"reference"};
  EXPECT_TRUE(holds(function(array(given)), found)) << name;
}

template <class X>
auto constant_for(const X& /*operand*/, Double value) {
  return std::conditional_t<ArrayLike<X>, Double, Exact>(value);
}

template <class Z>
void expect_accurate_functions() {
  constexpr int widest = std::numeric_limits<typename Z::value_type>::max_exponent - 3;
  constexpr double bound = 4;
#define SKEL_EXPECT_ACCURACY(name, reach) \
  expect_accuracy<Z>(#name, reach, bound, [](const auto& z) { return name(z); })
  SKEL_EXPECT_ACCURACY(sqrt, widest);
  SKEL_EXPECT_ACCURACY(log, widest);
  SKEL_EXPECT_ACCURACY(log10, widest);
  SKEL_EXPECT_ACCURACY(asin, widest);
  SKEL_EXPECT_ACCURACY(acos, widest);
  SKEL_EXPECT_ACCURACY(atan, widest);
  SKEL_EXPECT_ACCURACY(exp, 6);
  SKEL_EXPECT_ACCURACY(sin, 6);
  SKEL_EXPECT_ACCURACY(cos, 6);
  SKEL_EXPECT_ACCURACY(tan, 12);
  SKEL_EXPECT_ACCURACY(sinh, 6);
  SKEL_EXPECT_ACCURACY(cosh, 6);
  SKEL_EXPECT_ACCURACY(tanh, 12);
#undef SKEL_EXPECT_ACCURACY
  expect_accuracy<Z>("quotient", widest, bound,
                     [](const auto& z) { return constant_for(z, {0.75, -0.5}) / z; });
  expect_accuracy<Z>("pow", 3, 16, [](const auto& z) { return pow(z, constant_for(z, {0.5, 1.25})); });
}

SKEL_TEST(Complex, FunctionsOfFloatsAreAccurate) { expect_accurate_functions<Single>(); }
SKEL_TEST(Complex, FunctionsOfDoublesAreAccurate) { expect_accurate_functions<Double>(); }

SKEL_TEST(Complex, SpecialValues) {
  constexpr float pi = std::numbers::pi_v<float>;
  const Array<Single> z{{-4, 0}, {-4, -0.0F}, {0, 0}, {NAN, infinity}, {-infinity, 1}};
  EXPECT_TRUE(holds(sqrt(z), {{0, 2}, {0, -2}, {0, 0}, {infinity, infinity}, {0, infinity}}));
  EXPECT_TRUE(holds(arg(z), {pi, -pi, 0, NAN, pi}));
  EXPECT_TRUE(holds(abs(z), {4, 4, 0, infinity, infinity}));
  EXPECT_TRUE(holds(stack({isnan(z), isinf(z), isfinite(z), z != z})(all, range(2, last)), {4, 3},
                    {false, true, false, false, true, true, true, false, false, false, true, false}));
  EXPECT_TRUE(holds(sign(Array<Single>{{0, 0}, {0, -3}}), {{0, 0}, {0, -1}}));
  EXPECT_TRUE(holds(log(z(range(2, 3))), {{-infinity, 0}}));
  EXPECT_TRUE(holds(Single(1, -1) / z(range(2, 3)), {{infinity, -infinity}}));
  EXPECT_TRUE(holds(exp(Array<Single>{{infinity, 0}, {-infinity, 1}}), {{infinity, 0}, {0, 0}}));
}

SKEL_TEST(Complex, TheSignOfANaNReachesNoZero) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(holds(imag(cos(Array<Single>{{0, nan}, {0, -nan}})), {0.0f, 0.0f}));
  EXPECT_TRUE(holds(imag(cosh(Array<Single>{{nan, 0}, {-nan, 0}})), {0.0f, 0.0f}));
}

SKEL_TEST(Complex, WholePowersAreProducts) {
  const Array<Double> z{{1, 2}, {1, 2}, {1, 2}, {1, 1}, {0, 0}, {0, 0}};
  EXPECT_TRUE(holds(pow(z, Array<Double>{2, 5, 0, -1, 0, 0.5}), {{-3, 4}, {41, -38}, 1, {0.5, -0.5}, 1, 0}));
  EXPECT_TRUE(holds(pow(z, 2), to_vector(z * z)));
}

template <class Z>
void expect_sums() {
  constexpr int count = 70'000;
  const std::vector<Z> values = lattice<Z>(count);
  const Array z = array(values);
  Z total = 0;
  const std::vector<Z> running = table_of<Z>(count, [&](int k) { return total += values[k]; });
  reset_stats();
  EXPECT_TRUE(holds(cumsum(z), running));
  if (on("cpu") || on("cuda")) {
    EXPECT_TRUE(are_launches(stats().launches, 1, 2));
  }
  EXPECT_EQ(item(sum(z)), total);
}

SKEL_CORE_TEST(Complex, SumsAndScans) {
  expect_sums<Single>();
  expect_sums<Double>();
}

SKEL_TEST(Complex, OtherReductions) {
  const Array z = array<Double>({{1, 2}, {3, -2}, {0, 1}, {0, 3}}, {2, 2});
  EXPECT_TRUE(holds(mean(z, 1), {{2, 0}, {0, 2}}));
  EXPECT_TRUE(holds(variance(z, 1), {5, 1}));
  EXPECT_TRUE(holds(stddev(z, 1), {std::sqrt(5.0), 1}));
  EXPECT_TRUE(holds(prod(z, 0), {{-2, 1}, {6, 9}}));
  EXPECT_EQ(item(prod(zeros<Single>({0}))), Single(1));
  EXPECT_EQ(item(dot(z, z)), Double(-8, -8));
  const MathScope scope{Math::reproducible};
  EXPECT_EQ(item(sum(Array<Single>{{1e10, 1}, {1, 1e10}, {-1e10, -1e10}})), Single(1, 1));
}

template <class Z>
void expect_long_products() {
  constexpr int count = 200'001;
  const Array turns = array(std::vector<Z>(count, {0, 1}));
  EXPECT_EQ(item(prod(turns)), Z(0, 1));
  const std::vector<Z> powers{{0, 1}, {-1, 0}, {0, -1}, {1, 0}};
  EXPECT_TRUE(to_vector(cumprod(turns)) == table_of<Z>(count, [&](int k) { return powers[k % 4]; }));
}

SKEL_TEST(Complex, LongProducts) {
  expect_long_products<Single>();
  expect_long_products<Double>();
}

template <class Z>
void expect_moves() {
  const std::vector<Z> values = lattice<Z>(130 * 201);
  const Array z = array(values, {130, 201});
  EXPECT_TRUE(holds(transpose(z), {201, 130},
                    table_of<Z>(130 * 201, [&](int k) { return values[k % 130 * 201 + k / 130]; })));
  EXPECT_TRUE(holds(reverse(z), {130, 201}, std::vector<Z>(values.rbegin(), values.rend())));

  const auto blur = [](const auto& u) {
    return Array(shift(u, {1, 0}, border::clamp) + shift(u, {0, -1}, border::constant(0)) + u);
  };
  EXPECT_TRUE(
      holds(blur(blur(z)), {130, 201}, to_vector(make_complex(blur(blur(real(z))), blur(blur(imag(z)))))));
}

SKEL_TEST(Complex, TransposesAndStencilChains) {
  expect_moves<Single>();
  expect_moves<Double>();
}

SKEL_TEST(Complex, IrregularWork) {
  const Array<Double> z{{1, 2}, {3, 4}, {5, -6}};
  const Array<int> twice{2, 2};
  EXPECT_TRUE(holds(take(z, twice), {{5, -6}, {5, -6}}));
  EXPECT_TRUE(holds(scatter(z, twice, z(range(0, 2))), {{1, 2}, {3, 4}, {3, 4}}));
  EXPECT_TRUE(holds(scatter_add(z, twice, Double(1, 1)), {{1, 2}, {3, 4}, {7, -4}}));
  EXPECT_TRUE(holds(segment_sum(z, Array<int>{0, 2, 3}), {{4, 6}, {5, -6}}));

  std::vector<Double> values = lattice<Double>(50'000);
  const Array many = array(values);
  std::erase_if(values, [](Double value) { return value.imag() <= 0; });
  EXPECT_TRUE(holds(filter(many, imag(many) > 0), values));

  const Array spoiled = take(z, Array<int>{1, 3});
  eval(spoiled);
  EXPECT_TRUE(holds(select(Array<bool>{true, false}, spoiled, 0), {{3, 4}, 0}));
  EXPECT_TRUE(throws<IndexError>([&] { to_vector(real(spoiled)); }));
}

SKEL_CORE_TEST(Complex, InLoops) {
  const auto escape_time = [](auto c) {
    return std::get<1>(while_loop([](auto z, auto n) { return n < 50 && abs(z) <= 2; },
                                  [&](auto z, auto n) { return std::tuple{z * z + c, n + 1}; }, Single(), 0));
  };
  EXPECT_TRUE(holds(map(escape_time, Array<Single>{{0, 1}, {1, 1}, {0.5, 0}, {3, 0}}), {50, 2, 5, 1}));
}

SKEL_TEST(Complex, HostMemoryNeedsOnlyItsPartsAlignment) {
  // Large enough for the CPU to store past its cache.
  const int count = on("cpu") && !on_group() ? 1 << 22 : 1000;
  std::vector<double> memory(2 * count + 1);
  const std::span odd(reinterpret_cast<Double*>(memory.data() + 1), count);
  copy_to(make_complex(iota<double>(count), 1), odd);
  EXPECT_EQ(odd.back(), Double(count - 1, 1));
  const Array z = borrow(odd);
  const Array doubled = z + z + z(1);
  eval(doubled);
  EXPECT_EQ(item(sum(doubled)), Double(1.0 * count * count, 3.0 * count));
}

}  // namespace
}  // namespace skel::test
