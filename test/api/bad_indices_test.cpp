#include <cstdint>
#include <tuple>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

// How far a bad index reaches, and what following it costs.
namespace skel::test {
namespace {

SKEL_TEST(BadIndices, ALogicalOperatorGuardsItsSecondOperand) {
  const Array<int> sorted{1, 3, 5};
  const auto search = [&](auto key) {
    const auto is_before = [&](auto i) { return i < 3 && at(sorted, i) < key; };
    return std::get<0>(while_loop(is_before, [](auto i) { return i + 1; }, 0));
  };
  EXPECT_TRUE(holds(map(search, Array<int>{0, 4, 9}), {0, 2, 3}));
  const Array<int> i{2, 3};
  EXPECT_TRUE(holds(i > 2 || take(sorted, i) == 0, {false, true}));
  EXPECT_THROW(to_vector(i > 2 && take(sorted, i) == 0), IndexError);
  EXPECT_THROW(to_vector(take(sorted, i) == 0 || i > 2), IndexError);
}

SKEL_TEST(BadIndices, RereadingNarrowElementsDoesNotSpoilThem) {
  const Array i = iota<int>(256) + 1;
  const Array bytes = take(counting<std::uint8_t>({256}), i);
  for (int read = 0; read < 6; ++read) EXPECT_EQ(item(sum(cast<int>(select(i < 256, bytes, 0)))), 32640);
  EXPECT_THROW(to_vector(bytes), IndexError);
}

SKEL_TEST(BadIndices, ExplainDoesNotShowChecksAsTheUsersWork) {
  SKEL_SKIP_ON_REFERENCE();
  const std::string text = explain(take(counting<float>({9}), Array<int>{1, 2, 4}) + 1);
  EXPECT_TRUE(mentions(text, {"map_add", "fuses add, checks for bad indices, gather\n"}));
}

SKEL_TEST(BadIndices, PositionsThatSkelFoundNeedNoChecks) {
  const Array x = array({3, 1, 2, 0, 5, 9}, {2, 3});
  const Array labels = argmax(x, 1);
  eval(labels);
  const Array taken = take(Array<int>{7, 8, 9}, labels);
  const Array counts = bincount(labels, 3);
  const Array sums = scatter_add(zeros<int>({3}), argsort(x(0)), x(1));
  if (!on("reference")) {
    EXPECT_FALSE(mentions(explain(taken, counts, sums), {"bad indices"}));
  }
  EXPECT_TRUE(holds(taken, {7, 9}));
  EXPECT_TRUE(holds(counts, {1, 0, 1}));
  EXPECT_TRUE(holds(sums, {9, 0, 5}));
  EXPECT_THROW(to_vector(take(Array<int>{7, 8}, labels)), IndexError);
  EXPECT_THROW(to_vector(bincount(labels, 2)), IndexError);
}

SKEL_TEST(BadIndices, SpoiledPositionsStillSpoilWhatTheyIndex) {
  const Array<int> x{4, 5, 6};
  const Array order = argsort(take(x, Array<int>{0, 7, 1}));
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_THROW(to_vector(take(x, order)), IndexError);
    EXPECT_THROW(to_vector(bincount(order, 3)), IndexError);
    EXPECT_THROW(to_vector(scatter(x, order, x)), IndexError);
    EXPECT_THROW(to_vector(scatter_add(x, order, x)), IndexError);
  }
}

SKEL_TEST(BadIndices, TheHostForgetsAStatusThatIsGood) {
  if (!on("cpu")) GTEST_SKIP() << "elsewhere a status is known only once its array is read";
  const Array x = take(counting<float>({9}), Array<int>{1, 2, 4});
  eval(x);
  reset_stats();
  EXPECT_TRUE(holds(cumsum(x), {1, 3, 7}));
  EXPECT_TRUE(are_launches(stats().launches, 1, 2));
}

}  // namespace
}  // namespace skel::test
