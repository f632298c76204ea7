#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "test/math/bounds.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

constexpr int sample_count = 4000;

template <class T>
Array<T> apply(Op op, const Array<T>& x, const Array<T>& y) {
  switch (op) {
    case Op::Div: return x / y;
    case Op::Mod: return x % y;
    case Op::Sqrt: return sqrt(x);
    case Op::Rsqrt: return rsqrt(x);
    case Op::Cbrt: return cbrt(x);
    case Op::Hypot: return hypot(x, y);
    case Op::Pow: return pow(x, y);
    case Op::Exp: return exp(x);
    case Op::Exp2: return exp2(x);
    case Op::Expm1: return expm1(x);
    case Op::Log: return log(x);
    case Op::Log2: return log2(x);
    case Op::Log10: return log10(x);
    case Op::Log1p: return log1p(x);
    case Op::Sin: return sin(x);
    case Op::Cos: return cos(x);
    case Op::Tan: return tan(x);
    case Op::Asin: return asin(x);
    case Op::Acos: return acos(x);
    case Op::Atan: return atan(x);
    case Op::Atan2: return atan2(x, y);
    case Op::Sinh: return sinh(x);
    case Op::Cosh: return cosh(x);
    case Op::Tanh: return tanh(x);
    case Op::Erf: return erf(x);
    case Op::Erfc: return erfc(x);
    default: throw std::invalid_argument(fmt::format("{} is not a math function", info(op).name));
  }
}

/// On the current device, with the arguments converted to `Result`.
template <class Result, class T>
std::vector<Result> evaluate(Op op, const std::vector<Sample<T>>& arguments) {
  std::vector<Result> xs;
  std::vector<Result> ys;
  for (const auto [x, y] : arguments) {
    xs.push_back(x);
    ys.push_back(y);
  }
  return to_vector(apply(op, array(xs), array(ys)));
}

template <class Result, class T>
std::vector<Result> evaluate_on_reference(Op op, const std::vector<Sample<T>>& arguments) {
  const DeviceScope on_reference(device("reference"));
  const MathScope precisely(Math::precise);
  return evaluate<Result>(op, arguments);
}

template <class T>
void expect_bits_of_reference(Op op) {
  const std::vector<Sample<T>> arguments = samples<T>(op, sample_count);
  const std::vector<T> results = evaluate<T>(op, arguments);
  const std::vector<T> expected = evaluate_on_reference<T>(op, arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (std::isnan(results[i]) && std::isnan(expected[i])) continue;
    ASSERT_EQ(detail::to_bits(results[i]), detail::to_bits(expected[i]))
        << describe(op, arguments[i].x, arguments[i].y);
  }
}

void expect_bits_of_reference(std::span<const Op> ops) {
  for (const Op op : ops) {
    expect_bits_of_reference<float>(op);
    expect_bits_of_reference<double>(op);
  }
}

// Between them, these use every kind of instruction that the expansions do.
SKEL_CORE_TEST(Math, HardestExpansionsHaveTheBitsOfReference) {
  SKEL_SKIP_ON_REFERENCE();
  expect_bits_of_reference(std::array{Op::Mod, Op::Hypot, Op::Pow, Op::Tan});
}

SKEL_TEST(Math, EveryFunctionHasTheBitsOfReference) {
  SKEL_SKIP_ON_REFERENCE();
  expect_bits_of_reference(inexact_functions);
  expect_bits_of_reference(std::array{Op::Div, Op::Sqrt});
}

SKEL_TEST(Math, KnowingTheExponentDoesNotChangePow) {
  std::vector<float> bases;
  for (const Sample<float> sample : samples<float>(Op::Pow, sample_count)) bases.push_back(sample.x);
  const Array x = array(bases);
  for (const float exponent : {-2.0f, -1.0f, 0.0f, 0.5f, 1.0f, 2.0f, 3.0f, 4.0f, 5.0f})
    EXPECT_TRUE(holds(pow(x, exponent), to_vector(pow(x, array(std::vector(bases.size(), exponent))))))
        << exponent;
}

SKEL_TEST(Math, FastFunctionsStayWithinTheirBounds) {
  const MathScope fast(Math::fast);
  for (const Op op : fast_functions) {
    const std::vector<Sample<float>> arguments = samples<float>(op, sample_count);
    EXPECT_TRUE(meets_fast_bound(op, arguments, evaluate<float>(op, arguments),
                                 evaluate_on_reference<double>(op, arguments)));
  }
}

/// The largest error of a `float` function on `x`, in ulps, taking the `double` function for the truth.
double worst_error(Op op, const Array<float>& x) {
  const Array<float> result = apply(op, x, x);
  const Array<double> wide = cast<double>(x);
  const Array<double> truth = apply(op, wide, wide);
  const Array binade = bit_cast<double>(bit_cast<std::uint64_t>(truth) & (std::uint64_t{0x7ff} << 52));
  const Array error = abs(cast<double>(result) - truth) / (maximum(binade, 0x1p-126) * 0x1p-23);
  const Array is_exact = (isnan(result) && isnan(truth)) || (isinf(result) && result == cast<float>(truth));
  return item(max(select(is_exact, 0.0, error)));
}

// This takes minutes on a CPU.
SKEL_TEST(Math, DISABLED_EveryFloatStaysWithinTheBound) {
  SKEL_SKIP_ON_REFERENCE();
  constexpr std::uint32_t chunk_size = 1 << 26;
  for (const Op op : inexact_functions) {
    if (info(op).arity != 1) continue;
    double worst = 0;
    for (std::uint32_t chunk = 0; chunk < 64; ++chunk) {
      const double error =
          worst_error(op, bit_cast<float>(iota<std::uint32_t>(chunk_size) + chunk * chunk_size));
      EXPECT_LE(error, precise_bound(op)) << info(op).name << ", from the bits " << chunk * chunk_size;
      worst = std::max(worst, error);
    }
    fmt::print("{}: {:.2f} ulp\n", info(op).name, worst);
  }
}

}  // namespace
}  // namespace skel::test
