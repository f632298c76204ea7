#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <tuple>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

using std::int64_t;

constexpr float infinity = std::numeric_limits<float>::infinity();

SKEL_CORE_TEST(Map, TracesOnceAndBroadcasts) {
  int calls = 0;
  float gain = 2;
  const Array y = map(
      [&](auto v, auto k) {
        ++calls;
        auto r = v * v;
        r = r + 1;
        r *= gain;
        --k;
        return select(k > 0, r, cast<float>(k));
      },
      Array<float>{1, 2, 3}, Array<int>{0, 1}(all, newaxis) * 2);
  gain = 100;
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(holds(y, {2, 3}, {-1, -1, -1, 4, 10, 20}));
}

SKEL_TEST(Map, ReturnsTuplesScalarsAndItsOwnInputs) {
  const Array<int> x{1, 2, 3};
  const auto [total, is_less, fixed, second] =
      zip([](auto a, auto b) { return std::tuple{a + b, a < b, 0.5, b}; }, x, full({}, 2));
  EXPECT_TRUE(holds(total, {3, 4, 5}));
  EXPECT_TRUE(holds(is_less, {true, false, false}));
  EXPECT_TRUE(holds(fixed, {0.5, 0.5, 0.5}));
  EXPECT_TRUE(holds(second, {2, 2, 2}));
  EXPECT_TRUE(holds(map([](auto v) { return v + 1; }, Array<int>{}), {}));
}

SKEL_TEST(Map, ValsFollowTheRulesOfArrays) {
  const Array<std::uint8_t> x{0, 100, 200};
  const Array top = max(x);
  const auto [wrapped, is_below, clamped, logic] = map(
      [&](auto v) {
        Val<std::uint8_t> total;
        total += v + (top - 100);
        return std::tuple{total, v < 300, clamp(v, x.size(), top / 2), !v || (v == top && true)};
      },
      x);
  EXPECT_TRUE(holds(wrapped, {100, 200, 44}));
  EXPECT_TRUE(holds(is_below, {true, true, true}));
  EXPECT_TRUE(holds(clamped, {3, 100, 100}));
  EXPECT_TRUE(holds(logic, {true, false, true}));
  EXPECT_TRUE(throws<Error>([&] { map([](auto v) { return v + 300; }, x); }, {"300", "uint8_t"}));
}

SKEL_TEST(Map, CapturedScalarsShareAKernel) {
  SKEL_SKIP_ON_REFERENCE();
  const Array x = counting<float>({100});
  const auto total = [&](float gain) { return item(sum(map([=](auto v) { return v * gain + 7; }, x))); };
  EXPECT_EQ(total(2), 10600);
  reset_stats();
  EXPECT_EQ(total(3), 15550);
  EXPECT_EQ(stats().compiles, 0);
  EXPECT_TRUE(are_launches(stats().launches, 1, 2));
}

SKEL_TEST(Map, MisusedValsThrow) {
  const Array<float> x{1, 2, 3};
  std::optional<Val<float>> kept;
  map([&](auto v) { return kept.emplace(v); }, x);
  EXPECT_TRUE(throws<Error>([&] { *kept + 1; }, {"operator+", "outlived"}));
  EXPECT_TRUE(throws<Error>([&] { map([&](auto v) { return v + *kept; }, x); }, {"outlived"}));
  EXPECT_TRUE(throws<Error>([&] { at(x, 0); }, {"at", "inside the function"}));
  EXPECT_TRUE(throws<ShapeError>([&] { map([&](auto v) { return v * x; }, x); }, {"{3}", "at(x, i...)"}));
  EXPECT_TRUE(throws<ShapeError>([&] { zip(std::plus(), x, x(range(0, 2))); }, {"zip", "{3}", "{2}"}));
  const auto nested = [&](auto v) { return reduce([&](auto a, auto b) { return a + b * v; }, 0, x); };
  EXPECT_TRUE(throws<Error>([&] { map(nested, x); }, {"reduce", "enclosing map"}));
  EXPECT_TRUE(holds(map([&](auto v) { return v / reduce(std::plus(), 0, x) * 6; }, x * 6), {6, 12, 18}));
}

