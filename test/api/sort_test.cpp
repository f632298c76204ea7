#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "runtime/api/device_access.hpp"
#include "runtime/plan/call.hpp"
#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"
#include "test/support/general_plan.hpp"

namespace skel::test {
namespace {

using detail::Bits;

/// Keys of any bits. One in four is of a few special ones, so that many tie, and some tie but differ.
template <class T>
std::vector<T> mixed_keys(std::int64_t count) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special{T{}, Limits::max(), Limits::lowest(), Limits::denorm_min(), Limits::infinity()};
  if constexpr (std::floating_point<T>)
    special.insert(special.end(), {-T{}, -Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()});
  std::mt19937_64 random(count);
  std::vector<T> keys(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const Bits bits = random() >> (std::same_as<T, bool> ? 63 : 64 - 8 * sizeof(T));
    keys[i] = random() % 4 == 0 ? T{special[random() % special.size()]} : detail::from_bits<T>(bits);
  }
  return keys;
}

/// Compares as the keys do, whatever their type: whether it is NaN, then the value, then what `double` lost.
struct Rank {
  bool is_nan;
  double value;
  Bits bits;

  bool operator<(const Rank& other) const {
    if (is_nan || other.is_nan) return !is_nan;
    return value < other.value || (value == other.value && bits < other.bits);
  }
};

struct Keys {
  std::vector<Bits> bits;
  std::vector<Rank> ranks;

  template <class T>
  explicit Keys(const std::vector<T>& keys) {
    for (const T key : keys) {
      bits.push_back(detail::to_bits(key));
      ranks.push_back({std::isnan(key), static_cast<double>(key), std::integral<T> ? bits.back() : 0});
    }
  }
};

struct Layout {
  std::int64_t length;
  /// The distance between a row's elements.
  std::int64_t stride;

