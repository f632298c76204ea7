// Holds the expansions, interpreted, against MPFR. The suite of every device then checks that all agree.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <mpfr.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>

#include "compiler/math/evaluator.hpp"
#include "test/math/bounds.hpp"

namespace skel::test {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "a true value needs more bits than a double");

int sample_count() {
  const char* count = std::getenv("SKEL_MATH_SAMPLES");
  return count != nullptr ? std::stoi(count) : 5000;
}

void compute(Op op, mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y) {
  const auto unary = [&](auto function) { function(result, x, MPFR_RNDN); };
  const auto binary = [&](auto function) { function(result, x, y, MPFR_RNDN); };
  switch (op) {
    case Op::Div: return binary(mpfr_div);
    case Op::Mod: return binary(mpfr_fmod);
    case Op::Sqrt: return unary(mpfr_sqrt);
    case Op::Rsqrt:  // MPFR's own gives +inf for -0, where IEEE 754 has -inf.
      unary(mpfr_sqrt);
      mpfr_ui_div(result, 1, result, MPFR_RNDN);
      return;
    case Op::Cbrt: return unary(mpfr_cbrt);
    case Op::Hypot: return binary(mpfr_hypot);
    case Op::Pow: return binary(mpfr_pow);
    case Op::Exp: return unary(mpfr_exp);
    case Op::Exp2: return unary(mpfr_exp2);
    case Op::Expm1: return unary(mpfr_expm1);
    case Op::Log: return unary(mpfr_log);
    case Op::Log2: return unary(mpfr_log2);
    case Op::Log10: return unary(mpfr_log10);
    case Op::Log1p: return unary(mpfr_log1p);
    case Op::Sin: return unary(mpfr_sin);
    case Op::Cos: return unary(mpfr_cos);
    case Op::Tan: return unary(mpfr_tan);
    case Op::Asin: return unary(mpfr_asin);
    case Op::Acos: return unary(mpfr_acos);
    case Op::Atan: return unary(mpfr_atan);
    case Op::Atan2: return binary(mpfr_atan2);
    case Op::Sinh: return unary(mpfr_sinh);
    case Op::Cosh: return unary(mpfr_cosh);
    case Op::Tanh: return unary(mpfr_tanh);
    case Op::Erf: return unary(mpfr_erf);
    case Op::Erfc: return unary(mpfr_erfc);
    default: FAIL() << "no true value for " << info(op).name;
  }
}

long double true_value(Op op, double x, double y) {
  MPFR_DECL_INIT(first, 53);
  MPFR_DECL_INIT(second, 53);
  MPFR_DECL_INIT(result, 64);
  mpfr_set_d(first, x, MPFR_RNDN);
  mpfr_set_d(second, y, MPFR_RNDN);
  compute(op, result, first, second);
  return mpfr_get_ld(result, MPFR_RNDN);
}

template <class T>
class Function {
 public:
  explicit Function(Op op, math::Options options = {})
      : is_unary_(info(op).arity == 1), evaluator_(op, detail::scalar_type_of<T>, options) {}

  T operator()(T x, T y = 0) {
    return from_bits<T>(is_unary_ ? evaluator_(to_bits(x)) : evaluator_(to_bits(x), to_bits(y)));
  }

 private:
  bool is_unary_;
  math::Evaluator evaluator_;
};

template <class T>
bool is_special(T x) {
  return x == 0 || !std::isfinite(x);
}

/// Infinite for a wrong sign, and for any error at all where C prescribes the result.
template <class T>
double error_in_ulps(T result, long double truth, bool has_special_argument) {
  using Limits = std::numeric_limits<T>;
  constexpr double wrong = std::numeric_limits<double>::infinity();
  if (std::isnan(truth)) return std::isnan(result) ? 0 : wrong;
  if (std::isnan(result) || std::signbit(result) != std::signbit(truth)) return wrong;
  const auto rounded = static_cast<T>(truth);
  if (has_special_argument || truth == 0 || std::isinf(rounded)) return result == rounded ? 0 : wrong;
  const int last_place = std::max(std::ilogb(truth) + 1, Limits::min_exponent) - Limits::digits;
  return static_cast<double>(std::ldexp(std::abs(result - truth), -last_place));
}

