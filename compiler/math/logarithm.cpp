#include <numbers>

#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

/// ln(m) = f + u v, where f = m - 1 is exact.
struct NearOne {
  Value f;
  Value u;
  Value v;
};

NearOne log_near_one(Value m) {
  const Value f = m - 1;
  if (is_single(m)) return {f, f * f, polynomial(f, coefficients::log)};
  // For `double`, a division is cheaper than the 13 terms that it saves. ln(m) = 2 atanh(s), and 2 s = f - s
  // f.
  const Value s = f / (m + 1);
  const Value square = s * s;
  return {f, s, fma(square, polynomial(square, coefficients::atanh), -f)};
}

/// `ln(m) * factor + small`.
Value scaled_log(Value m, const Numbers& factor, Value small) {
  const auto [f, u, v] = log_near_one(m);
  const std::span<const double> parts = factor.of(m);
  return fma(f, parts[0], fma(u * parts[0], v, fma(f, parts[1], small)));
}

/// The exponent carries the results that are not finite, which keeps their tests off the critical path.
Decomposed decompose_for_log(Value x) {
  const auto [significand, exponent] = decompose(x);
  return {significand, with_log_edges(x, exponent)};
}

}  // namespace

Value with_log_edges(Value x, Value ordinary) {
  const Value positive = select(x < infinity, ordinary, x);
  const Value non_negative = select(equal(x, 0), -infinity, positive);
  return select(x < 0, not_a_number, non_negative);
}

Value log(Value x) {
  const auto [m, exponent] = decompose_for_log(x);
  const auto [f, u, v] = log_near_one(m);
  return fma(exponent, std::numbers::ln2, fma(u, v, f));
}

Value log2(Value x) {
  const auto [m, exponent] = decompose_for_log(x);
  return exponent + scaled_log(m, coefficients::log2_e, x.like(0));
}

Value log10(Value x) {
  const auto [m, exponent] = decompose_for_log(x);
  const std::span<const double> log10_2 = coefficients::log10_2.of(x);
  return fma(exponent, log10_2[0], scaled_log(m, coefficients::log10_e, exponent * log10_2[1]));
}

Value log1p(Value x) {
  const Sum sum = exact_sum(x.like(1), x);
  const auto [m, exponent] = decompose_normal(sum.head);
  const auto [f, u, v] = log_near_one(m);
  const Value small = fma(exponent, coefficients::ln2.of(x)[1], sum.tail / sum.head);
  const Value result = fma(exponent, std::numbers::ln2, f + fma(u, v, small));
  return select(equal(x, 0), x, with_log_edges(sum.head, result));
}

}  // namespace skel::math
