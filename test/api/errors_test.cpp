#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "test/support/checks.hpp"
#include "test/support/device_test.hpp"

namespace skel::test {
namespace {

static_assert(std::is_base_of_v<std::runtime_error, Error>);

SKEL_TEST(Errors, ShapesThatDoNotBroadcastThrowAtTheOperator) {
  const Array a = zeros<float>({2, 3});
  const Array b = zeros<float>({4});
  EXPECT_TRUE(throws<ShapeError>([&] { a + b; }, {"operator+", "{2, 3}", "{4}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { eval((a + 1) < (b * 2)); }, {"operator<", "{2, 3}", "{4}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { select(a > 0, 1, b); }, {"select"}));
  EXPECT_TRUE(throws<ShapeError>([&] { clamp(a, 0, b); }, {"clamp"}));
  EXPECT_TRUE(throws<ShapeError>([&] { dot(a, b); }, {"dot"}));
  EXPECT_TRUE(throws<ShapeError>([&] { b + Array<float>{}; }, {"{4}", "{0}"}));
}

SKEL_TEST(Errors, ImpossibleShapes) {
  constexpr std::int64_t large = std::int64_t{1} << 32;
  EXPECT_TRUE(throws<ShapeError>([] { zeros<float>({2, -1}); }, {"zeros", "{2, -1}", "negative"}));
  EXPECT_TRUE(throws<ShapeError>([] { ones<bool>({large, large}); }, {"ones", "overflows"}));
  EXPECT_TRUE(throws<ShapeError>([] { zeros<double>({large, large / 8}); }, {"overflows"}));
  EXPECT_TRUE(
      throws<ShapeError>([] { iota(large) + iota(large)(all, newaxis); }, {"operator+", "overflows"}));
  EXPECT_TRUE(throws<ShapeError>([] { eval(cast<double>(zeros<bool>({large, large / 8}))); }, {"overflows"}));
  EXPECT_TRUE(
      throws<ShapeError>([] { broadcast_to(iota(1), {large, large}); }, {"broadcast_to", "overflows"}));
  const Array longest = zeros<bool>({INT64_MAX});
  EXPECT_THROW(concat({longest, longest}), ShapeError);
  EXPECT_THROW(pad(longest, {1}, border::clamp), ShapeError);
  EXPECT_THROW(iota<int>(-1), ShapeError);
  EXPECT_THROW(linspace(0.0, 1.0, -1), ShapeError);
}

SKEL_TEST(Errors, AtMostEightAxes) {
  const Array x = zeros<int>({1, 1, 1, 1, 1, 1, 1, 1});
  EXPECT_THROW(zeros<int>({1, 1, 1, 1, 1, 1, 1, 1, 1}), ShapeError);
  EXPECT_TRUE(throws<ShapeError>([&] { x(newaxis); }, {"9 axes"}));
  EXPECT_TRUE(throws<ShapeError>([&] { stack({x, x}); }, {"stack", "9 axes"}));
  EXPECT_THROW(sum(x, std::vector(100, 0)), ShapeError);
  EXPECT_EQ(x(0, newaxis).rank(), 8);
}

SKEL_TEST(Errors, WrongSizesOnTheHost) {
  std::vector<int> three(3);
  const Array<int> x{1, 2};
  EXPECT_TRUE(throws<ShapeError>([&] { array(three, {2, 2}); }, {"array", "{2, 2}", "3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { borrow(three, {2}); }, {"borrow"}));
  EXPECT_TRUE(throws<ShapeError>([&] { copy_to(x, three); }, {"copy_to", "{2}", "3"}));
  EXPECT_TRUE(throws<ShapeError>([&] { item(x); }, {"item", "{2}"}));
  EXPECT_THROW(item(Array<int>{}), ShapeError);
}

SKEL_TEST(Errors, BadIndices) {
  Array x = zeros<int>({2, 3});
  EXPECT_TRUE(throws<IndexError>([&] { x(2); }, {"index 2", "axis 0", "{2, 3}"}));
  EXPECT_TRUE(throws<IndexError>([&] { x(all, -4); }, {"index -4", "axis 1"}));
  EXPECT_TRUE(throws<IndexError>([&] { x.set({0, 3}, 1); }, {"set", "index 3"}));
  EXPECT_THROW(x(INT64_MIN), IndexError);
  EXPECT_TRUE(throws<ShapeError>([&] { x(0, 0, all); }, {"3 indices", "{2, 3}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { x(range(0, 1, 0)); }, {"step 0"}));
  EXPECT_TRUE(throws<ShapeError>([&] { x.set({0}, iota<int>(2)); }, {"set", "{2}", "{3}"}));
  EXPECT_THROW(x.set({0}, x), ShapeError);
  EXPECT_TRUE(holds(x, {2, 3}, std::vector(6, 0)));
}

SKEL_TEST(Errors, BadAxes) {
  const Array x = zeros<float>({2, 3});
  EXPECT_TRUE(throws<ShapeError>([&] { sum(x, 2); }, {"sum", "axis 2", "{2, 3}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { variance(x, {1, -1}); }, {"variance", "repeated"}));
  EXPECT_TRUE(throws<ShapeError>([&] { transpose(x, {0}); }, {"transpose", "one for each axis"}));
  EXPECT_TRUE(throws<ShapeError>([&] { transpose(x, {0, 0}); }, {"transpose", "repeated"}));
  EXPECT_TRUE(throws<ShapeError>([&] { reverse(x, -3); }, {"reverse"}));
  EXPECT_TRUE(throws<ShapeError>([&] { diff(sum(x)); }, {"diff", "rank 0"}));
  EXPECT_TRUE(throws<ShapeError>([&] { concat({x, x}, 2); }, {"concat"}));
  EXPECT_TRUE(throws<ShapeError>([&] { stack({x, x}, 3); }, {"stack"}));
  EXPECT_THROW(sum(x, std::int64_t{1} << 32), ShapeError);
}

SKEL_TEST(Errors, ViewsThatDoNotFit) {
  const Array x = zeros<float>({2, 3});
  EXPECT_TRUE(throws<ShapeError>([&] { reshape(x, {4, -1}); }, {"reshape", "{2, 3}", "{4, -1}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { reshape(x, {-1, -1}); }, {"only one"}));
  EXPECT_THROW(reshape(x, {-2, -3}), ShapeError);
  EXPECT_THROW(reshape(Array<int>{}, {0, -1}), ShapeError);
  EXPECT_TRUE(throws<ShapeError>([&] { broadcast_to(x, {2, 1}); }, {"broadcast_to", "{2, 3}", "{2, 1}"}));
  EXPECT_THROW(broadcast_to(x(newaxis), {2, 3}), ShapeError);
  EXPECT_TRUE(throws<ShapeError>([&] { concat({x, transpose(x)}); }, {"concat", "{2, 3}", "{3, 2}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { concat({sum(x), sum(x)}); }, {"use stack"}));
  EXPECT_TRUE(throws<ShapeError>([&] { stack({x, x(0)}); }, {"stack", "{2, 3}", "{3}"}));
  EXPECT_TRUE(throws<ShapeError>([] { concat(std::vector<Array<int>>{}); }, {"at least one"}));
  EXPECT_TRUE(throws<ShapeError>([&] { shift(x, {1}, border::wrap); }, {"shift", "{2, 3}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { pad(x, {1, -1}, border::wrap); }, {"pad", "negative"}));
  EXPECT_TRUE(throws<ShapeError>([] { pad(Array<int>{}, {1}, border::clamp); }, {"border::constant"}));
}

}  // namespace
}  // namespace skel::test
