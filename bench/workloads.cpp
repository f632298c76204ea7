// Each workload has the operations of its namesake in peers/python_peers.py, and no hints.

#include "bench/workloads.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace skel::bench {
namespace {

using Shapes = std::vector<Shape>;
using Inputs = std::span<const Input>;

constexpr std::int64_t length = 1 << 28;
constexpr std::int64_t side = 16384;

Arrays triad(const Arrays& in) { return {in[0] + 3.0f * in[1]}; }

double expected_triad(Inputs in, std::size_t, std::int64_t i) { return in[0].at(i) + 3 * in[1].at(i); }

Arrays black_scholes(const Arrays& in) {
  const Array<float>& spot = in[0];
  const Array<float>& strike = in[1];
  const Array<float>& years = in[2];
  const auto cdf = [](const auto& d) { return 0.5f + 0.5f * erf(d * (std::numbers::sqrt2_v<float> / 2)); };
  const Array spread = 0.3f * sqrt(years);
  const Array d1 = (log(spot / strike) + 0.065f * years) / spread;
  const Array discounted = strike * exp(-0.02f * years);
  const Array call = spot * cdf(d1) - discounted * cdf(d1 - spread);
  return {call, call - spot + discounted};
}

double expected_black_scholes(Inputs in, std::size_t output, std::int64_t i) {
  const double spot = in[0].at(i);
  const double strike = in[1].at(i);
  const double years = in[2].at(i);
  const auto cdf = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
  const double spread = 0.3 * std::sqrt(years);
  const double d1 = (std::log(spot / strike) + 0.065 * years) / spread;
  const double discounted = strike * std::exp(-0.02 * years);
  return output == 0 ? spot * cdf(d1) - discounted * cdf(d1 - spread)
                     : discounted * cdf(spread - d1) - spot * cdf(-d1);
}

Arrays distance(const Arrays& in) { return {sum((in[0] - in[1]) * (in[0] - in[1]))}; }

double expected_distance(Inputs in, std::size_t, std::int64_t) {
  const std::int64_t count = in[0].shape.size();
  double total = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const double difference = in[0].at(i) - in[1].at(i);
    total += difference * difference;
  }
  return total;
}

Arrays column_sum(const Arrays& in) { return {sum(in[0], 0)}; }

double expected_column_sum(Inputs in, std::size_t, std::int64_t column) {
  double total = 0;
  for (std::int64_t row = 0; row < in[0].shape[0]; ++row) total += in[0].at(row, column);
  return total;
}

Arrays transpose_add(const Arrays& in) { return {in[0] + transpose(in[1])}; }

double expected_transpose_add(Inputs in, std::size_t, std::int64_t i) {
  const std::int64_t width = in[0].shape[1];
  return in[0].at(i) + in[1].at(i % width, i / width);
}

Arrays jacobi(const Arrays& in) {
  const Array<float>& u = in[0];
  return {0.25f * (u(range(0, -2), range(1, -1)) + u(range(2, last), range(1, -1)) +
                   u(range(1, -1), range(0, -2)) + u(range(1, -1), range(2, last)))};
}

double expected_jacobi(Inputs in, std::size_t, std::int64_t i) {
  const Input& u = in[0];
  const std::int64_t width = u.shape[1] - 2;
  const std::int64_t y = i / width + 1;
  const std::int64_t x = i % width + 1;
  return 0.25 * (u.at(y - 1, x) + u.at(y + 1, x) + u.at(y, x - 1) + u.at(y, x + 1));
}

constexpr int heat_steps = 16;

Arrays heat(const Arrays& in) {
  Arrays u = in;
  for (int step = 0; step < heat_steps; ++step) u = jacobi(u);
  return u;
}

