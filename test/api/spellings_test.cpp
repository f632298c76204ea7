#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <type_traits>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// These tests stand outside skel's namespace, where a user's code does, because name look-up is their
// subject.
namespace {

using skel::test::holds;

namespace with_skel {
using namespace skel;

SKEL_TEST(Spellings, HostMathStillWorks) {
  EXPECT_EQ(abs(-0.7), 0.7);
  EXPECT_EQ(abs(-3), 3);
  static_assert(std::is_same_v<decltype(sqrt(2.0f)), float>);
  EXPECT_EQ(pow(2, 3), 8.0);
  EXPECT_EQ(fma(2.0f, 3.0f, 1.0f), 7.0f);
  EXPECT_FALSE(isnan(1.0));
  EXPECT_EQ(sqrt(Extent(9)) + pow(Extent(2), 3) + abs(Extent(-1)), 12.0);
}

SKEL_TEST(Spellings, SlicesAreNotAssignable) {
  static_assert(!std::is_assignable_v<Array<float>, Array<float>>);
  static_assert(!std::is_assignable_v<Array<float>, float>);
  static_assert(std::is_nothrow_move_constructible_v<Array<float>>);
  Array<float> x{1, 2};
  x = x(range(1, last));
  EXPECT_TRUE(holds(x, {2}));
}

int overloaded(const Array<float>& /*x*/) { return 4; }
int overloaded(const Array<double>& /*x*/) { return 8; }

SKEL_TEST(Spellings, ExpressionsConvertToTheirOwnElementType) {
  const Array x{1.0f, 2.0f};
  const Array braced{x + 1};
  const Array<float> named = x + 1;
  const Array<bool> mask{x > 1};
  EXPECT_TRUE(holds(braced + named, {4, 6}));
  EXPECT_TRUE(holds(mask, {false, true}));
  EXPECT_EQ(overloaded(x * 2.0), 4);
  EXPECT_EQ(overloaded(cast<double>(x)), 8);
}

SKEL_TEST(Spellings, ExtentsAndEnumeratorsAreScalars) {
  enum { offset = 2 };
  const Array<float> x{2, 4};
  EXPECT_TRUE(holds(x / x.size() + offset, {3, 4}));
  EXPECT_TRUE(holds(x.shape()[0] * 4 / x, {4, 2}));
  EXPECT_EQ(zeros<int>({x.size() + 1, std::size_t{2}, 'a'}).shape(), (Shape{3, 2, 97}));
}

SKEL_TEST(Spellings, ExtentsCountAndShapesComeFromRanges) {
  std::vector<std::size_t> extents;
  for (Extent extent = 1; extent < 4; ++extent) extents.push_back(extent);
  EXPECT_EQ(Shape(extents), (Shape{1, 2, 3}));
  Extent left = 2;
  EXPECT_EQ(left--, 2);
  EXPECT_EQ(left, 1);
}

SKEL_TEST(Spellings, EveryIntegerTypeIsAnElement) {
  const Array<long long> wide{1, 2};
  const Array<char> text{'a', 'b'};
  EXPECT_TRUE(holds(concat({wide, wide + iota<std::int64_t>(2)}), {1, 2, 1, 3}));
  EXPECT_TRUE(holds(concat({text, text + 1}), {'a', 'b', 'b', 'c'}));
}

}  // namespace with_skel

namespace with_skel_and_std {
using namespace skel;
using namespace std;

SKEL_TEST(Spellings, ArraysBeatTheStandardAlgorithms) {
  const Array<int> x{-1, 5, 9};
  const Array<int> low{0, 0, 0};
  const Array<int> high{7, 7, 7};
  EXPECT_TRUE(holds(clamp(x, low, high), {0, 5, 7}));
  EXPECT_TRUE(holds(clamp(x + 1, low + 1, high + 1), {1, 6, 8}));

  const Array grid = skel::test::counting<int>({2, 2});
  const Array odd = grid % 2 == 1;
  EXPECT_EQ(item(max(grid, {0, 1})), 3);
  EXPECT_TRUE(holds(min(grid, {0}, keepdims), {1, 2}, {0, 1}));
  EXPECT_EQ(item(count(odd, {0, 1}, keepdims)), 2);
  EXPECT_TRUE(item(any_of(odd, {0, 1}, keepdims)));
  EXPECT_TRUE(holds(reverse(grid, {0, 1}), {2, 2}, {3, 2, 1, 0}));
  EXPECT_EQ(item(bit_cast<double>(full({}, bit_cast<long>(1.5)))), 1.5);
  EXPECT_EQ(max(1, 2) + clamp(5, 0, 3), 5);
}

}  // namespace with_skel_and_std

SKEL_TEST(Spellings, OperatorsNeedNoUsingDirective) {
  const skel::Array<int> x{1, 2};
  EXPECT_TRUE(holds(-(x + 1) * 2 < abs(x - 9), {true, true}));
}

}  // namespace
