#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "compiler/graph/node.hpp"
#include "runtime/plan/call.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"
#include "test/support/general_plan.hpp"

// The rules for values, on every pair of edge values of every type, against arithmetic that shares no code
// with skel. There are enough pairs to fill whole vectors and tiles, and each also goes through a general
// plan.
namespace skel::test {
namespace {

__extension__ using Wide = __int128;

constexpr int pair_count = 2503;

/// Element i of both, and `formulas` of them, which `expected` gives in that order.
template <class T, class Result>
void expect_of_pairs(const std::vector<T>& edges,
                     const std::function<Array<Result>(Array<T>, Array<T>)>& formulas,
                     const std::function<std::vector<Result>(T, T)>& expected) {
  SCOPED_TRACE(name_of(detail::scalar_type_of<T>));
  const auto table = [&](const std::vector<T>& a, const std::vector<T>& b) {
    std::vector<Result> values(a.size() * expected(a[0], b[0]).size());
    for (std::size_t i = 0; i < a.size(); ++i)
      for (std::size_t row = 0; const Result value : expected(a[i], b[i]))
        values[row++ * a.size() + i] = value;
    return values;
  };
  std::vector<T> a(pair_count);
  std::vector<T> b(pair_count);
  for (std::size_t i = 0; i < a.size(); ++i) {
    a[i] = edges[i % edges.size()];
    b[i] = edges[i / edges.size() % edges.size()];
  }
  const std::vector<Result> of_data = table(a, b);
  EXPECT_TRUE(holds(flatten(formulas(array(a), array(b))), of_data));
  for (const T scalar : edges)
    EXPECT_TRUE(holds(flatten(formulas(array(edges), full({}, scalar))),
                      table(edges, std::vector(edges.size(), scalar))))
        << "with the scalar " << +scalar;
  if (on("reference") || on_group()) return;

  const auto function = [&](std::span<const Handle> inputs) {
    return std::vector{
        detail::Argument(formulas(detail::wrap<T>(inputs[0]), detail::wrap<T>(inputs[1]))).handle()};
  };
  const std::vector<jit::TracedInput> examples(2, {detail::scalar_type_of<T>, {10}});
  std::vector<runtime::DeviceArray> inputs;
  for (const Array<T>& x : {array(a), array(b)})
    inputs.push_back({detail::scalar_type_of<T>, {pair_count}, detail::Argument(x)->buffer});
  runtime::Device& device = api::runtime_device();
  std::vector<Result> ahead_of_time(of_data.size());
  device.read(call({compile_general_plan(function, examples), device}, inputs).front().buffer,
              std::as_writable_bytes(std::span(ahead_of_time)));
  EXPECT_TRUE(holds(array(ahead_of_time), of_data));
}

/// Modulo 2^64, which keeps every narrower type's bits.
Wide power(Wide base, Wide exponent) {
  if (exponent < 0) return base == 1 || (base == -1 && exponent % 2 == 0) ? 1 : base == -1 ? -1 : 0;
  if (exponent == 0) return 1;
  const auto root = static_cast<std::uint64_t>(power(base, exponent / 2));
  return root * root * (exponent % 2 == 1 ? static_cast<std::uint64_t>(base) : 1);
}

std::vector<Wide> integer_results(Wide a, Wide b, int width) {
  const bool loses_all = b < 0 || b >= width;
  return {a + b,
          a - b,
          static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b),
          b == 0 ? 0 : a / b,
          b == 0 ? a : a % b,
          loses_all ? 0 : static_cast<std::uint64_t>(a) << b,
          a >> (loses_all ? 64 : b),
          power(a, b),
          std::min(a, b),
          std::max(a, b),
          a < 0 ? -a : a,
          a < 0 ? -1 : std::min<Wide>(a, 1)};
}

template <class T>
void expect_integer_rules() {
  constexpr int width = 8 * sizeof(T);
  constexpr Wide lowest = +std::numeric_limits<T>::min();
  constexpr Wide highest = std::numeric_limits<T>::max();
  const auto wrapped = [](const std::vector<Wide>& values) {
    return std::vector<T>(values.begin(), values.end());
  };
  expect_of_pairs<T, T>(
      wrapped({lowest,      lowest + 1, -80, -9, -2,        -1,    0,         1,           2,
               3,           4,          7,   19, width - 1, width, width + 1, highest / 2, highest / 2 + 2,
               highest - 1, highest}),
      [](const Array<T>& a, const Array<T>& b) {
        return stack({a + b, a - b, a * b, a / b, a % b, a << b, a >> b, pow(a, b), minimum(a, b),
                      maximum(a, b), abs(a), sign(a)});
      },
      [&](T a, T b) { return wrapped(integer_results(a, b, width)); });
}

SKEL_TEST(EdgeValues, SignedIntegers) {
  expect_integer_rules<std::int8_t>();
  expect_integer_rules<std::int16_t>();
  expect_integer_rules<std::int32_t>();
  expect_integer_rules<std::int64_t>();
}

SKEL_TEST(EdgeValues, UnsignedIntegers) {
  expect_integer_rules<std::uint8_t>();
  expect_integer_rules<std::uint16_t>();
  expect_integer_rules<std::uint32_t>();
  expect_integer_rules<std::uint64_t>();
}

template <class T>
std::vector<T> float_edges() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges{Limits::quiet_NaN()};
  for (const T size : std::initializer_list<T>{0, Limits::denorm_min(), Limits::min(), 0.5, 1, 1.5, 2.5, 5.5,
                                               127.5, 128, 256, 32768, 65536, 0x1p31, 0x1p32, 0x1p63, 0x1p64,
                                               Limits::max(), Limits::infinity()})
    edges.insert(edges.end(), {size, -size});
  return edges;
}

