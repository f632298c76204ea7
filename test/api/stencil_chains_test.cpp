#include <array>
#include <cstdint>
#include <functional>
#include <random>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

using Grid = Array<float>;
template <class T>
using Program = std::function<std::vector<Array<T>>(const Array<T>&)>;

constexpr int any_launches = -1;

/// Small whole numbers with no pattern, so that a wrong neighbour shows.
template <class T>
Array<T> noise(const Shape& shape) {
  std::vector<T> values(static_cast<std::size_t>(shape.size()));
  std::uint32_t state = 1;
  for (T& value : values) value = static_cast<T>((state = state * 1664525 + 1013904223) >> 25);
  return array(values, shape);
}

/// Expects the bits that the interpreter gives.
template <class T = float>
void check(const Shape& shape, int launches, const std::type_identity_t<Program<T>>& program) {
  SCOPED_TRACE(to_string(shape));
  const std::vector<Array<T>> results = program(noise<T>(shape));
  const std::string explanation = explain(results.back());
  reset_stats();
  eval(results);
  if (launches != any_launches) {
    // A block with few rows is too narrow for a chain.
    const int on_each_member = shape[0] < 30 * member_count() ? 3 * launches : launches;
    EXPECT_TRUE(are_launches(stats().launches, launches, on_each_member)) << explanation;
  }
  const DeviceScope scope{device("reference")};
  const std::vector<Array<T>> expected = program(noise<T>(shape));
  for (std::size_t k = 0; k < results.size(); ++k)
    EXPECT_TRUE(holds(results[k], expected[k].shape(), to_vector(expected[k]))) << "result " << k;
}

Grid jacobi(const Grid& u) {
  return 0.25f * (u(range(0, -2), range(1, -1)) + u(range(2, last), range(1, -1)) +
                  u(range(1, -1), range(0, -2)) + u(range(1, -1), range(2, last)));
}

Grid with_fixed_boundary(Grid u) {
  u.set({range(1, -1), range(1, -1)}, jacobi(u));
  return u;
}

/// No two directions weigh the same.
template <class T, class Border>
Array<T> lopsided(const Array<T>& u, Border border) {
  return shift(u, {2, 0}, border) + 2 * shift(u, {-1, 1}, border) - 3 * shift(u, {0, -2}, border) + u;
}

Grid repeat(int steps, const std::function<Grid(const Grid&)>& step, Grid u) {
  for (; steps > 0; --steps) u = step(u);
  return u;
}

Program<float> steps_of(int steps, const std::function<Grid(const Grid&)>& step) {
  return [=](const Grid& u) { return std::vector{repeat(steps, step, u)}; };
}

Grid blur(const Grid& u, bool down) {
  const auto tap = [&](int k) {
    const auto part = range(k, u.shape()[down ? 0 : 1] - 4 + k);
    return down ? u(part) : u(all, part);
  };
  return (tap(0) + 4.0f * tap(1) + 6.0f * tap(2) + 4.0f * tap(3) + tap(4)) * 0.0625f;
}

Grid edges(const Grid& picture) {
  const Grid u = blur(blur(picture, false), true);
  const auto at = [&](int y, int x) {
    return u(range(y, u.shape()[0] - 2 + y), range(x, u.shape()[1] - 2 + x));
  };
  const Grid across = at(0, 2) + 2.0f * at(1, 2) + at(2, 2) - at(0, 0) - 2.0f * at(1, 0) - at(2, 0);
  const Grid down = at(2, 0) + 2.0f * at(2, 1) + at(2, 2) - at(0, 0) - 2.0f * at(0, 1) - at(0, 2);
  return sqrt(across * across + down * down);
}

SKEL_CORE_TEST(StencilChains, BlurAndSobelAreOneLaunch) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{100, 100}, {8, 8}, {300, 700}, {11, 2100}})
    check(shape, 1, steps_of(1, edges));
}

SKEL_TEST(StencilChains, TimeStepsAreOneLaunchAndNeedNoMemory) {
  SKEL_SKIP_ON_REFERENCE();
  check({34, 35}, 1, steps_of(16, jacobi));
  check({120, 900}, 1, steps_of(16, jacobi));
  const Grid u = noise<float>({600, 600});
  reset_stats();
  eval(repeat(16, jacobi, u));
  EXPECT_LE(stats().peak_bytes, 2 * u.size() * sizeof(float));
}

