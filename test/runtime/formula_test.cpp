#include "runtime/plan/formula.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace skel::runtime {
namespace {

using enum FormulaOp;

constexpr std::int64_t lowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t highest = std::numeric_limits<std::int64_t>::max();

TEST(Formula, EveryOperationIsTotal) {
  const struct {
    FormulaOp op;
    std::int64_t a, b, result;
  } cases[] = {{Add, 2, -5, -3},           {Add, highest, 1, lowest},
               {Mul, -3, 7, -21},          {Mul, highest, 2, -2},
               {Div, -9, 4, -2},           {Div, 9, 0, 0},
               {Div, 9, -1, -9},           {Div, lowest, -1, lowest},
               {Min, -1, 1, -1},           {Max, -1, 1, 1},
               {Equal, 3, 3, 1},           {Equal, 3, 4, 0},
               {Less, -1, 0, 1},           {Less, 0, 0, 0},
               {CeilLog2, lowest, 0, 0},   {CeilLog2, 1, 0, 0},
               {CeilLog2, 4, 0, 2},        {CeilLog2, 5, 0, 3},
               {CeilLog2, highest, 0, 63}, {Reciprocal, 0, 32, 0},
               {Reciprocal, -3, 64, 0},    {Reciprocal, 3, 1000, 0}};
  for (const auto [op, a, b, result] : cases)
    EXPECT_EQ(apply(op, a, b), result) << "operation " << static_cast<int>(op) << " of " << a << " and " << b;
}

TEST(Formula, ReciprocalDividesExactly) {
  __extension__ using Wide = unsigned __int128;
  for (const int width : {32, 64}) {
    const std::int64_t most = highest >> (64 - width);
    std::vector<std::int64_t> divisors{most, most - 1, most / 2, most / 2 + 1, most / 2 + 2, most / 3};
    for (std::int64_t divisor = 1; divisor < 2000; ++divisor) divisors.push_back(divisor);
    for (const std::int64_t divisor : divisors) {
      const Wide multiplier = static_cast<std::uint64_t>(apply(Reciprocal, divisor, width));
      ASSERT_TRUE(multiplier >> width == 0) << divisor;
      // The error is greatest just below the last multiple.
      const std::int64_t last_multiple = most / divisor * divisor;
      for (const std::int64_t n :
           {std::int64_t{0}, divisor - 1, divisor, last_multiple - 1, last_multiple, most})
        ASSERT_EQ(static_cast<std::int64_t>(multiplier * 2 * n >> width >> apply(CeilLog2, divisor, 0)),
                  n / divisor)
            << n << " / " << divisor;
    }
  }
}

TEST(Formula, ResultsFollowParametersAndConstants) {
  const Formulas formulas{2, {10}, {{Mul, ValueId{0}, ValueId{2}}, {Add, ValueId{3}, ValueId{1}}}};
  std::vector<std::int64_t> values{4, 2};
  values.resize(formulas.value_count());
  formulas.evaluate(values);
  EXPECT_EQ(values, (std::vector<std::int64_t>{4, 2, 10, 40, 42}));
}

}  // namespace
}  // namespace skel::runtime