  std::int64_t index(std::int64_t row, std::int64_t position) const {
    return (row / stride * length + position) * stride + row % stride;
  }
};

/// Compares bits, so the order of zeros and of NaNs shows whether a sort of values is stable too.
testing::AssertionResult is_stably_sorted(const Keys& keys, Layout layout, const Keys& result,
                                          bool has_positions) {
  if (result.bits.size() != keys.bits.size()) return testing::AssertionFailure() << "the size differs";
  std::vector<std::pair<Rank, std::int64_t>> order(layout.length);
  for (std::int64_t row = 0; row * layout.length < std::ssize(keys.bits); ++row) {
    for (std::int64_t k = 0; k < layout.length; ++k) order[k] = {keys.ranks[layout.index(row, k)], k};
    std::ranges::stable_sort(order.data(), order.data() + order.size(),
                             [](const auto& a, const auto& b) { return a.first < b.first; });
    for (std::int64_t k = 0; k < layout.length; ++k) {
      const std::int64_t origin = order[k].second;
      const Bits expected = has_positions ? origin : keys.bits[layout.index(row, origin)];
      if (const Bits found = result.bits[layout.index(row, k)]; found != expected)
        return testing::AssertionFailure()
               << (has_positions ? "argsort" : "sort") << " has the bits " << found << ", not " << expected
               << ", at " << k << " of " << layout.length << " in row " << row;
    }
  }
  return testing::AssertionSuccess();
}

Layout layout_of(const Shape& shape, int axis) {
  Layout layout{static_cast<std::int64_t>(shape[axis]), 1};
  for (int inner = axis + 1; inner < shape.rank(); ++inner)
    layout.stride *= static_cast<std::int64_t>(shape[inner]);
  return layout;
}

template <class T>
testing::AssertionResult sorts_values(const std::vector<T>& keys, const Shape& shape, int axis) {
  return is_stably_sorted(Keys(keys), layout_of(shape, axis), Keys(to_vector(sort(array(keys, shape), axis))),
                          false);
}

template <class T>
testing::AssertionResult sorts_positions(const std::vector<T>& keys, const Shape& shape, int axis) {
  return is_stably_sorted(Keys(keys), layout_of(shape, axis),
                          Keys(to_vector(argsort(array(keys, shape), axis))), true);
}

template <class T>
testing::AssertionResult sorts(const Shape& shape, int axis = 0) {
  const std::vector<T> keys = mixed_keys<T>(static_cast<std::int64_t>(shape.size()));
  const testing::AssertionResult values = sorts_values(keys, shape, axis);
  return values ? sorts_positions(keys, shape, axis) : values;
}

/// Beyond any row that is sorted in one launch.
constexpr std::int64_t long_row = 20011;

/// What `explain` says of the way that a row of `float` is sorted.
std::string method_for(std::int64_t length) {
  const DeviceScope alone(current_device().members().front());
  const std::string text = explain(sort(counting<float>({length})));
  return text.substr(text.find("schedule:"));
}

SKEL_CORE_TEST(Sort, ShortRowsAreStable) { EXPECT_TRUE(sorts<float>({101, 37}, 1)); }

SKEL_CORE_TEST(Sort, ALongRowIsStable) {
  EXPECT_TRUE(sorts_values(mixed_keys<float>(long_row), {long_row}, 0));
}

SKEL_TEST(Sort, NanIsLastAndZerosTie) {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const Array<float> x{nan, 0.0f, 2.0f, -0.0f, -nan, -1.0f, 0.0f};
  EXPECT_TRUE(holds(sort(x), {-1.0f, 0.0f, -0.0f, 0.0f, 2.0f, nan, nan}));
  EXPECT_TRUE(holds(argsort(x), {5, 1, 3, 6, 2, 0, 4}));
}

template <class... T>
void expect_sorts(const Shape& shape) {
  for (const testing::AssertionResult& result : {sorts<T>(shape, 1)...}) EXPECT_TRUE(result);
}

SKEL_TEST(Sort, EveryTypeInRowsOfEveryKind) {
  for (const Shape& shape : {Shape{19, 23}, Shape{3, 1201}, Shape{1, 32003}})
    expect_sorts<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                 std::uint32_t, std::uint64_t, float, double>(shape);
}

SKEL_TEST(Sort, EveryShortLength) {
  for (std::int64_t length = 1; length <= 40; ++length) EXPECT_TRUE(sorts<float>({67, length}, 1));
}

SKEL_TEST(Sort, LengthsWhereTheMethodChanges) {
  SKEL_SKIP_ON_REFERENCE();
  int changes = 0;
  for (std::int64_t low = 2; method_for(low) != method_for(long_row); ++low, ++changes) {
    const std::string method = method_for(low);
    for (std::int64_t high = long_row; low + 1 < high;) {
      const std::int64_t middle = (low + high) / 2;
      (method_for(middle) == method ? low : high) = middle;
    }
    for (const std::int64_t length : {low - 1, low, low + 1}) EXPECT_TRUE(sorts<float>({3, length}, 1));
  }
  EXPECT_GE(changes, 2);
}

SKEL_TEST(Sort, LengthsAroundWholeTiles) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const Array<float> x = counting<float>({long_row});
  for (const std::string& text : {explain(sort(x)), explain(argsort(x))}) {
    const std::string_view phrase = "tiles of ";
    ASSERT_TRUE(mentions(text, {phrase}));
    const std::int64_t tile = std::stoi(text.substr(text.find(phrase) + phrase.size()));
    const std::int64_t whole = (long_row / tile + 1) * tile;
    for (const std::int64_t length : {whole - 1, whole, whole + 1}) EXPECT_TRUE(sorts<float>({2, length}, 1));
  }
}

SKEL_TEST(Sort, AnyAxis) {
  for (int axis = 0; axis < 3; ++axis) EXPECT_TRUE(sorts<float>({13, 7, 29}, axis));
  EXPECT_TRUE(sorts<float>({2, 1009, 5}, 1));
  EXPECT_TRUE(sorts<float>({2, long_row, 3}, 1));
  EXPECT_TRUE(sorts<std::uint8_t>({3 * long_row, 2}, 0));
}

