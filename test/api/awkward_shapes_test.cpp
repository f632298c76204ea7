#include <cstdint>
#include <functional>
#include <vector>

#include "test/api/common.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// Shapes and element types at which a GPU's schedules change: thin, long, unaligned and small.
namespace skel::test {
namespace {

template <class T>
void expect_as_on_reference(const Shape& shape, const std::function<Array<T>(const Array<T>&)>& program) {
  SCOPED_TRACE(to_string(shape));
  const Array x = small_numbers<T>(shape);
  const Array expected = program(on_reference(x));
  EXPECT_TRUE(holds(program(x), expected.shape(), to_vector(expected)));
}

template <class T>
Array<T> two_passes(const Array<T>& x, int axis) {
  const Array gaps = max(x, axis, keepdims) - x;
  return sum(gaps, axis, keepdims) - gaps;
}

template <class T>
void expect_two_passes_over_rows(const Shape& shape, int axis) {
  expect_as_on_reference<T>(shape, [&](const Array<T>& x) { return two_passes(x, axis); });
}

SKEL_TEST(AwkwardShapes, RowsBeyondOneGroupsRegisters) {
  SKEL_SKIP_ON_REFERENCE();
  expect_two_passes_over_rows<float>({3, 40'001}, 1);
  expect_two_passes_over_rows<double>({2, 65'536}, 1);
  expect_two_passes_over_rows<float>({1100, 70}, 0);
  expect_two_passes_over_rows<float>({17'000, 33}, 0);
  expect_two_passes_over_rows<std::int32_t>({20'001, 3}, 0);
}

SKEL_TEST(AwkwardShapes, PassesOverTheRowsOfATransposedView) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{70, 501}, {3001, 11}})
    expect_as_on_reference<float>(shape, [](const auto& x) { return two_passes<float>(transpose(x), 1); });
}

SKEL_TEST(AwkwardShapes, ScansOfATransposedView) {
  SKEL_SKIP_ON_REFERENCE();
  for (const int axis : {0, 1}) {
    const auto sums = [&]<class T>(const Array<T>& x) { return cumsum(swapaxes(x, -1, -2), axis - 2); };
    // Whole rows, a last tile that moves back, rows in splits, and too few columns for a padded tile.
    for (const Shape& shape :
         {Shape{9, 65, 70}, {1001, 131}, {19, 9001}, {9001, 19}, {3, 20'001}, {20'001, 3}})
      expect_as_on_reference<std::int32_t>(shape, sums);
    expect_as_on_reference<std::uint8_t>({517, 203}, sums);
    expect_as_on_reference<double>({517, 203}, [&](const Array<double>& x) -> Array<double> {
      return cumsum(transpose(x), axis) - transpose(x) * cummax(transpose(x), axis);
    });
  }
}

SKEL_TEST(AwkwardShapes, TransposesOfFewColumns) {
  SKEL_SKIP_ON_REFERENCE();
  expect_as_on_reference<float>({20'001, 3}, [](const auto& x) { return transpose(x); });
  expect_as_on_reference<std::int16_t>({17'000, 13}, [](const auto& x) { return transpose(x); });
  expect_as_on_reference<double>({2, 16'400, 2}, [](const auto& x) { return swapaxes(x, 1, 2); });
  expect_as_on_reference<float>({1000, 29}, [](const auto& x) { return transpose(x); });
}

SKEL_TEST(AwkwardShapes, TransposesOfSteppedViews) {
  SKEL_SKIP_ON_REFERENCE();
  expect_as_on_reference<float>({130, 201},
                                [](const auto& x) { return transpose(x(all, range(1, last, 2))); });
  expect_as_on_reference<float>({130, 201}, [](const auto& x) { return transpose(reverse(x, 1)); });
}

SKEL_TEST(AwkwardShapes, ReductionsToManyUnalignedResults) {
  SKEL_SKIP_ON_REFERENCE();
  expect_as_on_reference<float>({3, 1001}, [](const auto& x) { return sum(x, 0); });
  expect_as_on_reference<double>({701, 515}, [](const auto& x) { return sum(x, 0); });
  expect_as_on_reference<std::uint8_t>({1001, 3},
                                       [](const auto& x) { return cast<std::uint8_t>(argmax(x, 1)); });
  expect_as_on_reference<float>({70'001, 2}, [](const auto& x) { return sum(x, 0); });
}

SKEL_TEST(AwkwardShapes, StencilsOfSmallElements) {
  SKEL_SKIP_ON_REFERENCE();
  const auto three_taps = []<class T>(const Array<T>& x) -> Array<T> {
    return x(all, range(0, -2)) * 3 - x(all, range(1, -1)) * 5 + x(all, range(2, last));
  };
  expect_as_on_reference<std::uint8_t>({5, 303}, three_taps);
  expect_as_on_reference<std::int16_t>({1, 3001}, three_taps);
  for (const border::Rule rule : {border::clamp, border::wrap}) {
    expect_as_on_reference<std::int8_t>({9, 261}, [&](const auto& x) {
      return stencil([](auto w) { return w(-1, -1) - w(0, 1) * 7 + w(1, 0); }, x, 1, rule);
    });
  }
  expect_as_on_reference<bool>(
      {4, 517}, [](const auto& x) -> Array<bool> { return x(all, range(1, last)) ^ x(all, range(0, -1)); });
}

SKEL_TEST(AwkwardShapes, RunsOfSmallElementsOverhangTheirRows) {
  SKEL_SKIP_ON_REFERENCE();
  using Bytes = Array<std::uint8_t>;
  const auto part = [](const Bytes& x, int first, int step = 1) -> Bytes {
    return x(all, range(1, last), range(first, first + 67 * step, step));
  };
  // Neighbours that share words, and one that is too far away.
  expect_as_on_reference<std::uint8_t>({3, 5, 141}, [&](const Bytes& x) -> Bytes {
    return part(x, 0) * 3 + part(x, 5) - part(x, 13) * 5 + part(x, 74) + x(all, range(0, -1), range(0, 1));
  });
  // Beyond its row, the stepped view would leave its array.
  expect_as_on_reference<std::uint8_t>({3, 5, 141},
                                       [&](const Bytes& x) -> Bytes { return part(x, 30) - part(x, 7, 2); });
}

}  // namespace
}  // namespace skel::test
