#include "test/math/samples.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <random>

namespace skel::test {
namespace {

template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
std::vector<T> special_values() {
  std::vector<T> values{Limits<T>::quiet_NaN()};
  for (const T size : std::initializer_list<T>{
           0, Limits<T>::denorm_min(), Limits<T>::min(), 0.5, 1, 2, 2.5, 3, 4, 5,
           1 / Limits<T>::epsilon() + 1, 2 / Limits<T>::epsilon(), Limits<T>::max(), Limits<T>::infinity()})
    values.insert(values.end(), {size, -size});
  return values;
}

/// Where a result overflows or underflows, an expansion changes its method, or a reduction cancels most.
template <class T>
std::vector<T> hard_cases() {
  const double highest = Limits<T>::max_exponent;
  const double lowest = Limits<T>::min_exponent - Limits<T>::digits - 1;
  const double ln2 = std::numbers::ln2;
  // Of all numbers of its type, the nearest to a multiple of pi / 2.
  const double worst_angle = sizeof(T) == 4 ? 16367173 * 0x1p72 : 6381956970095103 * 0x1p797;
  std::vector<T> values;
  for (const double centre : {highest, lowest, highest * ln2, (highest + 1) * ln2, lowest * ln2, ln2 / 2, 0.5,
                              0.75, 1.0, std::numbers::sqrt2, std::numbers::sqrt2 / 2, std::numbers::pi / 4,
                              0x1p17, 0x1p30, 1e22, worst_angle, 2 * worst_angle}) {
    const auto value = static_cast<T>(centre);
    for (const T near : {std::nextafter(value, T{0}), value, std::nextafter(value, 2 * value)})
      values.insert(values.end(), {near, -near});
  }
  return values;
}

template <class T>
class Sampler {
 public:
  Sample<T> draw(Op op) {
    const auto x = static_cast<T>(argument(op));
    if (info(op).arity == 1) return {x, 0};
    if (one_in(3)) return {x, static_cast<T>(argument(op))};
    if (op != Op::Pow) return {x, static_cast<T>(x * with_exponent(-4, 4))};
    // Exponents that spread the results over the whole range, where errors in the logarithm count most.
    const double y = uniform(lowest_exponent, Limits<T>::max_exponent) / std::log2(std::abs(x));
    return {x, static_cast<T>(x < 0 ? std::round(y) : y)};
  }

 private:
  static constexpr int lowest_exponent = Limits<T>::min_exponent - Limits<T>::digits;

  // The standard's distributions differ between libraries.
  double uniform(double low, double high) {
    return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
  }
  bool one_in(unsigned count) { return engine_() % count == 0; }

  double with_exponent(int low, int high) {
    const double significand = uniform(1, 2);
    const auto exponent = static_cast<int>(std::floor(uniform(low, high)));
    return std::ldexp(one_in(2) ? significand : -significand, exponent);
  }

  double argument(Op op) {
    const bool is_periodic = op == Op::Sin || op == Op::Cos || op == Op::Tan;
    if (is_periodic && one_in(4))
      return static_cast<double>(std::round(with_exponent(0, 40)) * std::numbers::pi_v<long double> / 2);
    switch (engine_() % 8) {
      case 0: return with_exponent(lowest_exponent, Limits<T>::max_exponent);
      case 1: return with_exponent(lowest_exponent, Limits<T>::min_exponent + 2);
      case 2: return with_exponent(-Limits<T>::digits - 4, 40);
      case 3: return with_exponent(-3, 5);
      case 4: return uniform(lowest_exponent, Limits<T>::max_exponent);
      case 5: {
        const double near_one = 1 + with_exponent(-Limits<T>::digits, -1);
        return one_in(2) ? near_one : -near_one;
      }
      default: return uniform(-1.5, 2.5);
    }
  }

  std::mt19937_64 engine_;
};

}  // namespace

template <class T>
std::vector<Sample<T>> samples(Op op, int random_count) {
  const std::vector<T> special = special_values<T>();
  const std::vector<T> partners = info(op).arity == 1 ? std::vector<T>{0} : special;
  std::vector<Sample<T>> all;
  for (const T x : special)
    for (const T y : partners) all.push_back({x, y});
  for (const T x : hard_cases<T>()) all.push_back({x, 7});
  Sampler<T> sampler;
  for (int i = 0; i < random_count; ++i) all.push_back(sampler.draw(op));
  return all;
}

template std::vector<Sample<float>> samples(Op, int);
template std::vector<Sample<double>> samples(Op, int);

std::string describe(Op op, double x, double y) {
  if (info(op).arity == 1) return fmt::format("{}({:a})", info(op).name, x);
  return fmt::format("{}({:a}, {:a})", info(op).name, x, y);
}

}  // namespace skel::test
