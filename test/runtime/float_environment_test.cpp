#include "runtime/cpu/float_environment.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace skel::runtime {
namespace {

template <class T>
T divide(T a, T b) {
  // Keeps the division at run time, and in its place.
  const volatile T divisor = b;
  const volatile T quotient = a / divisor;
  return quotient;
}

template <class T>
class FloatEnvironment : public testing::Test {
  void TearDown() override { std::fesetenv(FE_DFL_ENV); }
};
// The two are computed by different units, each with its own registers.
using Types = testing::Types<double, long double>;
TYPED_TEST_SUITE(FloatEnvironment, Types, );

TYPED_TEST(FloatEnvironment, IsDefaultWithinAndTheCallersAfter) {
  const auto nearest = divide<TypeParam>(1, 10);
  std::fesetround(FE_DOWNWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  ASSERT_LT(divide<TypeParam>(1, 10), nearest);
  feenableexcept(FE_DIVBYZERO);
  {
    const DefaultFloatEnvironment environment;
    EXPECT_EQ(divide<TypeParam>(1, 10), nearest);
    EXPECT_TRUE(std::isinf(divide<TypeParam>(1, 0)));
  }
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_INEXACT);
  EXPECT_EQ(fegetexcept(), FE_DIVBYZERO);
  EXPECT_LT(divide<TypeParam>(1, 10), nearest);
}

TYPED_TEST(FloatEnvironment, DropsFlagsThatWereRaisedWithin) {
  std::feclearexcept(FE_ALL_EXCEPT);
  {
    const DefaultFloatEnvironment environment;
    divide<TypeParam>(1, 10);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_INEXACT);
  }
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

}  // namespace
}  // namespace skel::runtime
