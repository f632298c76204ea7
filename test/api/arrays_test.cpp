#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

SKEL_CORE_TEST(Arrays, HoldValuesFromBraces) {
  const Array<float> x{1, 2, 3};
  EXPECT_EQ(x.shape(), Shape{3});
  EXPECT_EQ(x.rank(), 1);
  EXPECT_EQ(x.size(), 3);
  EXPECT_EQ(x.device(), current_device());
  EXPECT_TRUE(holds(x, {1, 2, 3}));
  EXPECT_TRUE(holds(Array<int>{7}, {7}));
  EXPECT_TRUE(holds(Array<bool>{true, false}, {true, false}));
}

SKEL_TEST(Arrays, DefaultAndMovedFromAreEmpty) {
  const Array<float> none;
  EXPECT_EQ(none.shape(), Shape{0});
  EXPECT_TRUE(holds(none + 1, {}));
  EXPECT_EQ(item(sum(Array<int>{})), 0);
  eval(none);

  std::vector<Array<float>> slots{{1, 2}};
  const Array taken = std::move(slots[0]);
  EXPECT_EQ(slots[0].size(), 0);
  EXPECT_TRUE(holds(concat({slots[0], taken}), {1, 2}));
}

SKEL_TEST(Arrays, ChangingACopyLeavesTheOriginal) {
  const Array<int> original{1, 2, 3};
  Array copy = original;
  copy += 1;
  eval(copy);
  Array other = original;
  other.set({0}, 9);
  EXPECT_TRUE(holds(copy, {2, 3, 4}));
  EXPECT_TRUE(holds(other, {9, 2, 3}));
  EXPECT_TRUE(holds(original, {1, 2, 3}));
}

SKEL_TEST(Arrays, ExpressionsOwnTheirOperands) {
  const auto make = [] {
    const Array<int> local{1, 2};
    const int scale = 3;
    return local * scale + Array<int>{10, 20};
  };
  const auto expression = make();
  EXPECT_EQ(expression.shape(), Shape{2});
  EXPECT_EQ(expression.device(), current_device());
  EXPECT_TRUE(holds(expression, {13, 26}));
  EXPECT_TRUE(holds(expression + expression, {26, 52}));

  Array<int> x{1, 2};
  const auto before = x + 1;
  x = x * 10;
  eval(x);
  EXPECT_TRUE(holds(before, {2, 3}));
}

SKEL_TEST(Arrays, AMovedFromExpressionThrows) {
  std::vector expressions{Array<int>{1} + 1};
  const Array taken = std::move(expressions[0]);
  EXPECT_TRUE(throws<Error>([&] { eval(expressions[0] * 2); }, {"moved from"}));
  EXPECT_TRUE(throws<Error>([&] { eval(expressions[0]); }, {"moved from"}));
}

SKEL_TEST(Arrays, CopyAnyContiguousRange) {
  std::vector<short> vector{1, 2, 3, 4};
  const std::array<short, 2> fixed{5, 6};
  const short plain[] = {7, 8};
  const Array copied = array(vector, {2, 2});
  vector[0] = 0;
  EXPECT_TRUE(holds(copied, {2, 2}, {1, 2, 3, 4}));
  EXPECT_TRUE(holds(array(fixed), {5, 6}));
  EXPECT_TRUE(holds(array(plain), {7, 8}));
  EXPECT_TRUE(holds(array(std::span(vector).last(1), {}), {}, {4}));
  EXPECT_TRUE(holds(array({1.5, 2.5}, {2, 1}), {2, 1}, {1.5, 2.5}));
  EXPECT_TRUE(holds(array(std::vector{true, false, true}), {true, false, true}));
  EXPECT_TRUE(holds(array(std::vector<float>{}, {3, 0}), {3, 0}, {}));
}

SKEL_CORE_TEST(Arrays, BorrowNeverWritesTheMemory) {
  std::vector<float> memory(1000, 1);
  Array x = borrow(memory, {100, 10});
  if (on("cpu")) {
    EXPECT_EQ(stats().allocations + stats().bytes_copied, 0);
  }
  x = x + 1;
  eval(x);
  EXPECT_EQ(to_vector(x), std::vector<float>(1000, 2));
  EXPECT_EQ(memory, std::vector<float>(1000, 1));
}

SKEL_TEST(Arrays, BorrowTakesUnalignedMemory) {
  const std::vector<int> memory = to_vector(iota<int>(200));
  EXPECT_EQ(to_vector(borrow(std::span(memory).subspan(1)) - 1), to_vector(iota<int>(199)));
}

SKEL_TEST(Arrays, CopyToMayOverwriteBorrowedMemory) {
  constexpr int count = 100'000;
  std::vector<int> memory = to_vector(iota<int>(count));
  const Array x = borrow(memory);
  const Array pending = x * 2;
  copy_to(reverse(x), memory);
  EXPECT_EQ(memory, to_vector(count - 1 - iota<int>(count)));
  EXPECT_EQ(to_vector(pending), to_vector(iota<int>(count) * 2));
}