template <class T>
void expect_within(double bound, Op op) {
  Function<T> function(op);
  double worst = 0;
  Sample<T> worst_sample{};
  for (const auto [x, y] : samples<T>(op, sample_count())) {
    const bool has_special_argument = is_special(x) || (info(op).arity == 2 && is_special(y));
    const double error = error_in_ulps(function(x, y), true_value(op, x, y), has_special_argument);
    if (error <= worst) continue;
    worst = error;
    worst_sample = {x, y};
  }
  const auto [x, y] = worst_sample;
  const std::string report =
      fmt::format("{:.2f} ulp in {}: {} is {:a}", worst, name_of(detail::scalar_type_of<T>),
                  describe(op, x, y), function(x, y));
  EXPECT_LE(worst, bound) << report;
  if (!GTEST_FLAG_GET(brief)) fmt::print("{}\n", report);
}

template <class T>
class Precise : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Precise, Floats, );

TYPED_TEST(Precise, FunctionsStayWithinTheirBounds) {
  for (const Op op : inexact_functions) expect_within<TypeParam>(precise_bound(op), op);
}

TYPED_TEST(Precise, RemainderIsExact) { expect_within<TypeParam>(0, Op::Mod); }

TYPED_TEST(Precise, PowersOfTwoAreExact) {
  using Limits = std::numeric_limits<TypeParam>;
  Function<TypeParam> exp2(Op::Exp2);
  Function<TypeParam> log2(Op::Log2);
  Function<TypeParam> pow(Op::Pow);
  for (int n = Limits::min_exponent - Limits::digits; n < Limits::max_exponent; ++n) {
    const auto exponent = static_cast<TypeParam>(n);
    const TypeParam power = std::ldexp(TypeParam{1}, n);
    EXPECT_EQ(exp2(exponent), power);
    EXPECT_EQ(log2(power), exponent);
    EXPECT_EQ(pow(2, exponent), power);
  }
}

TYPED_TEST(Precise, SmallWholeResultsAreExact) {
  Function<TypeParam> cbrt(Op::Cbrt);
  Function<TypeParam> hypot(Op::Hypot);
  for (int i = 1; i <= 200; ++i) {
    const auto n = static_cast<TypeParam>(i);
    EXPECT_EQ(cbrt(-n * n * n), -n);
    EXPECT_EQ(hypot(3 * n, 4 * n), 5 * n);
  }
  Function<TypeParam> log10(Op::Log10);
  Function<TypeParam> pow(Op::Pow);
  TypeParam power = 1;
  for (int n = 0; n <= 10; ++n, power *= 10) {
    EXPECT_EQ(log10(power), static_cast<TypeParam>(n));
    EXPECT_EQ(pow(10, static_cast<TypeParam>(n)), power);
  }
}

TYPED_TEST(Precise, TheUsualWaysToPiAreExact) {
  constexpr TypeParam pi = std::numbers::pi_v<TypeParam>;
  EXPECT_EQ(Function<TypeParam>(Op::Atan)(1), pi / 4);
  EXPECT_EQ(Function<TypeParam>(Op::Atan2)(3, 3), pi / 4);
  EXPECT_EQ(Function<TypeParam>(Op::Asin)(1), pi / 2);
  EXPECT_EQ(Function<TypeParam>(Op::Acos)(-1), pi);
}

// The interpreter's approximations are better than a GPU's, so this checks only what is built around them.
TEST(Fast, FunctionsStayWithinTheirBounds) {
  for (const Op op : fast_functions) {
    const std::vector<Sample<float>> arguments = samples<float>(op, sample_count());
    std::vector<double> truths;
    truths.reserve(arguments.size());
    for (const auto [x, y] : arguments) truths.push_back(static_cast<double>(true_value(op, x, y)));
    for (const bool has_approximations : {false, true}) {
      Function<float> function(op, {.mode = Math::fast, .has_approximations = has_approximations});
      std::vector<float> results;
      results.reserve(arguments.size());
      for (const auto [x, y] : arguments) results.push_back(function(x, y));
      EXPECT_TRUE(meets_fast_bound(op, arguments, results, truths))
          << "approximations: " << has_approximations;
    }
  }
}

}  // namespace
}  // namespace skel::test
