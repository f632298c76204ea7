#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "test/api/common.hpp"
#include "test/random/venue.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// The shapes that the CPU takes in tiles: thin, transposed, or with work down their columns.
namespace skel::test {
namespace {

#define SKEL_ONLY_ON_CPU() \
  if (!on("cpu") || on_group()) GTEST_SKIP() << "the shapes are chosen for the CPU's schedules"

/// Checks the schedule's description and the values, also on a processor that streams its stores.
template <class T, class R = T>
void expect_like_reference(const Shape& shape, std::string_view phrase,
                           const std::type_identity_t<std::function<Array<R>(const Array<T>&)>>& program,
                           double tolerance = 0) {
  SCOPED_TRACE(to_string(shape));
  const std::vector expected = to_vector(program(on_reference(small_numbers<T>(shape))));
  for (const Setting setting : {Setting::Plain, Setting::ModestProcessor}) {
    const Venue venue("cpu", setting);
    const Array result = program(small_numbers<T>(shape));
    if (setting == Setting::Plain) {
      EXPECT_TRUE(mentions(explain(result), {phrase}));
    }
    const std::vector actual = to_vector(result);
    const auto agree = [&](double a, double b) { return std::abs(a - b) <= tolerance * std::abs(b); };
    ASSERT_EQ(actual.size(), expected.size());
    EXPECT_EQ(std::ranges::mismatch(actual, expected, agree).in1 - actual.begin(), std::ssize(actual))
        << setting_names[static_cast<std::size_t>(setting)];
  }
}

template <class T>
void expect_transposes() {
  for (const Shape& shape :
       {Shape{3, 1501}, Shape{1501, 3}, Shape{11, 1100}, Shape{1100, 11}, Shape{601, 293}, Shape{203, 700}})
    expect_like_reference<T>(shape, "tiles of",
                             [](const Array<T>& x) -> Array<T> { return transpose(x) + 1; });
}

SKEL_TEST(Tiles, TransposeEveryElementSizeAndAspect) {
  SKEL_ONLY_ON_CPU();
  expect_transposes<std::uint8_t>();
  expect_transposes<std::int16_t>();
  expect_transposes<float>();
  expect_transposes<double>();
}

SKEL_TEST(Tiles, TransposeViewsAndStencils) {
  SKEL_ONLY_ON_CPU();
  using Floats = Array<float>;
  expect_like_reference<float>({5, 70, 131}, "transposing", [](const Floats& x) -> Floats {
    return swapaxes(x(all, range(1, last), range(-1, last, -2)), 1, 2) * 2;
  });
  expect_like_reference<float>({150, 150}, "transposing", [](const Floats& x) -> Floats {
    return x + transpose(shift(x, {1, 0}, border::clamp) - shift(x, {0, -2}, border::mirror));
  });
}

SKEL_TEST(Tiles, MapShortRows) {
  SKEL_ONLY_ON_CPU();
  using Ints = Array<int>;
  for (const int width : {3, 7, 50}) {
    expect_like_reference<int>({2, 1203, width}, "tiles of", [](const Ints& x) -> Ints {
      return x * x(0, 5) + x(all, all, range(0, 1)) + shift(x, {0, 1, -1}, border::clamp);
    });
  }
}

SKEL_TEST(Tiles, TheLastVectorOfARowMovesBack) {
  SKEL_ONLY_ON_CPU();
  using Bytes = Array<std::uint8_t>;
  for (const int width : {63, 64, 65, 150}) {
    // The sum takes its operand's memory, so a point that saw its own result would add twice.
    expect_like_reference<std::uint8_t>({301, width}, "tiles of", [](const Bytes& x) {
      Bytes y = x + 1;
      eval(y);
      y = y + x(all, range(0, 1));
      return y;
    });
  }
}

template <class T>
void expect_stack(int count) {
  expect_like_reference<T>({7, 301}, "lanes", [&](const Array<T>& x) {
    std::vector<Array<T>> layers(count, x);
    for (int k = 1; k < count; ++k) layers[k] = layers[k - 1] + x(0);
    return stack(layers, 2);
  });
}

SKEL_TEST(Tiles, StacksAreInterleaved) {
  SKEL_ONLY_ON_CPU();
  for (const int count : {3, 7, 16}) {
    expect_stack<std::uint8_t>(count);
    expect_stack<float>(count);
  }
}

SKEL_TEST(Tiles, ScanLongRowsOfSmallElements) {
  SKEL_ONLY_ON_CPU();
  using Bytes = Array<std::uint8_t>;
  for (const Shape& shape : {Shape{37, 333}, Shape{2, 70'001}})
    expect_like_reference<std::uint8_t>(shape, "64 lanes scan", [](const Bytes& x) { return cumsum(x); });
}

SKEL_TEST(Tiles, ReduceAndScanShortRows) {
  SKEL_ONLY_ON_CPU();
  using Floats = Array<float>;
  using Bytes = Array<std::uint8_t>;
  for (const int width : {5, 29}) {
    const Shape shape{1037, width};
    expect_like_reference<float>(shape, "transposing", [](const Floats& x) { return sum(x * x, 1); });
    expect_like_reference<float, std::int64_t>(
        shape, "transposing", [](const Floats& x) { return argmax(x(all, range(0, -1)), 1); });
    expect_like_reference<std::uint8_t>(shape, "transposing", [](const Bytes& x) { return cumsum(x); });
  }
  for (const int width : {3, 10})
    expect_like_reference<float>(
        {1037, width}, "transposing", [](const Floats& x) { return softmax(x, 1); }, 1e-6);
}

SKEL_TEST(Tiles, WalkDownColumns) {
  SKEL_ONLY_ON_CPU();
  using Floats = Array<float>;
  // Several steps to a vector; rows within a tile; and several tiles.
  for (const Shape& shape : {Shape{2, 1999, 3}, Shape{2, 1001, 7}, Shape{40, 70, 21}, Shape{2, 130, 1101}}) {
    expect_like_reference<float>(shape, "its own", [](const Floats& x) { return sum(x * x(0, 0), 1); });
    expect_like_reference<float, std::int64_t>(shape, "its own",
                                               [](const Floats& x) { return argmin(x, 1); });
    expect_like_reference<float>(shape, "its own", [](const Floats& x) { return cumsum(x, 1); });
    expect_like_reference<float>(shape, "its own", [](const Floats& x) { return softmax(x, 1); }, 1e-5);
  }
}

SKEL_TEST(Tiles, PassesDownColumnsAreFusedWhileTheyStayInTheCache) {
  SKEL_ONLY_ON_CPU();
  using Doubles = Array<double>;
  const auto down = [](const Doubles& x) -> Doubles { return x - sum(x, 0, keepdims); };
  expect_like_reference<double>({130, 401}, "its own rows", down);
  expect_like_reference<double>({300, 601}, "would not stay in the cache", down);
  const auto turned = [](const Doubles& x) -> Doubles {
    return transpose(x) - sum(transpose(x), 1, keepdims);
  };
  expect_like_reference<double>({70, 601}, "its own rows", turned);
  expect_like_reference<double>({300, 601}, "would not stay in the cache", turned);
}

SKEL_TEST(Tiles, SplitFewLongColumns) {
  SKEL_ONLY_ON_CPU();
  using Bytes = Array<std::uint8_t>;
  expect_like_reference<float>({100'003, 3}, "splits", [](const Array<float>& x) { return cumsum(x, 0); });
  expect_like_reference<std::uint8_t>({30'011, 11}, "splits", [](const Bytes& x) { return cumsum(x, 0); });
  expect_like_reference<std::uint8_t>({30'011, 11}, "partial results",
                                      [](const Bytes& x) { return sum(x, 0); });
}

SKEL_TEST(Tiles, ScanTransposedViews) {
  SKEL_ONLY_ON_CPU();
  for (const int axis : {0, 1})
    expect_like_reference<int>({300, 277}, "transposing",
                               [&](const Array<int>& x) { return cumsum(transpose(x), axis); });
}

SKEL_TEST(Tiles, ReduceWithATransposedRead) {
  SKEL_ONLY_ON_CPU();
  using Floats = Array<float>;
  const auto crossed = [](const Floats& x) -> Floats { return x * swapaxes(x + 1, -1, -2); };
  for (const int axis : {0, 1})
    expect_like_reference<float>({300, 300}, "transposing",
                                 [&](const Floats& x) { return sum(crossed(x), axis); });
  expect_like_reference<float>(
      {555, 555}, "transposing", [&](const Floats& x) { return sum(crossed(x)); }, 1e-6);
  expect_like_reference<float, std::int64_t>({3, 70, 70}, "transposing",
                                             [&](const Floats& x) { return argmax(crossed(x), {1, 2}); });
}

SKEL_TEST(Tiles, LongFloatSumsDownColumnsDoNotDrift) {
  SKEL_ONLY_ON_CPU();
  for (const int width : {3, 20}) {
    constexpr int length = 200'000;
    const Array x = array(std::vector(static_cast<std::size_t>(length) * width, 0.1f), {length, width});
    const double exact = double{0.1f} * length;
    for (const float total : to_vector(sum(x, 0))) EXPECT_NEAR(total, exact, 1e-6 * exact);
    for (const float total : to_vector(cumsum(x, 0)(-1))) EXPECT_NEAR(total, exact, 1e-6 * exact);
  }
}

SKEL_TEST(Tiles, AGroupScansSeveralChunks) {
  SKEL_ONLY_ON_CPU();
  // 257 chunks, so that the last group has one turn too many.
  constexpr int length = (1 << 21) + 5;
  const Array<std::int64_t> steps = iota<std::int64_t>(length);
  EXPECT_TRUE(holds(all_of(cumsum(steps) == steps * (steps + 1) / 2), {}, {true}));
}

SKEL_TEST(Tiles, WideStripsOfPairsAreTransposedIn) {
  SKEL_ONLY_ON_CPU();
  expect_like_reference<float, std::int64_t>({301, 10}, "all pairs", [](const Array<float>& x) {
    const Array gaps = x(all, newaxis) - 2 * x(newaxis, range(0, 37));
    return argmin(sum(gaps * gaps, 2), 1);
  });
}

}  // namespace
}  // namespace skel::test