SKEL_TEST(StencilChains, EachStepHasItsOwnScalars) {
  SKEL_SKIP_ON_REFERENCE();
  check({40, 500}, 1, [](Grid u) {
    for (int step = 0; step < 6; ++step) u = jacobi(u) * (step + 1) - step;
    return std::vector{u};
  });
}

SKEL_TEST(StencilChains, ExtentsAroundATile) {
  SKEL_SKIP_ON_REFERENCE();
  // The tiles of this chain are 120, 248, 504 and 1040 wide, and its result is 6 narrower than its input.
  for (const int tile : {120, 248, 504, 1040})
    for (const int beyond : {-1, 0, 1}) check({14 + beyond, tile + 6 + beyond}, 1, steps_of(3, jacobi));
  for (int rows = 64; rows < 72; ++rows) check({rows, 130}, 1, steps_of(3, jacobi));
}

template <class Border>
void check_border(Border border) {
  const Program<float> program = steps_of(3, [=](const Grid& u) { return lopsided(u, border); });
  for (const Shape& shape : {Shape{90, 1600}, {150, 129}, {5, 5}}) check(shape, 1, program);
  if (on("opencl")) return;
  for (const Shape& shape : {Shape{2, 3}, {1, 40}, {4, 1}, {0, 9}}) check(shape, any_launches, program);
}

SKEL_CORE_TEST(StencilChains, ClampedBorders) {
  SKEL_SKIP_ON_REFERENCE();
  check_border(border::clamp);
}

SKEL_TEST(StencilChains, MirroredBorders) {
  SKEL_SKIP_ON_REFERENCE();
  check_border(border::mirror);
}

SKEL_TEST(StencilChains, WrappedBorders) {
  SKEL_SKIP_ON_REFERENCE();
  check_border(border::wrap);
}

SKEL_TEST(StencilChains, ConstantBorders) {
  SKEL_SKIP_ON_REFERENCE();
  check_border(border::constant(7));
}

SKEL_TEST(StencilChains, PaddedThenSliced) {
  SKEL_SKIP_ON_REFERENCE();
  check({40, 600}, 1, steps_of(4, [](const Grid& u) { return jacobi(pad(u, {1, 1}, border::mirror)); }));
  check({40, 600}, 1, steps_of(4, [](const Grid& u) { return jacobi(pad(u, {1, 1}, border::constant(3))); }));
  check({40, 600}, 1, steps_of(3, [](const Grid& u) { return jacobi(pad(u, {3, 2}, border::clamp)); }));
}

SKEL_TEST(StencilChains, AGridThatShrinksTowardsItsBorder) {
  SKEL_SKIP_ON_REFERENCE();
  for (const border::Rule rule : {border::clamp, border::mirror})
    check({130, 200}, 1, steps_of(5, [=](const Grid& u) { return Grid(lopsided(u, rule)(range(2, last))); }));
}

SKEL_TEST(StencilChains, FixedBoundary) {
  SKEL_SKIP_ON_REFERENCE();
  for (const Shape& shape : {Shape{70, 1600}, {9, 9}, {4, 5}})
    check(shape, 1, steps_of(5, with_fixed_boundary));
}

SKEL_TEST(StencilChains, ALongLoopCompilesFewKernels) {
  SKEL_SKIP_ON_REFERENCE();
  const Grid result = repeat(1500, with_fixed_boundary, noise<float>({20, 24}));
  eval(result);
  EXPECT_LE(stats().compiles, on_group() ? 7 * member_count() : 6);
  EXPECT_LE(stats().launches, 1500 / 10 * member_count());
  const DeviceScope scope{device("reference")};
  EXPECT_TRUE(holds(result, {20, 24}, to_vector(repeat(1500, with_fixed_boundary, noise<float>({20, 24})))));
}

