#include <algorithm>
#include <complex>
#include <cstdlib>
#include <future>
#include <locale>
#include <sstream>
#include <string>
#include <thread>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// A device that is always present, and is not the one under test.
Device another_device() { return on("cpu") ? "reference" : "cpu"; }

SKEL_TEST(Devices, AreListedAndOpenedByName) {
  const Device here = current_device();
  EXPECT_EQ(std::ranges::count(devices(), here), on_group() ? 0 : 1);
  EXPECT_EQ(device(here.name()), here);
  EXPECT_EQ(device(' ' + here.name() + "\r\n"), here);
  EXPECT_NE(here, another_device());
  EXPECT_FALSE(here.description().empty());
  EXPECT_TRUE(throws<DeviceError>([] { device("abacus"); }, {"abacus"}));
  EXPECT_THROW(device("cuda:999"), DeviceError);
  EXPECT_THROW(device(""), DeviceError);
}

SKEL_TEST(Devices, ScopesNestAndBelongToOneThread) {
  const Device here = current_device();
  const Array<float> x{1, 3};
  {
    const Device there = another_device();
    const DeviceScope scope{there};
    EXPECT_EQ(zeros<int>({1}).device(), there);
    // Work follows its operands, as do the constants that it needs.
    Array y = pad(x, {1}, border::constant(0)) / x.size() - mean(x) + ones_like(x(0));
    y.set({0}, 5);
    EXPECT_EQ(y.device(), here);
    EXPECT_TRUE(holds(y, {5, -0.5, 0.5, -1}));
  }
  std::thread([] { static thread_local const DeviceScope never_left{"reference"}; }).join();
  EXPECT_EQ(current_device(), here);
}