SKEL_TEST(Arrays, CopyToFillsAnyContiguousRange) {
  const Array<int> x{1, 2};
  int plain[2] = {};
  std::vector<int> longer(4, 9);
  std::vector<bool> packed(2);
  copy_to(x + 1, plain);
  copy_to(x, std::span(longer).subspan(1, 2));
  copy_to(x > 1, packed);
  EXPECT_EQ(plain[1], 3);
  EXPECT_EQ(longer, (std::vector{9, 1, 2, 9}));
  EXPECT_EQ(packed, (std::vector{false, true}));
}

SKEL_TEST(Arrays, ConstantsTakeNoMemoryUntilStored) {
  const std::int64_t before = stats().peak_bytes;
  const std::int64_t huge = std::int64_t{1} << 40;
  const Array unread =
      zeros<float>({huge}) + ones<float>({huge}) + iota<float>(huge) + linspace(0.0f, 1.0f, huge);
  EXPECT_EQ(unread.size(), huge);
  EXPECT_EQ(stats().peak_bytes, before);
  EXPECT_EQ(item(iota(huge)(-1)), huge - 1);
}

SKEL_CORE_TEST(Arrays, ConstantsHaveTheirValues) {
  const std::size_t rows = 2;
  EXPECT_TRUE(holds(zeros<float>({rows, 1}), {2, 1}, {0, 0}));
  EXPECT_TRUE(holds(ones<bool>({rows}), {true, true}));
  EXPECT_TRUE(holds(full({}, -0.0), {}, {-0.0}));
  EXPECT_TRUE(holds(iota<int>(4), {0, 1, 2, 3}));
  EXPECT_TRUE(holds(eye<float>(2, 3), {2, 3}, {1, 0, 0, 0, 1, 0}));
}

SKEL_TEST(Arrays, ConstantsTakeTypesFromTheirValues) {
  static_assert(std::same_as<decltype(full({2}, 1)), Array<int>>);
  static_assert(std::same_as<decltype(full({2}, Extent(1))), Array<std::int64_t>>);
  static_assert(std::same_as<decltype(linspace(0, 1.0f, 2)), Array<float>>);
  const Array<std::uint8_t> bytes{1, 2};
  EXPECT_TRUE(holds(full<float>({2}, 3), {3, 3}));
  EXPECT_TRUE(holds(full({1}, bytes.size()), {2}));
  EXPECT_TRUE(holds(zeros_like(bytes) + ones_like(bytes + 1) + full_like(bytes, 4), {5, 5}));
  EXPECT_TRUE(holds(iota<std::uint8_t>(258)(range(255, last)), {255, 0, 1}));
}

SKEL_TEST(Arrays, LinspaceIncludesBothEnds) {
  EXPECT_TRUE(holds(linspace(0.0f, 1.0f, 5), {0, 0.25, 0.5, 0.75, 1}));
  EXPECT_TRUE(holds(linspace(3.0, -3.0, 4), {3, 1, -1, -3}));
  EXPECT_TRUE(holds(linspace(2.0f, 9.0f, 1), {2}));
  EXPECT_TRUE(holds(linspace(2.0f, 9.0f, 0), {}));
  for (const int count : {2, 7, 50, 1001}) {
    const std::vector values = to_vector(linspace(0.1f, 0.7f, count));
    EXPECT_EQ(values.front(), 0.1f);
    EXPECT_EQ(values.back(), 0.7f);
  }
  constexpr float huge = std::numeric_limits<float>::max();
  EXPECT_TRUE(holds(linspace(-huge, huge, 3), {-huge, 0, huge}));
}

SKEL_TEST(Arrays, LinspaceOfIntegersIsExact) {
  EXPECT_TRUE(holds(linspace(0, 10, 4), {0, 3, 6, 10}));
  EXPECT_TRUE(holds(linspace(5, -5, 3), {5, 0, -5}));
  EXPECT_TRUE(holds(linspace(INT64_MIN, INT64_MAX, 3), {INT64_MIN, -1, INT64_MAX}));
}

SKEL_TEST(Arrays, EvalTakesAnyMixOfArraysAndRanges) {
  const Array<int> x{1, 2};
  const std::vector<Array<int>> several{x + 1, x + 2};
  const Array other = cast<float>(x);
  eval(several, other, other, x);
  synchronize();
  reset_stats();
  EXPECT_TRUE(holds(several[1], {3, 4}));
  EXPECT_TRUE(holds(other, {1, 2}));
  EXPECT_EQ(stats().launches, 0);
}

}  // namespace
}  // namespace skel::test
