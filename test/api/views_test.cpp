#include <climits>
#include <cstdint>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

SKEL_CORE_TEST(Views, Slice) {
  const Array x = counting<int>({3, 4});
  EXPECT_TRUE(holds(x(1), {4, 5, 6, 7}));
  EXPECT_TRUE(holds(x(range(0, last, 2), range(-1, 0, -2)), {2, 2}, {3, 1, 11, 9}));
}

SKEL_TEST(Views, IndicesDropKeepAndAddAxes) {
  const Array x = counting<int>({3, 4});
  EXPECT_TRUE(holds(x(all, -1), {3, 7, 11}));
  EXPECT_TRUE(holds(x(std::size_t{2}, Extent(1)), {}, {9}));
  EXPECT_TRUE(holds(x(last, last), {}, {11}));
  EXPECT_TRUE(holds(slice(x, newaxis, 0, newaxis, range(1, 3)), {1, 1, 2}, {1, 2}));
  EXPECT_TRUE(holds(slice(x, std::vector<SliceIndex>{all, 0}), {0, 4, 8}));
  EXPECT_TRUE(holds((x + x)(range(1, -1)), {1, 4}, {8, 10, 12, 14}));
  EXPECT_TRUE(holds(x(range(1, last))(all, range(1, last, 2))(-1), {9, 11}));
  EXPECT_EQ(x().shape(), x.shape());
}

SKEL_TEST(Views, BoundsArePythons) {
  const Array x = counting<int>({5});
  EXPECT_TRUE(holds(x(range(2, last)), {2, 3, 4}));
  EXPECT_TRUE(holds(x(range(1, -1)), {1, 2, 3}));
  EXPECT_TRUE(holds(x(range(-100, 100)), {0, 1, 2, 3, 4}));
  EXPECT_TRUE(holds(x(range(3, 1)), {}));
  EXPECT_TRUE(holds(x(range(7, last)), {}));
  EXPECT_TRUE(holds(x(range(0, 5, 3)), {0, 3}));
  EXPECT_TRUE(holds(x(range(-1, last, -1)), {4, 3, 2, 1, 0}));
  EXPECT_TRUE(holds(x(range(100, -100, -2)), {4, 2, 0}));
  EXPECT_TRUE(holds(x(range(3, 0, -1)), {3, 2, 1}));
  EXPECT_TRUE(holds(x(range(3, -1, -1)), {}));
  EXPECT_TRUE(holds(x(range(-100, last, -1)), {}));
  EXPECT_TRUE(holds(x(range(INT64_MIN, INT64_MAX, INT64_MAX)), {0}));
  EXPECT_TRUE(holds(x(range(INT64_MAX, INT64_MIN, INT64_MIN)), {4}));
  EXPECT_TRUE(holds(Array<int>{}(range(-1, last, -1)), {}));
}

SKEL_CORE_TEST(Views, SetReplacesAPart) {
  Array x = counting<int>({3, 3});
  x.set({range(0, last, 2), range(1, last)}, Array<int>{-1, -2});
  x.set({1, 0}, 30);
  EXPECT_TRUE(holds(x, {3, 3}, {0, -1, -2, 30, 4, 5, 6, -1, -2}));
}

SKEL_TEST(Views, SetFollowsEveryKindOfIndex) {
  const auto after = [](const std::vector<SliceIndex>& indices, const Array<int>& value) {
    Array x = counting<int>({2, 3});
    x.set(indices, value);
    return x;
  };
  EXPECT_TRUE(holds(after({all, -1}, {8, 9}), {2, 3}, {0, 1, 8, 3, 4, 9}));
  EXPECT_TRUE(holds(after({0, range(-1, last, -2)}, {8, 9}), {2, 3}, {9, 1, 8, 3, 4, 5}));
  EXPECT_TRUE(holds(after({newaxis, 1}, {7, 8, 9}), {2, 3}, {0, 1, 2, 7, 8, 9}));
  EXPECT_TRUE(holds(after({1}, array({7, 8, 9}, {1, 3})), {2, 3}, {0, 1, 2, 7, 8, 9}));
  EXPECT_TRUE(holds(after({}, array({8, 9}, {2, 1})), {2, 3}, {8, 8, 8, 9, 9, 9}));
  EXPECT_TRUE(holds(after({range(0, 1, -1)}, {7}), {2, 3}, {0, 1, 2, 3, 4, 5}));
  Array scalar = full({}, 1.0f);
  scalar.set({}, 2);
  EXPECT_EQ(item(scalar), 2);
}

