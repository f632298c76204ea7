#include "bench/answers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numbers>
#include <numeric>
#include <thread>
#include <vector>

namespace skel::bench::answers {
namespace {

/// The language's bound on the error of a `float` sum, relative to the summed magnitudes.
constexpr double sum_tolerance = 2e-5;
constexpr std::int64_t block_length = 4096;

/// The tolerance is relative to the value or to 1, whichever is larger.
Expected near(double value, double tolerance = 1e-6) {
  return {value, tolerance * std::max(1.0, std::abs(value))};
}

/// Calls `visit(begin, end)` for each block of positions, on all cores.
template <class Visit>
void for_each_block(std::int64_t count, Visit visit) {
  std::atomic<std::int64_t> next = 0;
  std::vector<std::jthread> threads(std::max(1u, std::thread::hardware_concurrency()));
  for (std::jthread& thread : threads)
    thread = std::jthread([&] {
      for (std::int64_t begin = 0; (begin = next.fetch_add(block_length)) < count;)
        visit(begin, std::min(begin + block_length, count));
    });
}

template <class Term>
double sum_over(std::int64_t begin, std::int64_t end, Term term) {
  double total = 0;
  for (std::int64_t i = begin; i < end; ++i) total += term(i);
  return total;
}

/// The sum of the terms before each block, and then of all.
template <class Term>
std::vector<double> block_starts(std::int64_t count, Term term) {
  std::vector<double> starts((count + block_length - 1) / block_length + 1);
  for_each_block(count, [&](std::int64_t begin, std::int64_t end) {
    starts[begin / block_length + 1] = sum_over(begin, end, term);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// How many elements lie below each level, and then how many there are.
std::vector<std::uint32_t> level_starts(const Input& input) {
  std::vector<std::uint32_t> starts(Input::level_count + 1);
  for_each_block(input.shape.size(), [&](std::int64_t begin, std::int64_t end) {
    constexpr int lead = 16;
    for (std::int64_t i = begin; i < end; ++i) {
      __builtin_prefetch(&starts[input.level_at(i + lead) + 1], 1);
      std::atomic_ref(starts[input.level_at(i) + 1]).fetch_add(1, std::memory_order_relaxed);
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// Which of the ranges that begin at `starts` holds the position.
template <class T>
std::int64_t range_holding(const std::vector<T>& starts, std::int64_t position) {
  return std::ranges::upper_bound(starts, static_cast<T>(position)) - starts.begin() - 1;
}

Answer jacobi_steps(const Input& grid, int steps) {
  const std::int64_t width = grid.shape[1] - 2 * steps;
  return {(grid.shape[0] - 2 * steps) * width, [&grid, steps, width](std::size_t, std::int64_t i) {
            const int side = 2 * steps + 1;
            std::vector<double> u;
            for (int y = 0; y < side; ++y)
              for (int x = 0; x < side; ++x) u.push_back(grid.at(i / width + y, i % width + x));
            // Each step moves the patch one up and to the left, so it overwrites nothing that it needs.
            for (int left = side - 2; left > 0; left -= 2)
              for (int y = 0; y < left; ++y)
                for (int k = y * side; k < y * side + left; ++k)
                  u[k] = 0.25 * (u[k + 1] + u[k + 2 * side + 1] + u[k + side] + u[k + side + 2]);
            return near(u[0], 2e-6);
          }};
}

}  // namespace

Answer triad(Inputs in) {
  return {in[0].shape.size(),
          [=](std::size_t, std::int64_t i) { return near(in[0].at(i) + 3 * in[1].at(i)); }};
}

Answer black_scholes(Inputs in) {
  return {in[0].shape.size(), [=](std::size_t output, std::int64_t i) {
            const double spot = in[0].at(i);
            const double strike = in[1].at(i);
            const double years = in[2].at(i);
            const auto cdf = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
            const double spread = 0.3 * std::sqrt(years);
            const double d1 = (std::log(spot / strike) + 0.065 * years) / spread;
            const double discounted = strike * std::exp(-0.02 * years);
            const double call = spot * cdf(d1) - discounted * cdf(d1 - spread);
            const double put = discounted * cdf(spread - d1) - spot * cdf(-d1);
            return near(output == 0 ? call : put, 1e-5);
          }};
}

Answer distance(Inputs in) {
  const auto square = [=](std::int64_t i) { return std::pow(in[0].at(i) - in[1].at(i), 2); };
  const double total = block_starts(in[0].shape.size(), square).back();
  return {1, [=](std::size_t, std::int64_t) { return near(total, sum_tolerance); }};
}

Answer column_sum(Inputs in) {
  const std::int64_t width = in[0].shape[1];
  return {width, [=](std::size_t, std::int64_t column) {
            const auto element = [&](std::int64_t row) { return in[0].at(row * width + column); };
            return near(sum_over(0, in[0].shape[0], element), sum_tolerance);
          }};
}

Answer transpose_add(Inputs in) {
  const std::int64_t width = in[0].shape[1];
  return {in[0].shape.size(),
          [=](std::size_t, std::int64_t i) { return near(in[0].at(i) + in[1].at(i % width, i / width)); }};
}

Answer scan(Inputs in) {
  const auto product = [=](std::int64_t i) { return in[0].at(i) * in[1].at(i); };
  return {in[0].shape.size(),
          [=, starts = block_starts(in[0].shape.size(), product)](std::size_t, std::int64_t i) {
            const std::int64_t block = i / block_length;
            return near(starts[block] + sum_over(block * block_length, i + 1, product), sum_tolerance);
          }};
}

Answer softmax(Inputs in) {
  const std::int64_t width = in[0].shape[1];
  const auto power = [=](std::int64_t i) { return std::exp(in[0].at(i)); };
  return {in[0].shape.size(),
          [=](std::size_t, std::int64_t i) {
            const std::int64_t row_start = i - i % width;
            const double share = power(i) / sum_over(row_start, row_start + width, power);
            return Expected{share, sum_tolerance * share};
          },
          300};
}

Answer jacobi(Inputs in) { return jacobi_steps(in[0], 1); }

Answer heat(Inputs in) { return jacobi_steps(in[0], 16); }

Answer edges(Inputs in) {
  const std::int64_t width = in[0].shape[1] - 6;
  return {(in[0].shape[0] - 6) * width, [=](std::size_t, std::int64_t i) {
            const auto blurred = [&](int y, int x) {
              constexpr std::array taps{1, 4, 6, 4, 1};
              return sum_over(0, 25, [&](std::int64_t k) {
                return taps[k / 5] * taps[k % 5] * in[0].at(i / width + y + k / 5, i % width + x + k % 5) /
                       256;
              });
            };
            double across = 0;
            double down = 0;
            for (int k = 0; k < 3; ++k) {
              across += (k == 1 ? 2 : 1) * (blurred(k, 2) - blurred(k, 0));
              down += (k == 1 ? 2 : 1) * (blurred(2, k) - blurred(0, k));
            }
            return near(std::hypot(across, down), 5e-6);
          }};
}

Answer nbody(Inputs in) {
  const std::int64_t count = in[0].shape.size();
  return {count,
          [=](std::size_t axis, std::int64_t i) {
            const std::array own{in[0].at(i), in[1].at(i), in[2].at(i)};
            Expected total{0};
            for (std::int64_t j = 0; j < count; ++j) {
              const std::array d{in[0].at(j) - own[0], in[1].at(j) - own[1], in[2].at(j) - own[2]};
              const double squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-4;
              const double pull = d[axis] * in[3].at(j) / (squared * std::sqrt(squared));
              total.value += pull;
              total.allowed_error += sum_tolerance * std::abs(pull);
            }
            return total;
          },
          40};
}

Answer nearest(Inputs in) {
  const std::int64_t centres = in[1].shape[0];
  const std::int64_t width = in[1].shape[1];
  return {in[0].shape[0],
          [=](std::size_t, std::int64_t point) {
            std::vector<double> distances;
            distances.reserve(centres);
            for (std::int64_t centre = 0; centre < centres; ++centre)
              distances.push_back(sum_over(0, width, [&](std::int64_t k) {
                return std::pow(in[0].at(point * width + k) - in[1].at(centre * width + k), 2);
              }));
            const auto best = std::ranges::min_element(distances);
            // Rounding may decide a near tie either way.
            const auto ties = [&](double distance) { return distance <= *best * (1 + sum_tolerance); };
            const std::int64_t leeway = std::ranges::count_if(distances, ties) > 1 ? centres : 0;
            return Expected{static_cast<double>(best - distances.begin()), static_cast<double>(leeway)};
          },
          500};
}

Answer small(Inputs in) {
  return {in[0].shape.size(), [=](std::size_t, std::int64_t i) {
            double a = in[0].at(i);
            for (int step = 0; step < 5; ++step) a = a * in[1].at(i) + 1;
            return near(a);
          }};
}

Answer filter(Inputs in) {
  const auto is_kept = [=](std::int64_t i) { return in[0].at(i) < 1; };
  const std::vector<double> starts = block_starts(in[0].shape.size(), is_kept);
  return {static_cast<std::int64_t>(starts.back()), [=](std::size_t, std::int64_t position) {
            const std::int64_t block = range_holding(starts, position);
            std::int64_t i = block * block_length;
            for (auto skipped = static_cast<std::int64_t>(starts[block]); !is_kept(i) || skipped < position;
                 ++i)
              skipped += is_kept(i) ? 1 : 0;
            return Expected{in[0].at(i)};
          }};
}

Answer histogram(Inputs in) {
  constexpr std::int64_t bins = 256;
  constexpr std::int64_t levels_a_bin = Input::level_count / bins;
  return {
      bins, [starts = level_starts(in[0])](std::size_t, std::int64_t bin) {
        return Expected{static_cast<double>(starts[(bin + 1) * levels_a_bin] - starts[bin * levels_a_bin])};
      }};
}

Answer sort(Inputs in) {
  return {in[0].shape.size(), [starts = level_starts(in[0])](std::size_t, std::int64_t position) {
            return Expected{Input::value_of(range_holding(starts, position))};
          }};
}

}  // namespace skel::bench::answers