SKEL_CORE_TEST(Devices, ToMovesAnArray) {
  const Array x = counting<int>({2, 3});
  reset_stats();
  EXPECT_EQ(to(x, x.device()).device(), x.device());
  EXPECT_EQ(stats().bytes_copied, 0);

  const Array away = to(x + 1, another_device());
  EXPECT_EQ(away.device(), another_device());
  EXPECT_GE(stats().bytes_copied, on("cpu") || on("reference") ? 0 : 24 / member_count());
  EXPECT_TRUE(holds(to(away * 2, x.device()) - x, {2, 3}, {2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(holds(to(zeros<int>({0, 2}), another_device()), {0, 2}, {}));
}

SKEL_TEST(Devices, MixingThemNamesTo) {
  Array<int> x{1, 2};
  const Array away = to(x, another_device());
  EXPECT_TRUE(
      throws<DeviceError>([&] { x + away; }, {"operator+", "to(", x.device().name(), away.device().name()}));
  EXPECT_TRUE(throws<DeviceError>([&] { concat({x, away}); }, {"concat", "to("}));
  EXPECT_TRUE(throws<DeviceError>([&] { x.set({all}, away); }, {"set", "to("}));
  const Array near = x + 1;
  const Array far = away + 2;
  eval(near, far);
  EXPECT_TRUE(holds(near, {2, 3}));
  EXPECT_TRUE(holds(far, {3, 4}));
}

SKEL_TEST(Modes, ApplyToWhatIsRecordedInTheScope) {
  const Array<float> x{1 + 0x1p-12f, 1};
  const Array precise = x * x - (1 + 0x1p-11f);
  const MathScope scope{Math::fast};
  EXPECT_EQ(current_math(), Math::fast);
  EXPECT_EQ(to_vector(precise * 2)[0], 0);
  EXPECT_NEAR(to_vector(exp(x) / sqrt(x))[1], 2.7182818, 1e-5);
}

SKEL_TEST(Modes, TheEnvironmentGivesEachThreadItsFirst) {
  const auto mode_under = [](const char* text) {
    setenv("SKEL_MATH", text, 1);
    std::future<Math> mode = std::async(std::launch::async, current_math);
    mode.wait();
    unsetenv("SKEL_MATH");
    return mode.get();
  };
  EXPECT_EQ(mode_under("fast"), Math::fast);
  EXPECT_EQ(mode_under(" fast\r"), Math::fast);
  EXPECT_EQ(mode_under("reproducible"), Math::reproducible);
  EXPECT_EQ(mode_under(" "), Math::precise);
  EXPECT_TRUE(
      throws<Error>([&] { mode_under("quick"); }, {"SKEL_MATH", "quick", "precise, fast or reproducible"}));
}

SKEL_TEST(Insight, ExplainAndEmitRunNothing) {
  const Array x = counting<float>({64, 64});
  const Array y = sum(sqrt(x), 0);
  reset_stats();
  EXPECT_FALSE(explain(y, x + 1).empty());
  EXPECT_TRUE(mentions(emit("graph", "cpu", y), {"sqrt"}));
  EXPECT_TRUE(mentions(emit("kernel", "opencl", y), {"sqrt"}));
  EXPECT_TRUE(mentions(emit("llvm", "cpu", y), {"define"}));
  EXPECT_TRUE(mentions(emit("code", "cuda:sm_90", y), {".target sm_90", ".entry"}));
  EXPECT_TRUE(mentions(emit("code", "opencl", y), {"kernel"}));
  EXPECT_EQ(stats().launches, 0);
  EXPECT_TRUE(throws<Error>([&] { emit("binary", "cpu", y); }, {"emit", "binary", "llvm"}));
  EXPECT_TRUE(throws<DeviceError>([&] { emit("code", "abacus", y); }, {"abacus"}));
}

SKEL_TEST(Insight, NestedReshapesPrintBriefly) {
  Array x = counting<float>({640});
  for (int i = 0; i < 10; ++i) x = flatten(transpose(reshape(x, {8, 8, -1})));
  EXPECT_LT(emit("kernel", "cpu", x).size(), 50'000);
}

SKEL_TEST(Printing, SmallArrays) {
  EXPECT_EQ(to_string(Array<std::int8_t>{1, -20, 65}), "[  1 -20  65]");
  EXPECT_EQ(to_string(Array<bool>{true, false}), "[ True False]");
  EXPECT_EQ(to_string(Array<float>{1, 2.5f, -0.1f}), "[ 1.   2.5 -0.1]");
  EXPECT_EQ(to_string(Array<double>{1.0 / 3, NAN}), "[0.33333333        nan]");
  EXPECT_EQ(to_string(Array<double>{1e-5, 1.5}), "[1.0e-05 1.5e+00]");
  EXPECT_EQ(to_string(Array<double>{1e-100, 1}), "[1.e-100 1.e+000]");
  EXPECT_EQ(to_string(Array<float>{1e6f, 2e6f}), "[1.e+06 2.e+06]");
  EXPECT_EQ(to_string(Array<float>{0.3f, 1000.00006f}), "[3.00000012e-01 1.00000006e+03]");
  EXPECT_EQ(to_string(full({}, 123456792.0f)), "1.2345679e+08");
  EXPECT_EQ(to_string(counting<int>({2, 2, 2})), "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  EXPECT_EQ(to_string(full({}, 2.5)), "2.5");
  EXPECT_EQ(to_string(full({}, 2.0f)), "2.0");
  EXPECT_EQ(to_string(full({}, true)), "True");
  EXPECT_EQ(to_string(zeros<int>({2, 0})), "[]");
}

SKEL_TEST(Printing, NarrowAndComplexNumbers) {
  using Complex = std::complex<float>;
  EXPECT_EQ(to_string(Array<half>{0.1f, 3.14159f}), "[0.1  3.14]");
  EXPECT_EQ(to_string(Array<half>{65504, 0.015625f}), "[6.550e+04 1.563e-02]");
  EXPECT_EQ(to_string(array({bfloat16(0.1f)}, {})), "0.1");
  EXPECT_EQ(to_string(Array<Complex>{{1, 2.5f}, {-3, -10}, {NAN, INFINITY}}),
            "[ 1. +2.5j -3.-10.j  nan +infj]");
  EXPECT_EQ(to_string(array({Complex(1, -0.1f)}, {})), "(1-0.1j)");
  EXPECT_EQ(to_string(array({Complex(0, 2)}, {})), "2j");
}

SKEL_TEST(Printing, LongRowsWrapAndLargeArraysAreElided) {
  EXPECT_EQ(to_string(counting<int>({26})),
            "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]");
  EXPECT_EQ(to_string(counting<int>({1001})), "[   0    1    2 ...  998  999 1000]");
  EXPECT_EQ(to_string(broadcast_to(Array<int>{1, 2}, {std::int64_t{1} << 40, 2})),
            "[[1 2]\n [1 2]\n [1 2]\n ...\n [1 2]\n [1 2]\n [1 2]]");
}

SKEL_TEST(Printing, IgnoresTheLocale) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  std::ostringstream out;
  out.imbue(std::locale(out.getloc(), new Commas));
  out << Array<float>{1000.5f} + 1 << ' ' << Shape{1000, 2} << ' ' << device("cpu");
  EXPECT_EQ(out.str(), "[1001.5] {1000, 2} cpu");
}

}  // namespace
}  // namespace skel::test