template <class T>
void expect_float_rules() {
  expect_of_pairs<T, T>(
      float_edges<T>(),
      [](const Array<T>& a, const Array<T>& b) {
        return stack({a + b, a * b, a / b, a % b, a * b - a, minimum(a, b), maximum(a, b), round(a), sign(a),
                      cast<T>(cast<bool>(a))});
      },
      [](T a, T b) {
        const bool has_nan = std::isnan(a) || std::isnan(b);
        const bool is_less = a < b || (a == b && std::signbit(a));
        const T least = has_nan ? a + b : is_less ? a : b;
        const T greatest = has_nan ? a + b : is_less ? b : a;
        const T sign = std::isnan(a) ? a : a == 0 ? 0 : std::copysign(T{1}, a);
        return std::vector<T>{a + b,     a * b,
                              a / b,     std::fmod(a, b),
                              a * b - a, least,
                              greatest,  std::nearbyint(a),
                              sign,      static_cast<T>(a != 0)};
      });
}

SKEL_TEST(EdgeValues, Floats) {
  expect_float_rules<float>();
  expect_float_rules<double>();
}

template <class To>
std::uint64_t saturated(long double x) {
  using Limits = std::numeric_limits<To>;
  return std::isnan(x) ? 0 : static_cast<To>(std::clamp<long double>(x, Limits::min(), Limits::max()));
}

template <class T, class... To>
void expect_casts() {
  expect_of_pairs<T, std::uint64_t>(
      float_edges<T>(),
      [](const Array<T>& a, const Array<T>& b) { return stack({cast<std::uint64_t>(cast<To>(a + b))...}); },
      [](T a, T b) { return std::vector{saturated<To>(a + b)...}; });
}

SKEL_CORE_TEST(EdgeValues, ShortsWrapBeforeTheyAreWidened) {
  const Array<std::int16_t> x{-32768, 5};
  EXPECT_TRUE(holds(cast<int>(-x), {-32768, -5}));
  EXPECT_TRUE(holds(cast<int>(abs(x)), {-32768, 5}));
  EXPECT_TRUE(holds(-x >> 15, {-1, -1}));
}

SKEL_CORE_TEST(EdgeValues, ANegatedTruthIsMinusOneAsAFloat) {
  const Array<int> x{7, 0};
  EXPECT_TRUE(holds(cast<float>(-cast<int>(x > 0)), {-1.0f, 0.0f}));
  EXPECT_TRUE(holds(cast<double>(-cast<std::int64_t>(x > 0)), {-1.0, 0.0}));
}

SKEL_TEST(EdgeValues, FloatsSaturateToEveryInteger) {
  using std::int16_t, std::int64_t, std::int8_t, std::uint16_t, std::uint64_t, std::uint8_t;
  expect_casts<float, int8_t, int16_t, int, int64_t, uint8_t, uint16_t, unsigned, uint64_t>();
  expect_casts<double, int8_t, int16_t, int, int64_t, uint8_t, uint16_t, unsigned, uint64_t>();
}

}  // namespace
}  // namespace skel::test
