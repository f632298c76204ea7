#include "test/math/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace skel::test {
namespace {

bool is_denormal(float x) { return std::fpclassify(x) == FP_SUBNORMAL; }

bool is_in_fast_domain(Op op, Sample<float> sample) {
  if (is_denormal(sample.x) || is_denormal(sample.y)) return false;
  if (op == Op::Div) return !std::isfinite(sample.y) || std::abs(sample.y) <= 0x1p126;
  if (op == Op::Sin || op == Op::Cos) return !std::isfinite(sample.x) || std::abs(sample.x) <= 0x1p15;
  return true;
}

/// The error allowed in a finite result of this size.
double fast_tolerance(Op op, double x, double y, double size) {
  switch (op) {
    case Op::Div:
    case Op::Sqrt:
    case Op::Rsqrt: return 0x1p-22 * size;
    case Op::Exp: return 0x1p-21 * (1 + std::abs(x) / 4) * size;
    case Op::Log:
    case Op::Log2:
    case Op::Log10: return 0x1p-21 * std::max(size, 1.0);
    case Op::Pow:
      return std::expm1(0x1p-21 * (1 + std::abs(y) * std::max(1.0, std::abs(std::log2(std::abs(x)))))) * size;
    case Op::Sin:
    case Op::Cos: return 0x1p-20;
    case Op::Tanh:
    case Op::Erf: return 0x1p-20 * size;
    default: return 0x1p-21 * size;
  }
}

bool is_close(Op op, Sample<float> sample, double result, double truth) {
  if (std::isnan(result) || std::isnan(truth)) return std::isnan(result) && std::isnan(truth);
  if (result == truth) return true;
  if (std::isinf(sample.x) || std::isinf(sample.y) || (sample.x == 0 && std::isinf(truth))) return false;
  // Overflow counts as the first number out of range, and the least results may be flushed.
  const auto limited = [](double value) { return std::clamp(value, -0x1p128, 0x1p128); };
  const double size = std::max(std::abs(limited(truth)), 0x1p-126);
  if (result == 0 && size < 0x1p-125) return true;
  return std::abs(limited(result) - limited(truth)) <= fast_tolerance(op, sample.x, sample.y, size);
}

}  // namespace

testing::AssertionResult meets_fast_bound(Op op, std::span<const Sample<float>> arguments,
                                          std::span<const float> results, std::span<const double> truths) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!is_in_fast_domain(op, arguments[i]) || is_close(op, arguments[i], results[i], truths[i])) continue;
    return testing::AssertionFailure()
           << fmt::format("{} is {}, but should be near {}", describe(op, arguments[i].x, arguments[i].y),
                          results[i], truths[i]);
  }
  return testing::AssertionSuccess();
}

}  // namespace skel::test