SKEL_TEST(StencilChains, OtherElementTypes) {
  SKEL_SKIP_ON_REFERENCE();
  check<double>({30, 700}, 1, [](const Array<double>& u) {
    return std::vector{lopsided(lopsided(u, border::mirror), border::clamp)};
  });
  check<std::uint8_t>({30, 1300}, 1, [](const Array<std::uint8_t>& bytes) {
    const Array<bool> mask = lopsided<std::int16_t>(cast<std::int16_t>(bytes), border::clamp) > 60;
    const Array<bool> grown = mask ^ shift(mask, {0, 5}, border::clamp) ^ shift(mask, {1, 0}, border::clamp);
    return std::vector{lopsided<std::uint8_t>(cast<std::uint8_t>(grown) + bytes, border::clamp)};
  });
}

SKEL_TEST(StencilChains, StagesBranchJoinAndAreKept) {
  SKEL_SKIP_ON_REFERENCE();
  check({90, 1150}, 1, [](const Grid& u) {
    const Grid first = jacobi(u);
    const Grid joined = jacobi(jacobi(first)) - blur(blur(first, true), false);
    return std::vector{first, blur(joined, true), blur(joined, false)};
  });
}

SKEL_TEST(StencilChains, StagesReadOtherArraysAndTheirPosition) {
  SKEL_SKIP_ON_REFERENCE();
  check({50, 530}, 1, [](const Grid& start) {
    const Grid speed = noise<float>({50, 530});
    const Grid across = noise<float>({530, 50});
    const Grid row = noise<float>({530});
    Grid before = start;
    Grid now = start * row;
    for (int step = 0; step < 3; ++step) {
      const Grid force = transpose(across) + iota<float>(50)(all, newaxis);
      before = std::exchange(now, 2.0f * now - before + speed * lopsided(now, border::clamp) + force * row);
    }
    return std::vector{before, now};
  });
}

SKEL_TEST(StencilChains, BatchesAndLines) {
  SKEL_SKIP_ON_REFERENCE();
  check({3, 2, 21, 140}, 1, steps_of(3, [](const Grid& u) {
          return shift(u, {0, 0, 1, 1}, border::clamp) - 2.0f * shift(u, {0, 0, -1, 0}, border::mirror) + u;
        }));
  // The input has fewer pictures than the stages that read it.
  check({2, 40, 300}, 1, [](const Grid& u) {
    const auto step = [](const Grid& v) -> Grid {
      return shift(v, {0, 1, 1}, border::clamp) * 3 - shift(v, {0, -1, 0}, border::clamp) + v;
    };
    return std::vector{step(step(pad(u, {{0, 30}, 0, 0}, border::constant(1))))};
  });
  for (const int length : {9, 1041, 40000}) {
    check({length}, 1, steps_of(4, [](const Grid& u) {
            return shift(u, {1}, border::wrap) - 2.0f * shift(u, {-2}, border::wrap) + u;
          }));
    check({length}, 1, steps_of(4, [](const Grid& u) {
            return shift(u, {1}, border::clamp) - 2.0f * shift(u, {-2}, border::mirror) + u;
          }));
  }
}

SKEL_TEST(StencilChains, ColourPictures) {
  SKEL_SKIP_ON_REFERENCE();
  const auto smear = [](const Grid& u, auto border) -> Grid {
    return shift(u, {1, -2, 0}, border) - 2.0f * shift(u, {0, 1, 0}, border) + shift(u, {-1, 0, 0}, border);
  };
  check({40, 400, 3}, 1, steps_of(1, edges));
  check({40, 400, 3}, 1, steps_of(1, [&](const Grid& u) {
          const Grid tinted = smear(smear(u, border::wrap), border::clamp) * Grid{1, 2, 3};
          return with_fixed_boundary(smear(smear(tinted, border::mirror), border::constant(2)));
        }));
  check({700, 2}, 1, steps_of(2, [](const Grid& u) { return blur(u, true); }));
}

SKEL_TEST(StencilChains, ALargeDenseStencilAlone) {
  SKEL_SKIP_ON_REFERENCE();
  if (on("cpu")) GTEST_SKIP() << "only a GPU gives a single stencil a window";
  const auto smoothed = [] {
    const Grid u = noise<float>({1700, 1601});
    Grid sum = u;
    for (int k = 0; k < 25; ++k) sum = 0.5f * sum + shift(u, {k / 5 - 2, k % 5 - 2}, border::mirror);
    return sum;
  };
  const Grid result = smoothed();
  EXPECT_TRUE(mentions(explain(result), {"1 kernel", "strips"}));
  const DeviceScope scope{device("cpu")};
  EXPECT_TRUE(to_vector(result) == to_vector(smoothed()));
}

