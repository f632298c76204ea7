// What skeletons see of containers whose parts are missing, have halos or are still to be combined.

#include <functional>

#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

using detail::globalDeviceList;
using detail::Padding;
using skel::ArgumentError;

const char* const add = "int func(int a, int b) { return a + b; }";
const char* const increment = "int func(int a) { return a + 1; }";

/// Reads as three threes, of which each device has counted some.
template <class Container>
Container histogram(Container bins) {
  distribution::setCopy(bins, std::plus<>());
  Map<void(int)>("void func(int a, __global int* bins) { atomic_inc(bins + a % 3); }")(below(9), out(bins));
  return bins;
}
Vector<int> histogram() { return histogram(Vector<int>(3)); }

SKEL_CORE_TEST(SkelClParts, ADeviceWithNoPartReadsTheWholeContainer) {
  const Session session(2);
  const Map<int(int)> recorded("int func(int a, __global int* sum) { return 60 * a / sum[0]; }");
  const Map<int(int)> launched(
      "int func(int a, __global int* sum, __global int* calls) { atomic_inc(calls); return 60 * a / sum[0]; "
      "}");
  const Vector<int> model;
  const std::vector<detail::Distribution<Vector<int>>> layouts{
      {},
      *distribution::Single(model, globalDeviceList[1]),
      *distribution::Block(model),
      detail::CopyDistribution<Vector<int>>({globalDeviceList[1]}),
      detail::OLDistribution<Vector<int>>(1, Padding::NEUTRAL, -1)};
  for (const auto& layout : layouts) {
    const Vector<int> terms = below(4);
    terms.setDistribution(layout);
    const Vector<int> sum = Reduce<int(int)>(add)(terms);
    Vector<int> calls(1);
    EXPECT_EQ(values_of(recorded(below(4), sum)), (Ints{0, 10, 20, 30}));
    EXPECT_EQ(values_of(launched(below(4), sum, out(calls))), (Ints{0, 10, 20, 30}));
    EXPECT_EQ(sum.distribution(), terms.distribution());
  }

  const Matrix<int> table(Ints{1, 2, 3, 4}, 2);
  distribution::setSingle(table, globalDeviceList[1]);
  const Map<int(int)> row(
      "int func(int a, int_matrix_t m, int_matrix_t seen) { set(seen, 0, a, 1); return get(m, 1, a); }");
  Matrix<int> seen({1, 2});
  EXPECT_EQ(values_of(row(below(2), table, out(seen))), (Ints{3, 4}));
  const Reduce<int(int)> modular("int func(int a, int b, int_matrix_t m) { return (a + b) % get(m, 1, 1); }");
  EXPECT_EQ(modular(below(4), table).front(), 2);
}

SKEL_CORE_TEST(SkelClParts, WritingWhereThereIsNoPartNeedsAGuard) {
  const Session session(2);
  Vector<int> target(4, 9);
  distribution::setSingle(target);
  const Map<void(int)> blind("void func(int a, __global int* target) { target[a] = a; }");
  EXPECT_TRUE(throws<ArgumentError>([&] { blind(below(4), out(target)); },
                                    {"parameter 2, target", "device 1", "setCopy"}));
  target.dataOnDeviceModified();
  EXPECT_EQ(values_of(target), (Ints{9, 9, 9, 9}));
  Vector<int> one(1);
  distribution::setBlock(one);
  EXPECT_TRUE(throws<ArgumentError>([&] { blind(Vector<int>(2), out(one)); }, {"device 0"}));
  blind(Vector<int>(1), out(one));
  Matrix<int> table({1, 4});
  distribution::setSingle(table);
  const Map<void(int)> setter("void func(int a, int_matrix_t m) { set(m, 0, a, a); }");
  EXPECT_TRUE(throws<ArgumentError>([&] { setter(below(4), out(table)); }, {"parameter 2, m"}));

  Map<void(int)>("void func(int a, __global int* t) { if (skelcl_get_device_id() == 0) t[a] = a; }")(
      below(4), out(target));
  EXPECT_EQ(values_of(target), (Ints{0, 1, 9, 9}));
  Map<void(int)>("void func(int a, uint n, __global int* t) { if (a < n) t[a] += 5; }")(
      below(4), target.sizes(), out(target));
  EXPECT_EQ(values_of(target), (Ints{5, 6, 9, 9}));
}