double expected_heat(Inputs in, std::size_t, std::int64_t i) {
  constexpr int patch = 2 * heat_steps + 1;
  const std::int64_t width = in[0].shape[1] - patch + 1;
  std::array<std::array<double, patch>, patch> u;
  for (int y = 0; y < patch; ++y)
    for (int x = 0; x < patch; ++x) u[y][x] = in[0].at(i / width + y, i % width + x);
  for (int size = patch - 2; size > 0; size -= 2) {
    const auto old = u;
    for (int y = 0; y < size; ++y)
      for (int x = 0; x < size; ++x)
        u[y][x] = 0.25 * (old[y][x + 1] + old[y + 2][x + 1] + old[y + 1][x] + old[y + 1][x + 2]);
  }
  return u[0][0];
}

constexpr std::array blur_weights{1 / 16.0f, 4 / 16.0f, 6 / 16.0f, 4 / 16.0f, 1 / 16.0f};

template <class Tap>
auto blurred(Tap at) {
  const auto& w = blur_weights;
  return w[0] * at(0) + w[1] * at(1) + w[2] * at(2) + w[3] * at(3) + w[4] * at(4);
}

template <class T, class Tap>
T sobel(Tap at) {
  const T across = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
  const T down = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
  return sqrt(across * across + down * down);
}

Arrays edges(const Arrays& in) {
  const Extent height = in[0].shape()[0];
  const Extent width = in[0].shape()[1];
  const Array<float> rows = blurred([&](int x) { return in[0](all, range(x, width - 4 + x)); });
  const Array<float> u = blurred([&](int y) { return rows(range(y, height - 4 + y)); });
  return {sobel<Array<float>>(
      [&](int y, int x) { return u(range(y, height - 6 + y), range(x, width - 6 + x)); })};
}

double expected_edges(Inputs in, std::size_t, std::int64_t i) {
  const std::int64_t width = in[0].shape[1] - 6;
  return sobel<double>([&](int y, int x) {
    return blurred([&](int down) {
      return blurred([&](int across) { return in[0].at(i / width + y + down, i % width + x + across); });
    });
  });
}

Arrays small(const Arrays& in) {
  Array<float> a = in[0];
  for (int step = 0; step < 5; ++step) a = a * in[1] + 1.0f;
  return {a};
}

double expected_small(Inputs in, std::size_t, std::int64_t i) {
  double a = in[0].at(i);
  for (int step = 0; step < 5; ++step) a = a * in[1].at(i) + 1;
  return a;
}

constexpr Workload table[] = {
    {"triad", [](Scale s) { return Shapes(2, s.line(length)); }, triad, expected_triad},
    {"black-scholes", [](Scale s) { return Shapes(3, s.line(length / 4)); }, black_scholes,
     expected_black_scholes, 1e-5},
    {"distance", [](Scale s) { return Shapes(2, s.line(length)); }, distance, expected_distance, 2e-5},
    {"column-sum", [](Scale s) { return Shapes(1, s.square(side)); }, column_sum, expected_column_sum, 2e-5},
    {"transpose-add", [](Scale s) { return Shapes(2, s.square(side)); }, transpose_add,
     expected_transpose_add},
    {"jacobi", [](Scale s) { return Shapes(1, s.square(side)); }, jacobi, expected_jacobi},
    {"heat", [](Scale s) { return Shapes(1, s.square(side)); }, heat, expected_heat, 4e-6},
    {"edges", [](Scale s) { return Shapes(1, s.square(side)); }, edges, expected_edges, 4e-6},
    {"small", [](Scale s) { return Shapes(2, Shape{1024 + s.offset}); }, small, expected_small},
};

}  // namespace

Shape Scale::line(std::int64_t full_length) const { return {full_length / shrink + offset}; }

Shape Scale::square(std::int64_t full_side) const {
  const auto shrunk = static_cast<std::int64_t>(std::sqrt(full_side * full_side / shrink));
  return {shrunk + offset, shrunk + offset};
}

Array<float> Input::make() const {
  const Array<std::uint32_t> bits = scramble<Array<std::uint32_t>>(iota<std::uint32_t>(shape.size()) + seed);
  return 0.5f + cast<float>(reshape(bits, shape)) * 0x1p-23f;
}

std::span<const Workload> workloads() { return table; }

}  // namespace skel::bench