SKEL_TEST(Generate, GivesOneIndexForEachAxis) {
  EXPECT_TRUE(
      holds(generate({2, 3}, [](auto i, auto j) { return 10 * i + j; }), {2, 3}, {0, 1, 2, 10, 11, 12}));
  EXPECT_TRUE(holds(generate({2, 2}, [](Val<int64_t> i, Val<int64_t>) { return i; }), {2, 2}, {0, 0, 1, 1}));
  EXPECT_TRUE(holds(generate({2, 1, 2}, [](auto... i) { return (i + ...); }), {2, 1, 2}, {0, 1, 1, 2}));
  EXPECT_TRUE(holds(generate({}, [] { return 4; }), {}, {4}));
  EXPECT_TRUE(holds(generate({0, 3}, [](auto i, auto j) { return i + j; }), {0, 3}, {}));
  const auto identity = [](auto i) { return i; };
  EXPECT_TRUE(throws<ShapeError>([&] { generate({2, 3}, identity); }, {"generate", "1 indices", "{2, 3}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { generate({-1}, identity); }, {"generate", "negative"}));
}

SKEL_TEST(Reduce, TakesAnyAxes) {
  const Array x = counting<int>({2, 3}) + 1;
  EXPECT_TRUE(holds(reduce(std::multiplies(), 1, x), {}, {720}));
  EXPECT_TRUE(holds(reduce(std::bit_xor(), 0, x, 0), {5, 7, 5}));
  EXPECT_TRUE(holds(reduce(std::plus(), 0, x, -1, keepdims), {2, 1}, {6, 15}));
  EXPECT_TRUE(holds(reduce(std::multiplies(), full({}, 1), zeros<int>({2, 0}), 1), {1, 1}));
  EXPECT_TRUE(throws<ShapeError>([&] { reduce(std::plus(), 0, x, 2); }, {"reduce", "axis 2", "{2, 3}"}));
}

SKEL_CORE_TEST(Reduce, CombinesTuples) {
  const int64_t n = 100'003;
  const Array x = cast<float>((iota(n) + 500) * 7919 % 1000);
  const auto first_least = [](auto a, auto b) {
    const auto [a_value, a_position] = a;
    const auto [b_value, b_position] = b;
    return select(a_value < b_value || (a_value == b_value && a_position < b_position), a, b);
  };
  const auto [value, position] = reduce(first_least, std::tuple{infinity, n}, std::tuple{x, iota(n)});
  EXPECT_EQ(item(value), 0);
  EXPECT_EQ(item(position), 500);
}

SKEL_TEST(Scan, RunsAlongAnAxis) {
  const Array x = array({3, 1, 2, 0, 5, -1}, {2, 3});
  EXPECT_TRUE(holds(cumsum(x), {2, 3}, {3, 4, 6, 0, 5, 4}));
  EXPECT_TRUE(holds(cumprod(x, 0), {2, 3}, {3, 1, 2, 0, 5, -2}));
  EXPECT_TRUE(holds(cummin(x), {2, 3}, {3, 1, 1, 0, 0, -1}));
  EXPECT_TRUE(holds(cummax(x), {2, 3}, {3, 3, 3, 0, 5, 5}));
  EXPECT_TRUE(holds(exclusive_scan(std::multiplies(), 1, x), {2, 3}, {1, 3, 3, 1, 0, 0}));
  EXPECT_TRUE(holds(exclusive_scan(std::plus(), 0, x, 0), {2, 3}, {0, 0, 0, 3, 1, 2}));
  EXPECT_TRUE(holds(exclusive_scan(std::plus(), 0, Array<int>{7}), {0}));
  EXPECT_TRUE(holds(exclusive_scan(std::plus(), 0, Array<int>{}), {}));
  EXPECT_TRUE(throws<ShapeError>([] { cumsum(full({}, 1)); }, {"cumsum", "rank 0"}));
}

SKEL_TEST(Scan, StartsFromTheIdentityOnAnAxisOfOne) {
  const auto add = [](auto a, auto b) { return a + b; };
  const Array x = array({-0.0f, 2.0f}, {2, 1});
  for (const Array<float>& sums : {scan(add, 0.0f, x), reduce(add, 0.0f, x, 1)})
    EXPECT_EQ(to_vector(bit_cast<std::uint32_t>(sums)), (std::vector<std::uint32_t>{0, 0x40000000}));
}

SKEL_CORE_TEST(Scan, KeepsTheOrderOfItsArguments) {
  const auto last_nonzero = [](auto earlier, auto later) { return select(later != 0, later, earlier); };
  EXPECT_TRUE(holds(scan(last_nonzero, 0, Array<int>{0, 4, 0, 0, 7, 0}), {0, 4, 4, 4, 7, 7}));

  const std::uint32_t n = 20'011;
  const auto compose = [](auto first, auto then) {
    return std::tuple{get<0>(then) * get<0>(first), get<0>(then) * get<1>(first) + get<1>(then)};
  };
  const Array steps = counting<std::uint32_t>({n});
  const Array states = get<1>(scan(compose, std::tuple{1, 0}, std::tuple{2 * steps + 3, full({}, 5U)}));
  std::vector<std::uint32_t> expected;
  for (std::uint32_t i = 0, state = 0; i < n; ++i) expected.push_back(state = (2 * i + 3) * state + 5);
  EXPECT_TRUE(holds(states, expected));
}

SKEL_TEST(Stencil, ReadsBeyondTheEdgeByItsBorder) {
  const Array<int> x{1, 2, 3};
  const auto digits = [](auto w) { return 100 * w(-2) + 10 * w(0) + w(1); };
  EXPECT_TRUE(holds(stencil(digits, x, 2, border::clamp), {112, 123, 133}));
  EXPECT_TRUE(holds(stencil(digits, x, 2, border::wrap), {212, 323, 131}));
  EXPECT_TRUE(holds(stencil(digits, x, 2, border::mirror), {312, 223, 132}));
  EXPECT_TRUE(holds(stencil(digits, x, 2, border::constant(9)), {912, 923, 139}));
  EXPECT_TRUE(holds(stencil(digits, Array<int>{}, 2, border::wrap), {}));
}

SKEL_TEST(Stencil, HasARadiusForEachAxis) {
  const Array x = counting<int>({2, 3});
  const auto slopes = [](const auto& w) { return std::tuple{w(1, 0) - w(0, 0), w(0, 2) - w(0, 0)}; };
  const auto [down, across] = stencil(slopes, x, {1, 2}, border::clamp);
  EXPECT_TRUE(holds(down, {2, 3}, {3, 3, 3, 0, 0, 0}));
  EXPECT_TRUE(holds(across, {2, 3}, {2, 1, 0, 2, 1, 0}));
  const auto with_radius = [&](const Array<int>& grid, const std::vector<int>& radius) {
    return [=] { stencil(slopes, grid, radius, border::clamp); };
  };
  EXPECT_TRUE(throws<IndexError>(with_radius(x, {1}), {"stencil", "offset 2", "axis 1"}));
  EXPECT_TRUE(throws<ShapeError>(with_radius(x, {-1}), {"stencil", "negative"}));
  EXPECT_TRUE(throws<ShapeError>(with_radius(x, {2, 2, 2}), {"3 radii", "{2, 3}"}));
  EXPECT_TRUE(throws<ShapeError>(with_radius(flatten(x), {2}), {"2 offsets", "{6}"}));
}

SKEL_TEST(AllPairs, ReducesOverTheSharedAxis) {
  const Array left = counting<float>({2, 3});
  const Array right = counting<float>({3, 2});
  EXPECT_TRUE(holds(all_pairs(std::plus(), 0, std::multiplies(), left, right), {2, 2}, {10, 13, 28, 40}));
  const auto least = [](auto a, auto b) { return minimum(a, b); };
  EXPECT_TRUE(holds(all_pairs(least, infinity, std::minus(), left, right), {2, 2}, {-2, -3, 1, 0}));
  EXPECT_TRUE(holds(all_pairs(least, infinity, std::minus(), zeros<float>({1, 0}), zeros<float>({0, 2})),
                    {1, 2}, {infinity, infinity}));
  EXPECT_TRUE(throws<ShapeError>([&] { all_pairs(least, infinity, std::minus(), left, left); },
                                 {"all_pairs", "{2, 3}", "transpose"}));
}

SKEL_CORE_TEST(Loops, EachElementRunsItsOwnTrips) {
  const auto collatz = [](auto start) {
    const auto [last, steps] = while_loop(
        [](auto n, auto) { return n > 1; },
        [](auto n, auto count) { return std::tuple{select(n % 2 == 0, n / 2, 3 * n + 1), count + 1}; }, start,
        std::uint8_t{0});
    return steps;
  };
  const Array<std::uint8_t> steps = map(collatz, Array<int>{1, 6, 27, 0});
  EXPECT_TRUE(holds(steps, {0, 8, 111, 0}));
  EXPECT_TRUE(holds(map(collatz, Array<int>{}), {}));
}

SKEL_TEST(Loops, NestAndCaptureOuterValues) {
  const auto weighted_triangle = [](auto n, auto weight) {
    const auto row = [&](auto i, auto total) {
      return for_loop(0, i + 1, [&](auto j, auto part) { return std::tuple{part + weight * j}; }, total);
    };
    return get<0>(for_loop(1, n, row, 0));
  };
  EXPECT_TRUE(holds(map(weighted_triangle, Array<int>{-3, 1, 2, 4}, Array<int>{1, 10}(all, newaxis)), {2, 4},
                    {0, 0, 1, 10, 0, 0, 10, 100}));
  const auto swapped = [](auto v) {
    return for_loop(0, 3, [](Val<int64_t>, auto a, auto b, auto) { return std::tuple{b, a, 1}; }, v, -v, 0.0);
  };
  const auto [a, b, flag] = map(swapped, Array<int>{1, 2});
  EXPECT_TRUE(holds(10 * a + b + cast<int>(flag), {-8, -17}));
}

SKEL_TEST(Loops, ABodyMayRepeatItsScalarsManyTimes) {
  const auto run = [](unsigned increment) {
    const auto body = [&](auto, auto state) {
      for (int round = 0; round < 300; ++round) state = state * 3 + increment;
      return state;
    };
    unsigned expected = 1;
    for (int trip = 0; trip < 2; ++trip) expected = body(trip, expected);
    return holds(map([&](auto v) { return get<0>(for_loop(0, 2, body, v)); }, Array<unsigned>{1}),
                 {expected});
  };
  EXPECT_TRUE(run(3));
  EXPECT_TRUE(run(7));
}

SKEL_TEST(Loops, AFinishedLoopIndexesNothing) {
  const Array<int> x{5, 6, 7};
  const auto prefix = [&](auto n) {
    return get<0>(for_loop(0, n, [&](auto i, auto total) { return total + at(x, i); }, 0));
  };
  EXPECT_TRUE(holds(map(prefix, Array<int>{0, 3, 1}), {0, 18, 5}));
  EXPECT_THROW(to_vector(map(prefix, Array<int>{0, 4, 1})), IndexError);
}

SKEL_TEST(Loops, ABodyCannotAssignToWhatItCaptures) {
  const auto leaky = [](auto v) {
    for_loop(0, 3, [&](auto, auto state) { return v += state; }, 1);
    return v;
  };
  EXPECT_TRUE(throws<Error>([&] { map(leaky, Array<int>{1}); }, {"map", "outlived", "state"}));
}

SKEL_CORE_TEST(At, FollowsItsBorder) {
  const Array<int> x{1, 2, 3};
  const auto digits = [&](auto i) {
    return 10000 * at(x, border::clamp, i) + 1000 * at(x, border::wrap, i) + 100 * at(x, border::mirror, i) +
           10 * at(x, border::constant(9), i) + at_or(x, 8, i);
  };
  EXPECT_TRUE(holds(map(digits, Array<std::int8_t>{-128, -5, -1, 0, 2, 3, 7}),
                    {12198, 12298, 13298, 11111, 33333, 31298, 32298}));
  EXPECT_TRUE(
      holds(map(digits, Array<int64_t>{INT64_MIN, INT64_MAX, int64_t{1} << 32}), {12198, 32298, 32198}));
  EXPECT_TRUE(holds(map(digits, Array<std::uint64_t>{UINT64_MAX, 1}), {31298, 22222}));
}

SKEL_TEST(At, ChecksEachAxis) {
  const Array table = counting<float>({2, 3});
  EXPECT_TRUE(holds(generate({3, 2}, [&](auto i, auto j) { return at(table, j, i) + at(table * 2, -1, 0); }),
                    {3, 2}, {6, 9, 7, 10, 8, 11}));
  const auto in_first_row = [&](auto j) { return at(table, 0, j); };
  EXPECT_THROW(to_vector(generate({4}, in_first_row)), IndexError);
  EXPECT_TRUE(
      holds(generate({4}, [&](auto j) { return select(j < 3, in_first_row(j), -1); }), {0, 1, 2, -1}));
  EXPECT_TRUE(throws<IndexError>([&] { generate({1}, [&](auto j) { return at(table, 2, j); }); },
                                 {"at", "index 2", "{2, 3}"}));
  EXPECT_TRUE(
      throws<ShapeError>([&] { generate({1}, [&](auto j) { return at(table, j); }); }, {"1 indices"}));
}

SKEL_TEST(At, AnEmptyArrayHasOnlyItsFallback) {
  const Array<int> empty;
  EXPECT_TRUE(holds(generate({2}, [&](auto i) { return at_or(empty, cast<int>(i), i); }), {0, 1}));
  EXPECT_THROW(to_vector(generate({2}, [&](auto i) { return at(empty, border::wrap, i); })), IndexError);
  EXPECT_TRUE(holds(generate({0}, [&](auto i) { return at(empty, i); }), {}));
}

}  // namespace
}  // namespace skel::test
