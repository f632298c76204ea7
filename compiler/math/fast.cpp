#include "compiler/math/fast.hpp"

#include <numbers>

#include "compiler/math/coefficients.hpp"
#include "compiler/math/functions.hpp"

namespace skel::math {
namespace {

using detail::Op;

// One factor of 2^(n - 1) scales twice the reduced result. The clamps end where that factor's bits are those
// of zero and of infinity.
constexpr int halving_bias = 126;

Value short_exp(Value x) {
  const std::span<const double> ln2 = coefficients::ln2.of(x);
  const Value clamped = clamp(x, -87.5, 89.5);
  const Rounded n = round_product(clamped, std::numbers::log2e, halving_bias);
  const Value r = fma(n.value, -ln2[1], fma(n.value, -ln2[0], clamped));
  return fma(polynomial(r, coefficients::fast_exp), r, 2) * power_of_two(n.bits);
}

Value short_exp2(Value x) {
  const Value clamped = clamp(x, -126, 129);
  const Rounded n = round_product(clamped, 1, halving_bias);
  const Value r = clamped - n.value;
  return fma(polynomial(r, coefficients::fast_exp2), r, 2) * power_of_two(n.bits);
}

/// ln(x) = exponent * ln(2) + rest.
struct Logarithm {
  Value exponent;
  Value rest;
};

/// A denormal counts as some number below 2^-126.
Logarithm short_log_parts(Value x) {
  const auto [m, exponent] = decompose_normal(x);
  const Value f = m - 1;
  return {with_log_edges(x, exponent), fma(f * f, shallow_polynomial(f, coefficients::log), f)};
}

Value short_log(Value x) {
  const auto [exponent, rest] = short_log_parts(x);
  return fma(exponent, std::numbers::ln2, rest);
}

Value short_log2(Value x) {
  const auto [exponent, rest] = short_log_parts(x);
  return fma(rest, std::numbers::log2e, exponent);
}

/// sin(r), negated if `parity` is odd. One polynomial covers half a turn. The clamp is for angles too large
/// to reduce.
Value half_turn_sin(Value r, Value parity) {
  const Value square = r * r;
  const Value sine = fma(r * square, polynomial(square, coefficients::fast_sin), r);
  return clamp(float_of(bits_of(sine) ^ (parity << 31)), -1, 1);
}

Value short_sin(Value x) {
  const Rounded n = round_product(x, std::numbers::inv_pi);
  return half_turn_sin(subtract_quarter_turns(x, n.value + n.value), n.bits);
}

Value short_cos(Value x) {
  const Rounded n = round_product(fma(x, std::numbers::inv_pi, 0.5), 1);
  return half_turn_sin(subtract_quarter_turns(x, fma(n.value, 2, -1)), n.bits);
}

/// An odd function that levels off at 1. Past `limit` the ratio stands still, so the product soon reaches the
/// clamp.
Value sigmoid(Value x, double limit, const Numbers& numerator, const Numbers& denominator) {
  const Value square = at_most(x * x, limit * limit);
  return clamp(x * polynomial(square, numerator) / polynomial(square, denominator), -1, 1);
}

Value approximate_exp2(Value x) { return unary(Opcode::ApproxExp2, x); }
Value approximate_log2(Value x) { return unary(Opcode::ApproxLog2, x); }

/// The hardware is accurate only within a turn of zero.
Value within_one_turn(Value x) {
  const std::span<const double> half_pi = coefficients::half_pi.of(x);
  const Value turns = round_product(x, std::numbers::inv_pi / 2).value;
  return fma(turns, -4 * half_pi[1], fma(turns, -4 * half_pi[0], x));
}

Value approximate_tanh(Value x) {
  const Value a = abs(x);
  const Value growth = approximate_exp2(a * (2 * std::numbers::log2e));
  const Value large = fma(unary(Opcode::ApproxReciprocal, growth + 1), -2, 1);
  return with_sign_of(select(a < small_tanh_limit, small_tanh(a), large), x);
}

Value fast_pow(Value x, Value y, Value (&logarithm)(Value), Value (&exponential)(Value)) {
  if (y.constant() && is_product_exponent(y.type(), *y.constant())) return pow(x, y);
  return with_pow_edges(x, y, exponential(y * logarithm(abs(x))));
}

}  // namespace

std::optional<Value> expand_shortened(Op op, std::span<const Value> operands) {
  const Value x = operands.front();
  switch (op) {
    case Op::Exp: return short_exp(x);
    case Op::Exp2: return short_exp2(x);
    case Op::Log: return short_log(x);
    case Op::Log2: return short_log2(x);
    case Op::Pow: return fast_pow(x, operands[1], short_log2, short_exp2);
    case Op::Sin: return short_sin(x);
    case Op::Cos: return short_cos(x);
    case Op::Tanh: return sigmoid(x, 8.5, coefficients::tanh_numerator, coefficients::tanh_denominator);
    case Op::Erf: return sigmoid(x, 3.875, coefficients::erf_numerator, coefficients::erf_denominator);
    default: return std::nullopt;
  }
}

std::optional<Value> expand_approximated(Op op, std::span<const Value> operands) {
  const Value x = operands.front();
  switch (op) {
    case Op::Div: return x * unary(Opcode::ApproxReciprocal, operands[1]);
    case Op::Sqrt: return unary(Opcode::ApproxSqrt, x);
    case Op::Rsqrt: return unary(Opcode::ApproxRsqrt, x);
    case Op::Exp: return approximate_exp2(x * std::numbers::log2e);
    case Op::Exp2: return approximate_exp2(x);
    case Op::Log: return approximate_log2(x) * std::numbers::ln2;
    case Op::Log2: return approximate_log2(x);
    case Op::Log10: return approximate_log2(x) * (std::numbers::ln2 / std::numbers::ln10);
    case Op::Pow: return fast_pow(x, operands[1], approximate_log2, approximate_exp2);
    case Op::Sin: return unary(Opcode::ApproxSin, within_one_turn(x));
    case Op::Cos: return unary(Opcode::ApproxCos, within_one_turn(x));
    case Op::Tanh: return approximate_tanh(x);
    case Op::Erf: return erf_from(x, approximate_exp2);
    default: return std::nullopt;
  }
}

}  // namespace skel::math