SKEL_TEST(StencilChains, ResultsGoStraightToTheCallersMemory) {
  SKEL_SKIP_ON_REFERENCE();
  // Large enough to be streamed past the cache, to an address that is not aligned.
  const Grid u = noise<float>({2600, 2605});
  std::vector<float> memory(2596 * 2601 + 1);
  copy_to(jacobi(jacobi(u)), std::span(memory).subspan(1));
  const Grid stored = jacobi(u);
  eval(stored);
  EXPECT_TRUE(std::ranges::equal(std::span(memory).subspan(1), to_vector(jacobi(stored))));
}

SKEL_TEST(StencilChains, ExplainSaysWhatStaysOnChipAndWhyNot) {
  SKEL_SKIP_ON_REFERENCE();
  SKEL_SKIP_ON_GROUP();
  const Grid u = noise<float>({700, 700});
  EXPECT_TRUE(mentions(explain(edges(u)), {"1 kernel", "3 stages, with 2 results kept on chip"}));
  EXPECT_TRUE(mentions(explain(repeat(20, jacobi, u)), {"2 kernels", "the chain is as long as fits"}));
  const auto mixed = [](const Grid& v) { return lopsided(lopsided(v, border::clamp), border::wrap); };
  EXPECT_TRUE(mentions(explain(mixed(u)), {"2 kernels", "border::wrap"}));
  const auto deep = [](const Grid& v) { return shift(v, {1, 0, 0}, border::clamp) + sin(v); };
  EXPECT_TRUE(mentions(explain(repeat(
                           3, [&](const Grid& v) { return sin(deep(v)); }, noise<float>({70, 70, 70}))),
                       {"last two axes"}));
}

/// A stencil with random taps and a random kind of border, over some of the earlier results.
Grid random_stage(std::mt19937& random, const std::vector<Grid>& earlier, bool may_wrap) {
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  const Grid& u = earlier[earlier.size() - 1 - below(std::min<std::size_t>(earlier.size(), 2))];
  const int kind = may_wrap ? 0 : 1 + below(5);
  const int reach = 1 + below(3);
  const auto tap = [&]() -> Grid {
    const int y = below(2 * reach + 1) - reach;
    const int x = below(2 * reach + 1) - reach;
    if (kind == 3) return shift(u, {y, x}, border::constant(5));
    if (kind < 3) return shift(u, {y, x}, std::array{border::wrap, border::clamp, border::mirror}[kind]);
    return u(range(reach + y, u.shape()[0] - reach + y), range(reach + x, u.shape()[1] - reach + x));
  };
  Grid sum = tap();
  for (int taps = 2 + below(3); taps > 0; --taps) sum = 0.5f * sum - tap();
  if (kind == 5) {
    Grid whole = u;
    whole.set({range(reach, -reach), range(reach, -reach)}, sum);
    sum = whole;
  }
  const Grid& other = earlier[below(earlier.size())];
  const Extent height = sum.shape()[0];
  const Extent width = sum.shape()[1];
  if (other.shape()[0] < height || other.shape()[1] < width || below(2) == 0) return sum;
  return sum + other(range(0, height), range(0, width));
}

SKEL_TEST(StencilChains, RandomChains) {
  SKEL_SKIP_ON_REFERENCE();
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const Shape shape{37 + seed * 37 % 120, seed % 3 == 0 ? 1000 + seed * 7 % 200 : 37 + seed * 53 % 300};
    check(shape, any_launches, [&](const Grid& u) {
      std::mt19937 random(seed);
      std::vector<Grid> stages{u};
      std::vector<Grid> results;
      const unsigned wrapping = random() % 2 * (random() % 6);
      for (unsigned k = 0, count = 2 + random() % 4; k < count; ++k) {
        stages.push_back(random_stage(random, stages, k < wrapping));
        if (k + 1 == count || random() % 4 == 0) results.push_back(stages.back());
      }
      return results;
    });
  }
}

}  // namespace
}  // namespace skel::test
