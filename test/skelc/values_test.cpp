#include <cases.h>
#include <kernels.h>

#include <numeric>
#include <thread>

#include "examples/aot/kernels.hpp"
#include "test/skelc/both_ways.hpp"
#include "test/skelc/cases.hpp"

namespace skel::test {
namespace {

void expect_the_jits_bits(std::int64_t height, std::int64_t width) {
  SCOPED_TRACE(testing::Message() << height << " x " << width);
  const Array rgb = scattered<float>({height, width, 3});
  EXPECT_TRUE(match(kernels::edges(tensor<3>(rgb)), edges(rgb)));
  const Array rows = scattered<float>({height, width});
  EXPECT_TRUE(match(kernels::softmax(tensor<2>(rows)), softmax(rows)));
  const Array real = scattered<float>({width});
  const Array imaginary = scattered<float>({height}, 1);
  EXPECT_TRUE(
      match(kernels::mandelbrot(tensor<1>(real), tensor<1>(imaginary), 50), mandelbrot(real, imaginary, 50)));
}

SKEL_CORE_TEST(Skelc, TheExampleHasTheJitsBits) {
  SKEL_SKIP_WITHOUT_EDITION();
  expect_the_jits_bits(211, 1303);
}

SKEL_TEST(Skelc, TheExampleHasTheJitsBitsAtOddSizes) {
  SKEL_SKIP_WITHOUT_EDITION();
  for (const auto& [height, width] :
       {std::pair{1, 1}, {1, 301}, {257, 1}, {2, 3}, {37, 53}, {40001, 3}, {772, 1028}})
    expect_the_jits_bits(height, width);
}

SKEL_TEST(Skelc, SumsHaveTheJitsOrderForRowsOfEveryLength) {
  SKEL_SKIP_WITHOUT_EDITION();
  for (std::int64_t length = 2; length < 300'000; length += 1 + length * 2 / 3) {
    for (const std::int64_t rows : {std::int64_t{1}, 2 + 500'000 / length}) {
      const Array x = scattered<float>({rows, length});
      EXPECT_TRUE(match(kernels::softmax(tensor<2>(x)), softmax(x))) << x.shape();
    }
  }
}

SKEL_TEST(Skelc, SegmentsOfEveryLengthHaveTheJitsOrder) {
  SKEL_SKIP_WITHOUT_EDITION();
  for (const int length : {5, 27, 64, 5000}) {
    const Array x = scattered<float>({100 * length});
    const Array<int> offsets = counting<int>({101}) * length;
    eval(offsets);
    EXPECT_TRUE(match(cases::segments(tensor<1>(x), tensor<1>(offsets)), by_jit::segments(x, offsets)))
        << length;
  }
}

SKEL_TEST(Skelc, TakesAndGivesSixteenBitAndComplexElements) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Array z = make_complex(scattered<float>({5, 37}), scattered<float>({5, 37}, 1));
  const Array x = scattered<half>({37});
  const auto [product, scaled] = cases::other_types(tensor<2>(z), tensor<1>(x));
  const auto [jit_product, jit_scaled] = by_jit::other_types(z, x);
  EXPECT_TRUE(match(product, jit_product));
  EXPECT_TRUE(match(scaled, jit_scaled));
}

SKEL_TEST(Skelc, TakesAsManyLaunchesAsTheJit) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Array rgb = scattered<float>({700, 900, 3});
  eval(edges(rgb), softmax(reshape(rgb, {700, 2700})));
  const std::int64_t by_jit = stats().launches;
  reset_stats();
  kernels::edges(tensor<3>(rgb));
  kernels::softmax(tensor<2>(reshape(rgb, {700, 2700})));
  EXPECT_EQ(stats().launches, by_jit);
  EXPECT_EQ(stats().compiles, 0);
}

SKEL_CORE_TEST(Skelc, ExtentsOfZeroAndOneBroadcast) {
  SKEL_SKIP_WITHOUT_EDITION();
  const std::vector<std::pair<int, int>> extents{{5, 5}, {1, 5}, {5, 1}, {1, 1}, {0, 0}, {1, 0}, {0, 1}};
  for (const auto& [left_rows, right_rows] : extents) {
    for (const auto& [left_columns, right_columns] : extents) {
      const Array a = counting<float>({left_rows, left_columns});
      const Array b = counting<float>({right_rows, right_columns});
      const DeviceScope oracle("reference");
      EXPECT_TRUE(match(cases::blend(tensor<2>(a), tensor<2>(b), 0.3f),
                        by_jit::blend(to(a, "reference"), to(b, "reference"), 0.3f)))
          << a.shape() << b.shape();
    }
  }
}

SKEL_TEST(Skelc, GivesTuplesAndTakesAnExtentAsAValue) {
  SKEL_SKIP_WITHOUT_EDITION();
  const auto [share, position, is_positive] =
      cases::summary(Buffer<double>(current_device(), {-1.0, 8.0, 2.0, 0.0}));
  EXPECT_EQ(share.buffer.item(), 2);
  EXPECT_EQ(position.buffer.item(), 1);
  EXPECT_EQ(is_positive.buffer.read(), (std::vector{false, true, true, false}));
  const Array x = scattered<double>({100'003});
  EXPECT_TRUE(match(std::get<0>(cases::summary(tensor<1>(x))), std::get<0>(by_jit::summary(x))));
}

SKEL_TEST(Skelc, HoldsConstantsAndFindsShapesThatFit) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Device here = current_device();
  EXPECT_EQ(cases::luminance({Buffer<float>(here, {4, 8, 12, 0, 2, 0}), {2, 3}}).buffer.read(),
            (std::vector<float>{8, 1}));
  EXPECT_EQ(cases::luminance({Buffer<float>(here, {4, 8}), {2, 1}}).buffer.read(),
            (std::vector<float>{4, 8}));
  for (const int count : {1, 2, 3, 1001}) {
    const Array x = scattered<int>({count});
    const Array weights = scattered<int>({count - 1}, 1);
    EXPECT_TRUE(
        match(cases::weighted_steps(tensor<1>(x), tensor<1>(weights)), by_jit::weighted_steps(x, weights)));
  }
}

SKEL_TEST(Skelc, TakesSubBuffersAndScalarsOnTheDevice) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Buffer<float> all(current_device(), {0.25f, 4, 8, 12, 16});
  const auto result = cases::blend({all.slice(1, 3), {1, 2}}, {all.slice(3, 5), {2, 1}}, all.slice(0, 1));
  EXPECT_EQ(result.buffer.device(), current_device());
  EXPECT_EQ(result.buffer.read(), (std::vector<float>{10, 11, 13, 14}));
}

SKEL_TEST(Skelc, EachCallHasItsOwnScalar) {
  SKEL_SKIP_WITHOUT_EDITION();
  const Tensor<float, 2> one(Buffer<float>(current_device(), {1.0f, 1.0f}), {1, 2});
  const Tensor<float, 2> zero(Buffer<float>(current_device(), 2), {1, 2});
  const std::vector<float> shares{0.5f, 0.5f, 3, 0.5f};
  std::vector<Tensor<float, 2>> results(shares.size());
  for (std::size_t k = 0; k < shares.size(); ++k) results[k] = cases::blend(one, zero, shares[k]);
  for (std::size_t k = 0; k < shares.size(); ++k)
    EXPECT_EQ(results[k].buffer.read(), std::vector(2, shares[k]));
}

SKEL_TEST(Skelc, ThreadsShareAFunction) {
  SKEL_SKIP_WITHOUT_EDITION();
  std::vector<std::jthread> threads;
  for (const int count : {2, 64, 65, 4096})
    threads.emplace_back([count, here = current_device()] {
      std::vector<int> ramp(count);
      std::iota(ramp.begin(), ramp.end(), 0);
      EXPECT_EQ(cases::weighted_steps(Buffer<int>(here, ramp), Buffer<int>(here, {count})).buffer.read(),
                std::vector(count - 1, count));
    });
}

SKEL_CORE_TEST(CppFunction, ComputesWhatTheHostDoes) {
  const std::vector<double> x{-3.75, -0.5, 0, 0.3, 1.5, 17.25, std::nan("")};
  const std::vector<int> n{0, 6, -1110, 1'111'111'110, 246, 987'654'321, -3};
  const auto [curves, digits, divisor] = by_jit::ordinary(array(x), array(n));
  for (std::size_t i = 0; i < x.size(); ++i) {
    EXPECT_NEAR(to_vector(curves)[i], by_jit::curve(x[i]), 1e-6) << x[i];
    EXPECT_EQ(to_vector(digits)[i], by_jit::digits(n[i], n[i] % 2 == 0)) << n[i];
  }
  EXPECT_EQ(item(divisor), 3);

  if (on("reference") || on_group()) return;
  const auto ahead = cases::ordinary(tensor<1>(array(x)), tensor<1>(array(n)));
  EXPECT_TRUE(match(std::get<0>(ahead), curves));
  EXPECT_TRUE(match(std::get<1>(ahead), digits));
  EXPECT_TRUE(match(std::get<2>(ahead), divisor));
}

SKEL_TEST(CppFunction, FusesAsALambdaDoes) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<double>({1000});
  eval(2 * map(by_jit::curve, x / 100) + x);
  EXPECT_TRUE(are_launches(stats().launches, 1));
}

float unmarked(float x) { return x; }

SKEL_TEST(CppFunction, OneThatSkelcHasNotSeenIsAnError) {
  EXPECT_TRUE(throws<CompileError>([] { map(unmarked, ones<float>({3})); }, {"SKEL_FUNCTION", "--embed"}));
  EXPECT_TRUE(throws<ShapeError>([] { softmax(ones<float>({3})); }, {"rank 2", "{3}"}));
}

}  // namespace
}  // namespace skel::test
