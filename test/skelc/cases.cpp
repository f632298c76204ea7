#include "test/skelc/cases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>
#include <optional>

namespace by_jit {

using namespace skel;

SKEL_EXPORT Array<float> blend(Input<float, 2> a, const Input<float, 2>& b, Input<float, 0> share) {
  a = a * share;
  return zip([&](auto x, auto y) { return x + y * (1.0f - Val<float>(share)); }, a, b);
}

SKEL_EXPORT std::tuple<Array<double>, Array<std::int64_t>, Array<bool>> summary(Input<double, 1> x) {
  return {max(x) / x.size(), argmax(x), x > 0};
}

SKEL_EXPORT Array<float> luminance(Input<float, 2> rgb) {
  static const Array<float> weights{0.25f, 0.5f, 0.25f};
  const Array<float> parts = rgb * weights;
  return parts(all, 0) + parts(all, 1) + parts(all, 2);
}

SKEL_EXPORT Array<int> weighted_steps(Input<int, 1> x, Input<int, 1> weights) {
  return (x(range(1, last)) - x(range(0, -1))) * weights;
}

SKEL_EXPORT Array<std::uint8_t> look_up(Input<std::uint8_t, 1> table, Input<int, 1> indices) {
  return take(table, indices);
}

SKEL_EXPORT std::tuple<Array<std::complex<double>>, Array<bfloat16>> other_types(
    Input<std::complex<float>, 2> z, Input<half, 1> x) {
  return {cast<std::complex<double>>(matmul(z, cast<std::complex<float>>(x))) * std::complex(0.0, 1.0),
          cast<bfloat16>(x * x.size())};
}

SKEL_EXPORT Array<float> segments(Input<float, 1> x, Input<int, 1> offsets) {
  return segment_sum(x, offsets) / sqrt(full<float>({}, x.size()));
}

namespace {

constexpr double ceiling = 2.5;
constexpr std::array<int, 10> digit_weights{3, 1, 4, 1, 5, 9, 2, 6, 5, 3};

/// Its destructor makes Clang prepare for exceptions.
struct Counter {
  ~Counter() { *total += count; }

  int* total;
  int count = 0;
};

SKEL_FUNCTION std::optional<int> last_digit(int n) { return n == 0 ? std::nullopt : std::optional(n % 10); }

template <class T>
SKEL_FUNCTION T larger(T a, T b) {
  return std::max(a, b);
}

}  // namespace

SKEL_FUNCTION double curve(double x) {
  if (std::isnan(x)) return -1;
  int exponent = 0;
  double whole = 0;
  const double parts = std::frexp(x, &exponent) + std::modf(x, &whole);
  const std::complex<double> z = std::complex(x, 1.0) * std::complex(0.5, x);
  return std::min(std::exp(x), ceiling) + std::sin(static_cast<float>(x)) + std::pow(std::abs(x), 1.5) +
         parts + exponent + whole + std::abs(z) + std::ldexp(std::asinh(x), 2) +
         static_cast<double>(std::lround(x));
}

SKEL_FUNCTION int digits(int n, bool is_weighted) {
  std::array<int, 10> counts{};
  for (n = std::abs(n); const std::optional<int> digit = last_digit(n); n /= 10) ++counts[*digit];
  std::copy(counts.begin() + 2, counts.begin() + 4 + (counts[0] % 4), counts.begin() + 1);
  constexpr std::array steps{0, 2, 5};
  int total = static_cast<int>(std::lower_bound(steps.begin(), steps.end(), counts[2]) - steps.begin());
  {
    Counter counter{&total};
    counter.count =
        is_weighted ? digit_weights[counts[1] % 10] : std::accumulate(counts.begin(), counts.end(), 0);
  }
  return larger(total, 1);
}

SKEL_FUNCTION inline int gcd(int a, int b) noexcept { return std::gcd(a, b); }

SKEL_EXPORT std::tuple<Array<double>, Array<int>, Array<int>> ordinary(Input<double, 1> x, Input<int, 1> n) {
  return {map(curve, x), map([](auto value) { return call_function(digits, value, value % 2 == 0); }, n),
          reduce(gcd, 0, n)};
}

}  // namespace by_jit
