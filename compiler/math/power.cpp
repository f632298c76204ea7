#include <algorithm>
#include <array>

#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

constexpr std::array product_exponents{-1, 0, 1, 2, 3, 4};

Value short_product(Value x, int exponent) { return exponent < 0 ? 1 / x : repeated_product(x, exponent); }

double value_of(ScalarType type, Bits bits) {
  return type == ScalarType::F32 ? from_bits<float>(bits) : from_bits<double>(bits);
}

Sum multiply(Sum a, Sum b) {
  const Sum product = exact_product(a.head, b.head);
  return {product.head, fma(a.head, b.tail, fma(a.tail, b.head, product.tail))};
}

/// `a` must be zero or the larger.
Sum add(Sum a, Sum b) {
  const Sum sum = exact_sum(a.head, b.head);
  return {sum.head, sum.tail + (a.tail + b.tail)};
}

Sum multiply(Value a, Sum b) {
  const Sum product = exact_product(a, b.head);
  return {product.head, fma(a, b.tail, product.tail)};
}

Sum constant_sum(Value like, const Numbers& parts) {
  return {like.like(parts.of(like)[0]), like.like(parts.of(like)[1])};
}

/// ln(x) with about ten more bits than its type, since the exponential magnifies the error that much.
Sum long_log(Value x) {
  const auto [m, exponent] = decompose(x);

  // ln(m) = 2 atanh(s) = 2 s + s^3 (2/3 + s^2 p(s^2)), where s = (m - 1) / (m + 1).
  const Value f = m - 1;
  const Sum divisor = exact_sum(x.like(2), f);
  const Value inverse = 1 / divisor.head;
  const Value quotient = f * inverse;
  const Sum s{quotient, fma(-quotient, divisor.tail, fma(-quotient, divisor.head, f)) * inverse};
  const Sum square = multiply(s, s);
  const Sum two_thirds = constant_sum(x, coefficients::two_thirds);
  const Sum series = exact_sum(
      two_thirds.head, fma(square.head, polynomial(square.head, coefficients::long_atanh), two_thirds.tail));
  const Sum log_m = add({s.head * 2, s.tail * 2}, multiply(multiply(square, s), series));

  const Sum sum = add(multiply(exponent, constant_sum(x, coefficients::ln2)), log_m);
  return {with_log_edges(x, sum.head), sum.tail};
}

}  // namespace

bool is_product_exponent(ScalarType type, Bits exponent) {
  return std::ranges::count(product_exponents, value_of(type, exponent)) != 0;
}

Value with_pow_edges(Value x, Value y, Value magnitude) {
  const Value is_whole = equal(trunc(y), y);
  const Value half = y * 0.5;
  const Value is_odd = is_whole & not_equal(trunc(half), half);
  const Value size = select(equal(abs(x), 1) | equal(y, 0), 1, magnitude);
  const Value result = select(is_odd, copy_sign(size, x), size);
  return select((x < 0) & (x > -infinity) & ~is_whole, not_a_number, result);
}

Value pow(Value x, Value y) {
  const std::optional<Bits> known = y.constant();
  if (known && is_product_exponent(y.type(), *known))
    return short_product(x, static_cast<int>(value_of(y.type(), *known)));
  Value result = with_pow_edges(x, y, scaled_exp(multiply(y, long_log(abs(x))), x.like(1)));
  if (known) return result;
  // Knowing the exponent while compiling must not change the answer. For 0 it already agrees.
  for (const int exponent : product_exponents)
    if (exponent != 0) result = select(equal(y, exponent), short_product(x, exponent), result);
  return result;
}

}  // namespace skel::math
