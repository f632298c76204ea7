// Reduce, Scan and AllPairs.

#include <array>

#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

const char* const add = "int func(int a, int b) { return a + b; }";
const char* const multiply = "int func(int a, int b) { return a * b; }";

SKEL_TEST(SkelClReduce, TheIdentityEntersOnlyAnEmptyResult) {
  const Session session;
  const Reduce<int(int)> product(multiply);
  const Vector<int> factors = vector_of({2, 3, 7});
  EXPECT_EQ(values_of(product(factors)), Ints{42});
  EXPECT_EQ(factors.distribution(), detail::SingleDistribution<Vector<int>>());
  EXPECT_EQ(values_of(product(vector_of({5}))), Ints{5});
  const Reduce<int(int)> least("#define NONE 77\nint least(int a, int b) { return min(a, b); }", "NONE + 1",
                               "least");
  EXPECT_EQ(values_of(least(Vector<int>(100'003, 99))), Ints{99});
  EXPECT_EQ(values_of(least(Vector<int>())), Ints{78});
  EXPECT_EQ(least.id(), "NONE + 1");
  EXPECT_EQ(least.func(), "least");
  EXPECT_EQ(product.source(), multiply);

  // It would never end on a zero.
  const Reduce<int(int)> divisor(
      "int func(int a, int b) { while (a != b) if (a > b) a -= b; else b -= a; return a; }");
  Vector<int> multiples(1001, 18);
  multiples[1000] = 24;
  Vector<int> output(3, 9);
  EXPECT_EQ(values_of(divisor(out(output), multiples)), (Ints{6, 9, 9}));
}

SKEL_TEST(SkelClReduce, TakesAnyDistributionAndArguments) {
  const Session session(3);
  const Reduce<int(int)> sum(add);
  const Vector<int> numbers = below(1001);
  distribution::setBlock(numbers);
  EXPECT_EQ(values_of(sum(numbers)), Ints{500'500});
  const Reduce<int(int)> modular(
      "int func(int a, int b, int m, __global int* n) { return (a + b) % (m + n[1]); }");
  EXPECT_EQ(values_of(modular(numbers, 96, below(2))), Ints{500'500 % 97});
  distribution::setCopy(numbers, std::plus<>());
  EXPECT_EQ(values_of(sum(numbers)), Ints{500'500});
  const Vector<int> few = vector_of({4, 5});
  distribution::setBlock(few);
  EXPECT_EQ(values_of(Reduce<int(int)>(multiply)(few)), Ints{20});
}

SKEL_CORE_TEST(SkelClReduce, ZipIntoReduceStoresNoIntermediate) {
  const Session session;
  const int n = 1 << 20;
  const Vector<int> left(n, 2);
  const Vector<int> right(n, 3);
  for (const Vector<int>* input : {&left, &right}) {
    distribution::setBlock(*input);
    input->copyDataToDevices();
  }
  skel::reset_stats();
  const auto held = skel::stats().peak_bytes;
  EXPECT_EQ(Reduce<int(int)>(add)(Zip<int(int, int)>(multiply)(left, right)).front(), 6 * n);
  EXPECT_LT(skel::stats().peak_bytes - held, n / 8);
  EXPECT_LT(skel::stats().bytes_copied, 1024);
}

SKEL_CORE_TEST(SkelClScan, IsExclusiveAndKeepsTheOrder) {
  const Session session;
  const Vector<int> input = vector_of({3, 1, 4});
  EXPECT_EQ(values_of(Scan<int(int)>(add)(input)), (Ints{0, 3, 4}));
  EXPECT_EQ(input.distribution(), detail::SingleDistribution<Vector<int>>());
  Vector<int> output(4, 9);
  EXPECT_EQ(values_of(Scan<int(int)>(multiply, "3 - 2")(out(output), input)), (Ints{1, 3, 3, 9}));
  EXPECT_TRUE(Scan<int(int)>(add)(Vector<int>()).empty());
  EXPECT_TRUE(
      throws<skel::CompileError>([] { Scan<int(int)>(add, "nothing"); }, {"<identity>:1:1", "nothing"}));

  const int n = 50'001;
  Vector<int> sparse(n);
  for (int i = 0; i < n; i += 1000) sparse[i] = i + 1;
  distribution::setBlock(sparse);
  const Scan<int(int)> latest("int func(int a, int b, int blank) { return b == blank ? a : b; }");
  Ints expected(n);
  for (int i = 1; i < n; ++i) expected[i] = (i - 1) / 1000 * 1000 + 1;
  EXPECT_EQ(values_of(latest(sparse, 0)), expected);
}

SKEL_TEST(SkelClScan, ReducesAndScansStructsAndVectors) {
  const Session session;
  struct Line {
    int slope;
    int offset;
  };
  const Scan<Line(Line)> compose(R"(
    typedef struct { int slope, offset; } Line;
    Line func(Line f, Line g) { Line h = {f.slope * g.slope, g.slope * f.offset + g.offset}; return h; })",
                                 "{1, 0}");
  const Vector<Line> lines = compose(Vector<Line>(4, {2, 1}));
  EXPECT_EQ(lines[0].slope, 1);
  EXPECT_EQ(lines[3].slope, 8);
  EXPECT_EQ(lines[3].offset, 7);

  const char* const wide = "long16 func(long16 a, long16 b) { return a + b; }";
  long16 each{1};
  each.sf = 2;
  const Vector<long16> many(5000, each);
  EXPECT_EQ(Reduce<long16(long16)>(wide)(many).front().sf, 10'000);
  EXPECT_EQ(Scan<long16(long16)>(wide)(many).back().sf, 9998);
}

SKEL_TEST(SkelClReduce, ElementsHaveALimit) {
  const Session session;
  using Row = std::array<int, 17>;
  const Reduce<Row(Row)> first("typedef struct { int n[17]; } Row; Row func(Row a, Row b) { return a; }");
  EXPECT_TRUE(throws<skel::ArgumentError>([&] { first(Vector<Row>(2)); }, {"68 bytes", "is 64"}));
}

SKEL_TEST(SkelClReduce, RefusesSideEffects) {
  const Session session;
  Vector<int> calls(1);
  const Reduce<int(int)> counted("int func(int a, int b, __global int* calls) { ++*calls; return a + b; }");
  EXPECT_TRUE(throws<skel::CompileError>([&] { counted(below(3), out(calls)); }, {"Reduce", "writes"}));
}

Matrix<int> table(std::size_t rows, std::size_t columns) {
  Matrix<int> values({rows, columns});
  for (int i = 0; int& value : values) value = i++ * 7 % 11;
  return values;
}

template <class Step>
Ints folded(const Matrix<int>& left, const Matrix<int>& right, int identity, Step step) {
  Ints results;
  for (std::size_t i = 0; i < left.rowCount(); ++i) {
    for (std::size_t j = 0; j < right.columnCount(); ++j) {
      int total = identity;
      for (std::size_t k = 0; k < left.columnCount(); ++k) total = step(total, left({i, k}), right({k, j}));
      results.push_back(total);
    }
  }
  return results;
}

SKEL_TEST(SkelClAllPairs, FoldsFromTheIdentityInOrder) {
  const Session session;
  const AllPairs<int(int, int)> pairs(
      Reduce<int(int)>("int func(int a, int b, int c) { return (3 * a + b + c) & 1023; }", "5"),
      Zip<int(int, int)>("int func(int a, int b, int c) { return a * c - b; }"));
  const auto step = [](int total, int a, int b) { return (3 * total + a * 2 - b + 1) & 1023; };
  for (const auto [rows, depth, columns] :
       {std::array<std::size_t, 3>{3, 1, 2}, {2, 0, 3}, {0, 2, 3}, {67, 300, 130}}) {
    const Matrix<int> left = table(rows, depth);
    const Matrix<int> right = table(depth, columns);
    Matrix<int> output({100, 100});
    pairs(out(output), left, right, 1, 2);
    EXPECT_EQ(output.size(), MatrixSize(rows, columns));
    EXPECT_EQ(values_of(output), folded(left, right, 5, step));
    EXPECT_EQ(left.distribution(), detail::BlockDistribution<Matrix<int>>());
    EXPECT_EQ(right.distribution(), detail::CopyDistribution<Matrix<int>>());
  }
  EXPECT_TRUE(
      throws<skel::ShapeError>([&] { pairs(table(2, 3), table(2, 3), 1, 2); }, {"3 columns", "2 rows"}));
}

SKEL_CORE_TEST(SkelClAllPairs, TextReadsARowAndAColumn) {
  const Session session(2);
  const AllPairs<int(int, int)> product(R"(
    int func(lmatrix_t* l, rmatrix_t* r, const unsigned int d, int start) {
      for (int k = 0; k < d; ++k) start += getElementFromRow(l, k) * getElementFromColumn(r, k);
      return start;
    })");
  const auto step = [](int total, int a, int b) { return total + a * b; };
  const Matrix<int> left = table(5, 19);
  const Matrix<int> right = table(19, 35);
  distribution::setBlock(right);
  EXPECT_EQ(values_of(product(left, right, 4)), folded(left, right, 4, step));
  const Matrix<int> square = table(3, 3);
  EXPECT_EQ(values_of(product(square, square, 0)), folded(square, square, 0, step));
  left.setDistribution(detail::SingleDistribution<Matrix<int>>(detail::globalDeviceList[1]));
  distribution::setSingle(right);
  EXPECT_EQ(values_of(product(left, right, 0)), folded(left, right, 0, step));

  const AllPairs<int(int, int)> ids(
      "int func(lmatrix_t* l, rmatrix_t* r, uint d) { return 10 * get_global_id(1) + get_global_id(0) + d; "
      "}");
  const Matrix<int> rows = table(2, 0);
  distribution::setSingle(rows);
  EXPECT_EQ(values_of(ids(rows, table(0, 2))), (Ints{0, 1, 10, 11}));
}

}  // namespace
}  // namespace skelcl::test