SKEL_TEST(Views, AnUpdateReadsTheOldArrayThroughout) {
  constexpr int side = 300;
  Array line = counting<int>({side * side});
  line.set({range(1, last)}, line(range(0, -1)));
  eval(line);
  EXPECT_EQ(to_vector(line), to_vector(maximum(iota<int>(side * side) - 1, 0)));

  Array square = counting<int>({side, side});
  square = transpose(square) + 1;
  eval(square);
  EXPECT_EQ(to_vector(square), to_vector(iota<int>(side) * side + iota<int>(side)(all, newaxis) + 1));

  Array flipped = counting<int>({side * side});
  flipped = flipped + reverse(flipped);
  eval(flipped);
  EXPECT_EQ(to_vector(flipped), std::vector(side * side, side * side - 1));
}

SKEL_CORE_TEST(Views, Reshape) {
  const Array x = counting<int>({2, 3});
  EXPECT_TRUE(holds(reshape(x, {-1, 2}), {3, 2}, {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(holds(reshape(transpose(x), {2, 1, 3}), {2, 1, 3}, {0, 3, 1, 4, 2, 5}));
}

SKEL_TEST(Views, ReshapeComposes) {
  const Array x = counting<int>({2, 3});
  EXPECT_TRUE(holds(flatten(x(all, range(1, last)) + 1), {2, 3, 5, 6}));
  EXPECT_TRUE(holds(transpose(reshape(transpose(x), {2, 3})), {3, 2}, {0, 4, 3, 2, 1, 5}));
  EXPECT_TRUE(holds(reshape(Array<int>{7}, {}), {}, {7}));
  EXPECT_TRUE(holds(flatten(full({}, 7)), {7}));
  EXPECT_TRUE(holds(reshape(Array<int>{}, {3, -1}), {3, 0}, {}));
}

SKEL_CORE_TEST(Views, TransposeAcrossTiles) {
  const Array x = counting<int>({67, 130});
  std::vector<int> expected;
  for (int column = 0; column < 130; ++column)
    for (int row = 0; row < 67; ++row) expected.push_back(row * 130 + column);
  EXPECT_TRUE(holds(transpose(x), {130, 67}, expected));
}

SKEL_TEST(Views, TransposeReverseAndBroadcast) {
  const Array x = counting<int>({2, 1, 3});
  EXPECT_TRUE(holds(transpose(x), {3, 1, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(holds(transpose(x, {-1, 0, 1}), {3, 2, 1}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(holds(reverse(x), {2, 1, 3}, {5, 4, 3, 2, 1, 0}));
  EXPECT_TRUE(holds(reverse(x, -1), {2, 1, 3}, {2, 1, 0, 5, 4, 3}));
  EXPECT_TRUE(holds(broadcast_to(x(0), {2, 1, 3}), {2, 1, 3}, {0, 1, 2, 0, 1, 2}));
  EXPECT_TRUE(holds(broadcast_to(x(all, all, 0), {2, 2}), {2, 2}, {0, 0, 3, 3}));
  EXPECT_TRUE(holds(broadcast_to(Array<int>{1}, {0}), {}));
  EXPECT_TRUE(holds(transpose(reverse(full({}, 4))), {}, {4}));
}

SKEL_TEST(Views, AxesAreMovedDroppedAndInserted) {
  const Array x = counting<int>({2, 1, 3});
  EXPECT_TRUE(holds(swapaxes(x, 0, -1), {3, 1, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(holds(moveaxis(x, 0, -1), {1, 3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(moveaxis(x, 2, 0).shape(), (Shape{3, 2, 1}));
  EXPECT_EQ(moveaxis(x, 1, 1).shape(), x.shape());
  EXPECT_TRUE(holds(squeeze(x), {2, 3}, {0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(squeeze(expand_dims(x, -1), 1).shape(), (Shape{2, 3, 1}));
  EXPECT_TRUE(throws<ShapeError>([&] { squeeze(x, {1, 2}); }, {"squeeze", "axis 2", "{2, 1, 3}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { expand_dims(x, 4); }, {"expand_dims", "-4 to 3"}));
}

SKEL_CORE_TEST(Views, Concat) {
  const Array x = counting<int>({2, 2});
  EXPECT_TRUE(holds(concat({x, x(all, range(0, 1)) + 10}, -1), {2, 3}, {0, 1, 10, 2, 3, 12}));
}

SKEL_TEST(Views, ConcatAndStackTakeListsAndRanges) {
  const Array<int> a{1, 2};
  const std::vector<Array<int>> parts{a, {}, a * 2, {9}};
  EXPECT_TRUE(holds(concat(parts), {1, 2, 2, 4, 9}));
  EXPECT_TRUE(holds(concat({a}), {1, 2}));
  EXPECT_TRUE(holds(stack({a, a + 2}), {2, 2}, {1, 2, 3, 4}));
  EXPECT_TRUE(holds(stack({a - 0, a + 2}, -1), {2, 2}, {1, 3, 2, 4}));
  EXPECT_TRUE(holds(stack(std::vector{sum(a), prod(a)}), {3, 2}));
  EXPECT_TRUE(holds(stack({Array<int>{}, Array<int>{}}), {2, 0}, {}));
}

SKEL_CORE_TEST(Views, ShiftHasFourBorders) {
  const Array<int> x{1, 2, 3, 4};
  EXPECT_TRUE(holds(shift(x, {2}, border::clamp), {1, 1, 1, 2}));
  EXPECT_TRUE(holds(shift(x, {2}, border::wrap), {3, 4, 1, 2}));
  EXPECT_TRUE(holds(shift(x, {2}, border::mirror), {3, 2, 1, 2}));
  EXPECT_TRUE(holds(shift(x, {2}, border::constant(9)), {9, 9, 1, 2}));
}

SKEL_TEST(Views, ShiftGoesAnyDistance) {
  const Array<int> x{1, 2, 3, 4};
  EXPECT_TRUE(holds(shift(x, {-1}, border::clamp), {2, 3, 4, 4}));
  EXPECT_TRUE(holds(shift(x, {-9}, border::wrap), {2, 3, 4, 1}));
  EXPECT_TRUE(holds(shift(x, {-8}, border::mirror), {3, 4, 3, 2}));
  EXPECT_TRUE(holds(shift(x, {-1}, border::constant(0)), {2, 3, 4, 0}));
  EXPECT_TRUE(holds(shift(x, {INT64_MIN}, border::clamp), {4, 4, 4, 4}));
  EXPECT_TRUE(holds(shift(x, {INT64_MAX}, border::wrap), {2, 3, 4, 1}));
  EXPECT_TRUE(holds(shift(x, {INT64_MAX}, border::constant(0)), {0, 0, 0, 0}));
  EXPECT_TRUE(holds(shift(Array<int>{}, {1}, border::wrap), {}));
  EXPECT_TRUE(
      holds(shift(counting<float>({2, 3}), {1, -1}, border::constant(-1)), {2, 3}, {-1, -1, -1, 1, 2, -1}));
}

SKEL_TEST(Views, EachBorderAppliesToItsOwnOperand) {
  const Array<int> x{1, 2, 3, 4};
  EXPECT_TRUE(holds(shift(shift(x, {1}, border::clamp), {-1}, border::clamp), {1, 2, 3, 3}));
  EXPECT_TRUE(holds(shift(x + 10, {1}, border::constant(0)), {0, 11, 12, 13}));
  EXPECT_TRUE(holds(shift(x(range(1, -1)), {1}, border::clamp), {2, 2}));
}

SKEL_TEST(Views, PadWidensBothSides) {
  const Array<int> x{1, 2, 3};
  EXPECT_TRUE(holds(pad(x, {2}, border::clamp), {1, 1, 1, 2, 3, 3, 3}));
  EXPECT_TRUE(holds(pad(x, {4}, border::wrap), {3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1}));
  EXPECT_TRUE(holds(pad(x, {5}, border::mirror), {2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3, 2}));
  EXPECT_TRUE(holds(pad(x, {{1, 2}}, border::constant(0)), {0, 1, 2, 3, 0, 0}));
  EXPECT_TRUE(holds(pad(Array<int>{7}, {2}, border::mirror), {7, 7, 7, 7, 7}));
  EXPECT_TRUE(holds(pad(Array<int>{}, {1}, border::constant(5)), {5, 5}));
  const Array grid = counting<int>({1, 2});
  EXPECT_TRUE(holds(pad(grid, {1, 0}, border::clamp), {3, 2}, {0, 1, 0, 1, 0, 1}));
  EXPECT_TRUE(holds(pad(grid, {{0, 1}, {1, 0}}, border::constant(9)), {2, 3}, {9, 0, 1, 9, 9, 9}));
}

SKEL_TEST(Views, Diff) {
  const Array x = array({1, 4, 9, 2, 3, 5}, {2, 3});
  EXPECT_TRUE(holds(diff(x), {2, 2}, {3, 5, 1, 2}));
  EXPECT_TRUE(holds(diff(x * 2, 0), {1, 3}, {2, -2, -8}));
  EXPECT_TRUE(holds(diff(Array<int>{1}), {}));
  EXPECT_TRUE(holds(diff(Array<int>{}), {}));
}

}  // namespace
}  // namespace skel::test
