#include <dlfcn.h>

#include <complex>
#include <cstdint>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

/// Whole numbers so small that every order of summing them is exact.
template <Element T>
Array<T> small_numbers(const Shape& shape, unsigned seed) {
  const auto next = [&] { return static_cast<int>((seed = seed * 1664525 + 1013904223) >> 30) - 1; };
  std::vector<T> values(shape.size());
  for (T& value : values) {
    value = static_cast<T>(next());
    if constexpr (detail::Complex<T>) value.imag(next());
  }
  return array(values, shape);
}

/// By the definition, on the host, for operands of rank 2 or more.
template <Element T>
testing::AssertionResult multiplies(const Array<T>& a, const Array<T>& b, const Shape& shape) {
  const Array product = matmul(a, b);
  if (product.shape() != shape) return testing::AssertionFailure() << "the shape is " << product.shape();
  const std::int64_t rows = shape[-2];
  const std::int64_t columns = shape[-1];
  const std::int64_t depth = a.shape()[-1];
  const auto elements = [&](const Array<T>& x) {
    Shape whole = shape;
    whole[-2] = x.shape()[-2];
    whole[-1] = x.shape()[-1];
    return to_vector(broadcast_to(x, whole));
  };
  const std::vector<T> left = elements(a);
  const std::vector<T> right = elements(b);
  const std::vector<T> found = to_vector(product);
  for (std::int64_t i = 0; i < std::ssize(found); ++i) {
    const std::int64_t row = i / columns;
    decltype(T() + T()) total = 0;
    for (std::int64_t k = 0; k < depth; ++k)
      total += left[row * depth + k] * right[(row / rows * depth + k) * columns + i % columns];
    if (found[i] != static_cast<T>(total))
      return testing::AssertionFailure() << "element " << i << " is " << found[i] << ", not " << total;
  }
  return testing::AssertionSuccess();
}

template <Element T>
testing::AssertionResult multiplies_shapes(const Shape& a, const Shape& b, const Shape& shape) {
  return multiplies(small_numbers<T>(a, 1), small_numbers<T>(b, 2), shape);
}

bool has_library() {
  if (on_group()) return false;
  if (on("cpu")) return dlopen("libopenblas.so.0", RTLD_LAZY) != nullptr;
  return on("cuda") &&
         (dlopen("libcublas.so.13", RTLD_LAZY) != nullptr || dlopen("libcublas.so.12", RTLD_LAZY) != nullptr);
}

SKEL_CORE_TEST(Matmul, Matrices) {
  EXPECT_TRUE(holds(matmul(array({1, 2, 3, 4, 5, 6}, {2, 3}), array({1, 0, 0, 1, 2, -1}, {3, 2})), {2, 2},
                    {7, -1, 16, -1}));
  EXPECT_TRUE(multiplies_shapes<float>({37, 45}, {45, 70}, {37, 70}));
}

SKEL_TEST(Matmul, EveryKindOfElement) {
  EXPECT_TRUE(multiplies_shapes<double>({37, 45}, {45, 70}, {37, 70}));
  EXPECT_TRUE(multiplies_shapes<std::int64_t>({37, 45}, {45, 70}, {37, 70}));
  EXPECT_TRUE(multiplies_shapes<std::complex<float>>({37, 45}, {45, 70}, {37, 70}));
  EXPECT_TRUE(multiplies_shapes<std::complex<double>>({2, 37, 45}, {2, 45, 70}, {2, 37, 70}));
  // Sums beyond what 16 bits can count to in ones.
  EXPECT_TRUE(multiplies_shapes<half>({8, 12'000}, {12'000, 8}, {8, 8}));
  EXPECT_TRUE(multiplies_shapes<bfloat16>({2, 9, 3000}, {2, 3000, 7}, {2, 9, 7}));
}

SKEL_TEST(Matmul, VectorsLoseTheirAxis) {
  const Array m = counting<float>({2, 2, 3});
  const Array<float> three{1, 0, -1};
  EXPECT_TRUE(holds(matmul(three, three), {}, {2}));
  EXPECT_TRUE(holds(matmul(m, three), {2, 2}, {-2, -2, -2, -2}));
  EXPECT_TRUE(holds(matmul(Array<float>{1, 2}, m + 1), {2, 3}, {9, 12, 15, 27, 30, 33}));
}

template <Element T>
void expect_products_with_long_vectors() {
  const Array x = small_numbers<T>({2, 300, 300}, 5);
  const Array wide = x(0, range(0, 250));
  for (const Array<T>& column : {x(1, 0, all, newaxis), x(1, all, range(2, 3))}) {
    EXPECT_TRUE(multiplies(wide, column, {250, 1}));
    EXPECT_TRUE(multiplies(swapaxes(x, 1, 2)(all, range(0, 250)), column, {2, 250, 1}));
    EXPECT_TRUE(multiplies(transpose(column), transpose(wide), {1, 250}));
    EXPECT_TRUE(multiplies(transpose(column), x(all, all, range(0, 250)), {2, 1, 250}));
  }
  EXPECT_TRUE(multiplies(x(all, range(0, 1)), x(1), {2, 1, 300}));
  EXPECT_TRUE(multiplies(reshape(wide(range(0, 9)), {9, 1, 300}), x(1), {9, 1, 300}));
}

