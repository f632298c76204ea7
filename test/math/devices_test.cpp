#include <cmath>

#include "test/math/apply.hpp"
#include "test/math/bounds.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

constexpr int sample_count = 4000;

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

}  // namespace
}  // namespace skel::test
