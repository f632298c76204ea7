// Each workload has the operations of its namesake in peers/, and no hints.

#include "bench/workloads.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace skel::bench {
namespace {

using Shapes = std::vector<Shape>;

constexpr std::int64_t length = 1 << 28;
constexpr std::int64_t side = 16384;

Arrays triad(const Arrays& in) { return {in[0] + 3.0f * in[1]}; }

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

Arrays distance(const Arrays& in) { return {sum((in[0] - in[1]) * (in[0] - in[1]))}; }

Arrays column_sum(const Arrays& in) { return {sum(in[0], 0)}; }

Arrays transpose_add(const Arrays& in) { return {in[0] + transpose(in[1])}; }

Arrays scan_of_product(const Arrays& in) { return {cumsum(in[0] * in[1])}; }

Arrays softmax(const Arrays& in) {
  const Array e = exp(in[0] - max(in[0], 1, keepdims));
  return {e / sum(e, 1)(all, newaxis)};
}

Array<float> jacobi_step(const Array<float>& u) {
  return 0.25f * (u(range(0, -2), range(1, -1)) + u(range(2, last), range(1, -1)) +
                  u(range(1, -1), range(0, -2)) + u(range(1, -1), range(2, last)));
}

Arrays jacobi(const Arrays& in) { return {jacobi_step(in[0])}; }

Arrays heat(const Arrays& in) {
  Array<float> u = in[0];
  for (int step = 0; step < 16; ++step) u = jacobi_step(u);
  return {u};
}

Arrays edges(const Arrays& in) {
  constexpr std::array w{1 / 16.0f, 4 / 16.0f, 6 / 16.0f, 4 / 16.0f, 1 / 16.0f};
  const Extent height = in[0].shape()[0];
  const Extent width = in[0].shape()[1];
  Array<float> v = w[0] * in[0](all, range(0, width - 4));
  for (int i = 1; i < 5; ++i) v += w[i] * in[0](all, range(i, width - 4 + i));
  Array<float> u = w[0] * v(range(0, height - 4));
  for (int i = 1; i < 5; ++i) u += w[i] * v(range(i, height - 4 + i));

  const auto low = range(0, -2);
  const auto middle = range(1, -1);
  const auto high = range(2, last);
  const Array gx =
      u(low, high) + 2 * u(middle, high) + u(high, high) - u(low, low) - 2 * u(middle, low) - u(high, low);
  const Array gy =
      u(high, low) + 2 * u(high, middle) + u(high, high) - u(low, low) - 2 * u(low, middle) - u(low, high);
  return {sqrt(gx * gx + gy * gy)};
}

Arrays nbody(const Arrays& in) {
  const auto gaps = [](const Array<float>& v) -> Array<float> { return v(newaxis, all) - v(all, newaxis); };
  const Array dx = gaps(in[0]);
  const Array dy = gaps(in[1]);
  const Array dz = gaps(in[2]);
  const Array r = rsqrt(dx * dx + dy * dy + dz * dz + 1e-4f);
  const Array s = in[3](newaxis, all) * r * r * r;
  return {sum(dx * s, 1), sum(dy * s, 1), sum(dz * s, 1)};
}

IntegerArrays nearest(const Arrays& in) {
  return {argmin(sum(pow(in[0](all, newaxis) - in[1](newaxis), 2), 2), 1)};
}

Arrays small(const Arrays& in) {
  Array<float> a = in[0];
  for (int step = 0; step < 5; ++step) a = a * in[1] + 1.0f;
  return {a};
}

Arrays lower_half(const Arrays& in) { return {filter(in[0], in[0] < 1.0f)}; }

IntegerArrays binned(const Arrays& in) { return {histogram(in[0], 256, 0.5f, 1.5f)}; }

Arrays sorted(const Arrays& in) { return {sort(in[0])}; }

constexpr Workload table[] = {
    {"triad", [](Scale s) { return Shapes(2, s.line(length)); }, triad, answers::triad},
    {"black-scholes", [](Scale s) { return Shapes(3, s.line(length / 4)); }, black_scholes,
     answers::black_scholes},
    {"distance", [](Scale s) { return Shapes(2, s.line(length)); }, distance, answers::distance},
    {"column-sum", [](Scale s) { return Shapes(1, s.square(side)); }, column_sum, answers::column_sum},
    {"transpose-add", [](Scale s) { return Shapes(2, s.square(side)); }, transpose_add,
     answers::transpose_add},
    {"scan", [](Scale s) { return Shapes(2, s.line(length)); }, scan_of_product, answers::scan},
    {"softmax", [](Scale s) { return Shapes(1, s.rows(65536, 4096)); }, softmax, answers::softmax},
    {"jacobi", [](Scale s) { return Shapes(1, s.square(side)); }, jacobi, answers::jacobi},
    {"heat", [](Scale s) { return Shapes(1, s.square(side)); }, heat, answers::heat},
    {"edges", [](Scale s) { return Shapes(1, s.square(side)); }, edges, answers::edges},
    {"nbody", [](Scale s) { return Shapes(4, s.line(65536)); }, nbody, answers::nbody},
    {"nearest", [](Scale s) { return Shapes{s.rows(1 << 20, 32), s.unshrunk().rows(256, 32)}; }, nearest,
     answers::nearest},
    {"small", [](Scale s) { return Shapes(2, s.unshrunk().line(1024)); }, small, answers::small},
    {"filter", [](Scale s) { return Shapes(1, s.line(length)); }, lower_half, answers::filter},
    {"histogram", [](Scale s) { return Shapes(1, s.line(length)); }, binned, answers::histogram},
    {"sort", [](Scale s) { return Shapes(1, s.line(length)); }, sorted, answers::sort},
};

}  // namespace

Shape Scale::line(std::int64_t full_length) const {
  return {std::max<std::int64_t>(full_length * growth / shrink, 2) + offset};
}

Shape Scale::square(std::int64_t full_side) const {
  // Heat's steps take 32 off each side.
  constexpr std::int64_t least = 40;
  const auto shrunk =
      std::max(static_cast<std::int64_t>(std::sqrt(full_side * full_side * growth / shrink)), least);
  return {shrunk + offset, shrunk + offset};
}

Shape Scale::rows(std::int64_t full_count, std::int64_t row_length) const {
  return {line(full_count)[0], row_length + offset};
}

std::span<const Workload> workloads() { return table; }

}  // namespace skel::bench
