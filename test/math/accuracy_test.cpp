// Holds the expansions, interpreted, against MPFR. The suite of every device then checks that all agree.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>

#include "compiler/math/evaluator.hpp"
#include "test/math/bounds.hpp"
#include "test/math/truth.hpp"

namespace skel::test {
namespace {

int sample_count() {
  const char* count = std::getenv("SKEL_MATH_SAMPLES");
  return count != nullptr ? std::stoi(count) : 5000;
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
void expect_within(double bound, Op op) {
  Function<T> function(op);
  double worst = 0;
  Sample<T> worst_sample{};
  for (const auto [x, y] : samples<T>(op, sample_count())) {
    const double error = error_in_ulps<T>(op, {x, y}, function(x, y));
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