SKEL_CORE_TEST(SkelClParts, AnArgumentHasTheHalosThatItsSizesCount) {
  const Session session(2);
  Vector<int> padded = vector_of({1, 2, 3, 4});
  distribution::setOL(padded);
  const Map<int(int)> recorded("int func(int a, __global int* p, uint n) { return p[a % n]; }");
  const Map<int(int)> launched(
      "int func(int a, __global int* p, uint n) { return p[get_global_id(0) % n]; }");
  const auto has_parts = [&](const Ints& parts) {
    const Vector<int> places = below(static_cast<int>(parts.size()));
    EXPECT_EQ(values_of(recorded(places, padded, padded.sizes())), parts);
    EXPECT_EQ(values_of(launched(places, padded, padded.sizes())), parts);
  };
  has_parts({1, 1, 2, 3, 2, 3, 4, 4});
  Map<void(int)>("void func(int a, __global int* p) { p[get_global_id(0)] = 10 + a; }")(below(8),
                                                                                        out(padded));
  has_parts({11, 11, 12, 15, 12, 15, 16, 16});
  padded.setDistribution(detail::OLDistribution<Vector<int>>(2, Padding::NEUTRAL, -1));
  has_parts({-1, -1, 11, 12, 15, 16, 11, 12, 15, 16, -1, -1});
  distribution::setBlock(padded);
  has_parts({11, 12, 15, 16});
  EXPECT_EQ(values_of(padded), (Ints{11, 12, 15, 16}));
}

SKEL_CORE_TEST(SkelClParts, AMatrixArgumentsRowsCountFromItsHalo) {
  const Session session;
  Matrix<int> table(Ints{1, 2, 3, 4}, 2);
  table.setDistribution(detail::OLDistribution<Matrix<int>>(1, Padding::NEUTRAL, 9));
  Map<void(IndexPoint)>(R"(void func(IndexPoint p, int_matrix_t m) {
    if (p.y == 0) get(m, 1, p.x) += 10 * get(m, 0, p.x);
  })")(IndexMatrix(table.size()), out(table));
  EXPECT_EQ(values_of(table), (Ints{91, 92, 3, 4}));
}

SKEL_CORE_TEST(SkelClParts, CopiesAreCombinedBeforeTheirFunctionIsLost) {
  const Session session;
  Vector<int> larger(4, 9);
  Map<int(int)>{increment}(out(larger), histogram());
  EXPECT_EQ(values_of(larger), (Ints{4, 4, 4, 9}));
  EXPECT_EQ(values_of(Map<float(int)>("float func(int a) { return a; }")(histogram())),
            (std::vector<float>{3, 3, 3}));
  EXPECT_EQ(values_of(Zip<int(int, int)>(add)(below(3), histogram())), (Ints{3, 4, 5}));
  EXPECT_EQ(values_of(Scan<int(int)>(add)(histogram())), (Ints{0, 3, 6}));

  const Vector<int> plain = histogram();
  distribution::setCopy(plain);
  EXPECT_EQ(values_of(plain), (Ints{3, 3, 3}));
  Vector<int> output = histogram();
  const Vector<int> input = below(1);
  distribution::setCopy(input);
  Map<int(int)>{increment}(out(output), input);
  EXPECT_EQ(values_of(output), (Ints{1, 3, 3}));

  const AllPairs<int(int, int)> product(Reduce<int(int)>{add},
                                        Zip<int(int, int)>("int func(int a, int b) { return a * b; }"));
  EXPECT_EQ(values_of(product(histogram(Matrix<int>({1, 3})), histogram(Matrix<int>({3, 1})))), Ints{27});
}

SKEL_CORE_TEST(SkelClParts, AResultLikeItsInputTakesTheCombineFunction) {
  const Session session(2);
  EXPECT_EQ(values_of(Map<int(int)>(increment)(histogram())), (Ints{5, 5, 5}));
  EXPECT_EQ(values_of(Zip<int(int, int)>(add)(histogram(), histogram())), (Ints{6, 6, 6}));
  const Vector<int> bins = histogram();
  distribution::setCopy(bins, std::plus<>());
  EXPECT_EQ(values_of(histogram(bins)), (Ints{6, 6, 6}));
}

SKEL_CORE_TEST(SkelClParts, AContainerTakesItsSizeFromAModifiedHostBuffer) {
  const Session session;
  const Map<int(int)> map(increment);
  Vector<int> vector = map(below(2));
  vector.copyDataToHost();
  vector.hostBuffer().push_back(7);
  vector.hostBuffer().push_back(8);
  vector.dataOnHostModified();
  vector = map(vector);
  EXPECT_EQ(values_of(Vector<int>(vector)), (Ints{2, 3, 8, 9}));
  EXPECT_EQ(vector.hostBuffer().size(), 4);
  vector.hostBuffer() = {5};
  vector.dataOnHostModified();
  EXPECT_EQ(values_of(map(vector)), Ints{6});
  map(out(vector), below(3));
  EXPECT_EQ(vector.hostBuffer().size(), 3);
  vector.hostBuffer().clear();
  vector.dataOnHostModified();
  EXPECT_TRUE(vector.empty());

  vector = below(3);
  vector.hostBuffer().pop_back();
  EXPECT_TRUE(throws<ArgumentError>([&] { map(vector); }, {"3 elements to 2", "dataOnHostModified"}));

  const Matrix<int> matrix({1, 2}, 1);
  matrix.hostBuffer().push_back(5);
  matrix.dataOnHostModified();
  EXPECT_EQ(matrix.size(), MatrixSize(2, 2));
  EXPECT_EQ(values_of(map(matrix)), (Ints{2, 2, 6, 1}));
}

}  // namespace
}  // namespace skelcl::test