SKEL_TEST(Matmul, LongVectors) {
  expect_products_with_long_vectors<float>();
  if (has_library()) expect_products_with_long_vectors<std::complex<double>>();
}

SKEL_TEST(Matmul, BatchesBroadcast) {
  EXPECT_TRUE(multiplies_shapes<float>({3, 9, 10}, {10, 11}, {3, 9, 11}));
  EXPECT_TRUE(multiplies_shapes<float>({9, 10}, {2, 3, 10, 11}, {2, 3, 9, 11}));
  EXPECT_TRUE(multiplies_shapes<float>({2, 1, 4, 9, 10}, {3, 1, 10, 11}, {2, 3, 4, 9, 11}));
  EXPECT_TRUE(multiplies_shapes<float>({100, 3, 3}, {100, 3, 3}, {100, 3, 3}));
  EXPECT_TRUE(multiplies_shapes<int>({2, 1, 2, 1, 2, 1, 3, 5}, {2, 1, 2, 5, 2}, {2, 1, 2, 2, 2, 2, 3, 2}));
}

SKEL_TEST(Matmul, OperandsMayBeAnyViews) {
  const Array x = small_numbers<float>({4, 24, 24}, 3);
  const Array first = x(0);
  for (const Array<float>& view :
       {transpose(first), reverse(first), x(range(0, last, 2)), swapaxes(x, 1, 2)(range(2, 4)),
        reverse(x, 0)(range(0, 2)), broadcast_to(first(0), {24, 24}), Array(first * 2),
        shift(first, {1, 1}, border::wrap), reshape(x(range(1, 3)), {24, 48})(all, range(1, last, 2)),
        reshape(swapaxes(x, 0, 1), {24, 96})(all, range(5, 29))}) {
    EXPECT_TRUE(multiplies(view, first, view.shape()));
    EXPECT_TRUE(multiplies(first, view, view.shape()));
  }
  EXPECT_TRUE(multiplies(x(all, range(1, 20), range(3, 13)), x(1, range(2, 12)), {4, 19, 24}));
}

SKEL_TEST(Matmul, TheLibraryReadsViewsInPlace) {
  if (!has_library()) GTEST_SKIP() << "this device has no BLAS here";
  const Array x = small_numbers<float>({3, 64, 96}, 4);
  const Array left = swapaxes(x, 1, 2)(all, range(8, 40));
  const Array right = x(all, all, range(1, 50));
  reset_stats();
  eval(matmul(left, right));
  EXPECT_EQ(stats().launches, 1);
  EXPECT_EQ(stats().compiles, 0);
  EXPECT_TRUE(multiplies(left, right, {3, 32, 49}));
}

SKEL_TEST(Matmul, KeepsEveryBitOfItsOperands) {
  // TF32 would round these to 1.
  const Array x = full({256, 256}, 1 + 0x1p-20F);
  EXPECT_TRUE(item(all_of(matmul(x, eye<float>(256)) == x)));
}

SKEL_TEST(Matmul, ReproducibleProductsHaveTheSameBitsEverywhere) {
  const MathScope scope{Math::reproducible};
  const auto product = [] {
    return matmul(random::normal<float>({20, 300}, 1), random::normal<float>({300, 20}, 2));
  };
  const std::vector<float> found = to_vector(product());
  const DeviceScope interpreted{"reference"};
  EXPECT_TRUE(holds(product(), {20, 20}, found));
}

SKEL_TEST(Matmul, EmptyOperands) {
  EXPECT_TRUE(holds(matmul(zeros<float>({2, 0}), zeros<float>({0, 1})), {2, 1}, {0, 0}));
  EXPECT_TRUE(holds(matmul(zeros<float>({0, 20, 20}), zeros<float>({20, 20})), {0, 20, 20}, {}));
}

SKEL_TEST(Matmul, ABadIndexSpoilsItsRow) {
  const Array table = ones<float>({16, 16});
  const Array rows = counting<int>({16});
  EXPECT_EQ(item(sum(matmul(take(table, rows), table))), 4096);
  const Array product = matmul(take(table, rows + 1), table);
  EXPECT_EQ(item(sum(select(rows(all, newaxis) < 15, product, 0))), 3840);
  EXPECT_TRUE(throws<IndexError>([&] { to_vector(product); }));
  EXPECT_TRUE(throws<IndexError>([&] { to_vector(matmul(table, take(table, rows + 1))); }));
}

SKEL_TEST(Matmul, RefusesShapesThatDoNotFit) {
  const auto refuses = [](const Shape& a, const Shape& b, std::string_view cause) {
    return throws<ShapeError>([&] { matmul(zeros<float>(a), zeros<float>(b)); },
                              {"matmul", to_string(a), to_string(b), cause});
  };
  EXPECT_TRUE(refuses({2, 3}, {2, 3}, "rows of 3, and the second columns of 2"));
  EXPECT_TRUE(refuses({3}, {1}, "do not fit"));
  EXPECT_TRUE(refuses({}, {3}, "each needs an axis"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 4, 4}, "do not broadcast"));
}

}  // namespace
}  // namespace skel::test