SKEL_TEST(Sort, KeysThatShareDigits) {
  for (const std::int64_t length : {std::int64_t{2003}, 3 * long_row}) {
    // The low byte is always the same, and the high ones in long stretches.
    std::vector<std::int32_t> keys(length);
    for (std::int64_t i = 0; i < length; ++i) keys[i] = static_cast<std::int32_t>((length - i) / 3 * 256 + 7);
    EXPECT_TRUE(sorts_values(keys, {length}, 0));
    EXPECT_TRUE(sorts_positions(keys, {length}, 0));
  }
}

SKEL_TEST(Sort, ARowOfManyTilesToAGroup) {
  SKEL_SKIP_ON_REFERENCE();
  // An odd multiplier permutes each run of 65,536 numbers, so the sorted row is known.
  constexpr std::int64_t copies = 300;
  const Array<std::uint32_t> numbers = iota<std::uint32_t>(copies << 16);
  const Array<std::uint16_t> sorted = sort(cast<std::uint16_t>(numbers * 40503U));
  EXPECT_TRUE(item(all_of(cast<std::uint32_t>(sorted) == numbers / copies)));
}

SKEL_TEST(Sort, ComputedKeysNeedNoLaunchOfTheirOwn) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  for (const std::int64_t length : {std::int64_t{50}, std::int64_t{1500}, long_row}) {
    const std::vector<std::int32_t> keys = mixed_keys<std::int32_t>(2 * length);
    const Array<std::int32_t> x = array(keys, {2, length});
    const Array<std::int32_t> disguised = array(to_vector(transpose(x) ^ 0x55aa), {length, 2});
    reset_stats();
    eval(sort(x));
    const std::int64_t launches = stats().launches;
    EXPECT_EQ(launches, length == long_row ? 8 : 1);
    reset_stats();
    const Array<std::int32_t> sorted = sort(transpose(disguised) ^ 0x55aa);
    eval(sorted);
    EXPECT_EQ(stats().launches, launches);
    EXPECT_TRUE(is_stably_sorted(Keys(keys), {length, 1}, Keys(to_vector(sorted)), false));
  }
}

SKEL_TEST(Sort, PassesShareTwoKernelsAndOneSpareArray) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  constexpr std::int64_t length = 1 << 22;
  const Array<std::uint64_t> x = counting<std::uint64_t>({length});
  reset_stats();
  const std::int64_t live_bytes = stats().peak_bytes;
  eval(sort(x));
  EXPECT_LE(stats().compiles, 2);
  EXPECT_LT(stats().peak_bytes - live_bytes, 2.5 * length * sizeof(std::uint64_t));
}

SKEL_TEST(Sort, AGeneralPlanTakesRowsOfAnyLength) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  runtime::Device& device = api::runtime_device();
  const auto positions = [](std::span<const Handle> inputs) {
    return std::vector{detail::Argument(argsort(detail::wrap<double>(inputs[0]))).handle()};
  };
  const jit::TracedInput example{ScalarType::F64, {3, 100}};
  const runtime::Executable plan(compile_general_plan(positions, {&example, 1}), device);
  for (const std::int64_t length : std::array<std::int64_t, 6>{0, 1, 2, 131, 1201, long_row}) {
    for (const std::int64_t rows : {0, 1, 3}) {
      const std::vector<double> keys = mixed_keys<double>(rows * length);
      const Array<double> x = array(keys, {rows, length});
      const runtime::DeviceArray input{ScalarType::F64, {rows, length}, detail::Argument(x).handle()->buffer};
      std::vector<std::int64_t> result(keys.size());
      device.read(call(plan, {&input, 1}).front().buffer, std::as_writable_bytes(std::span(result)));
      EXPECT_TRUE(is_stably_sorted(Keys(keys), {length, 1}, Keys(result), true));
    }
  }
}

}  // namespace
}  // namespace skel::test
