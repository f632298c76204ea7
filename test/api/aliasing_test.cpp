#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// `x = f(x)` reads the old `x` throughout. Nothing else holds `x`, so its memory may be given to the result,
// and it is far larger than what a device works on at once, so a wrong gift would race.
namespace skel::test {
namespace {

using Formula = std::function<int(int row, int column)>;

int side() { return on("reference") ? 200 : on("cpu") ? 1100 : 2200; }
int old_value(int row, int column, int length) { return row * length + column; }

testing::AssertionResult follows(std::span<const int> values, int length, const Formula& formula) {
  if (std::ssize(values) != length * length)
    return testing::AssertionFailure() << values.size() << " elements";
  const int* next = values.data();
  for (int row = 0; row < length; ++row)
    for (int column = 0; column < length; ++column, ++next)
      if (*next != formula(row, column))
        return testing::AssertionFailure()
               << "at " << row << ", " << column << " is " << *next << ", not " << formula(row, column);
  return testing::AssertionSuccess();
}

testing::AssertionResult update_gives(const std::function<void(Array<int>&)>& update,
                                      const Formula& formula) {
  Array x = reshape(iota<int>(side() * side()), {side(), side()});
  eval(x);
  update(x);
  return follows(to_vector(x), side(), formula);
}

SKEL_CORE_TEST(Aliasing, TransposedAndShifted) {
  const int n = side();
  EXPECT_TRUE(update_gives([](Array<int>& x) { x = transpose(x) + 1; },
                           [=](int i, int j) { return old_value(j, i, n) + 1; }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x.set({range(1, last)}, x(range(0, -1))); },
                           [=](int i, int j) { return old_value(i > 0 ? i - 1 : 0, j, n); }));
}

SKEL_TEST(Aliasing, ReadInPlaceAndElsewhere) {
  const int n = side();
  EXPECT_TRUE(update_gives([](Array<int>& x) { x = x - transpose(x); },
                           [=](int i, int j) { return old_value(i, j, n) - old_value(j, i, n); }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x += reverse(x); }, [=](int, int) { return n * n - 1; }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x -= x(1); }, [=](int i, int) { return (i - 1) * n; }));
  EXPECT_TRUE(
      update_gives([](Array<int>& x) { x -= x(all, range(1, 2)); }, [](int, int j) { return j - 1; }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x.set({all, range(0, -1)}, x(all, range(1, last))); },
                           [=](int i, int j) { return old_value(i, j < n - 1 ? j + 1 : j, n); }));
  EXPECT_TRUE(update_gives([=](Array<int>& x) { x = concat({x(range(n / 2, last)), x(range(0, n / 2))}); },
                           [=](int i, int j) { return old_value((i + n / 2) % n, j, n); }));
}

SKEL_TEST(Aliasing, Stencils) {
  const int n = side();
  const auto step = [](Array<int>& x) {
    x = shift(x, {1, 1}, border::wrap) + shift(x, {-1, -1}, border::wrap) - x;
  };
  const auto at_distance = [=](int i, int j, int d) {
    return old_value((i + n + d) % n, (j + n + d) % n, n);
  };
  const auto once = [=](int i, int j) {
    return at_distance(i, j, -1) + at_distance(i, j, 1) - old_value(i, j, n);
  };
  EXPECT_TRUE(update_gives(step, once));
  const auto two_steps = [&](Array<int>& x) {
    step(x);
    step(x);
  };
  EXPECT_TRUE(update_gives(two_steps, [=](int i, int j) {
    return at_distance(i, j, -2) + at_distance(i, j, 2) + old_value(i, j, n) - 2 * once(i, j);
  }));
}

SKEL_TEST(Aliasing, ReductionsScansAndSorts) {
  const int n = side();
  EXPECT_TRUE(
      update_gives([](Array<int>& x) { x -= max(x, 1, keepdims); }, [=](int, int j) { return j - n + 1; }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x -= min(x, 0); }, [=](int i, int) { return i * n; }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x = cummax(reverse(x, 1)); },
                           [=](int i, int) { return old_value(i, n - 1, n); }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x = reshape(cumsum(flatten(x) & 1), x.shape()); },
                           [=](int i, int j) { return (old_value(i, j, n) + 1) / 2; }));
  EXPECT_TRUE(update_gives([](Array<int>& x) { x = sort(-x, 0); },
                           [=](int i, int j) { return -old_value(n - 1 - i, j, n); }));
}

SKEL_TEST(Aliasing, GathersAndScatters) {
  const int n = side();
  const Formula upside_down = [=](int i, int j) { return old_value(n - 1 - i, j, n); };
  const Array backwards = array(to_vector(n - 1 - iota<int>(n)));
  EXPECT_TRUE(update_gives([&](Array<int>& x) { x = take(x, backwards); }, upside_down));
  EXPECT_TRUE(update_gives([&](Array<int>& x) { x = scatter(x, backwards, x); }, upside_down));
  EXPECT_TRUE(update_gives([&](Array<int>& x) { x = scatter_add(x, backwards, x); },
                           [=](int, int j) { return (n - 1) * n + 2 * j; }));
  const auto through_itself = [=](Array<int>& x) {
    x = map([&](auto v) { return at(x, n - 1 - v / n, v % n); }, x);
  };
  EXPECT_TRUE(update_gives(through_itself, upside_down));
}

SKEL_TEST(Aliasing, TwoArraysThatTradePlaces) {
  const int n = side();
  const auto trade = [](Array<int>& x) {
    Array y = -x;
    eval(y);
    x = std::exchange(y, x + 1) * 3;
    eval(x, y);
    x += y;
  };
  EXPECT_TRUE(update_gives(trade, [=](int i, int j) { return 1 - 2 * old_value(i, j, n); }));
}

SKEL_TEST(Aliasing, CopyToOverwritesWhatItReads) {
  const int n = side();
  std::vector<int> memory = to_vector(iota<int>(n * (n + 1)));
  const std::span first = std::span(memory).first(n * n);
  const std::span later = std::span(memory).last(n * n);
  const Array pending = borrow(first, {n, n}) * 2;
  copy_to(transpose(borrow(first, {n, n})), later);
  EXPECT_TRUE(follows(later, n, [=](int i, int j) { return old_value(j, i, n); }));
  copy_to(borrow(later) + 1, first);
  EXPECT_TRUE(follows(first, n, [=](int i, int j) { return old_value(j, i, n) + 1; }));
  EXPECT_TRUE(follows(to_vector(pending), n, [=](int i, int j) { return 2 * old_value(i, j, n); }));
}

SKEL_TEST(Aliasing, TheLastOfManyRacingRowsWins) {
  const int n = side();
  const Array order = iota<int>(n * n);
  std::vector<int> expected(n);
  for (int slot = 0; slot < n; ++slot) expected[slot] = old_value(n - 1, slot, n);
  EXPECT_TRUE(holds(scatter(zeros<int>({n}), order % n, order), expected));
  EXPECT_EQ(item(scatter(zeros<int>({n * n}), order * 0 + 5, order)(5)), n * n - 1);
}

}  // namespace
}  // namespace skel::test
