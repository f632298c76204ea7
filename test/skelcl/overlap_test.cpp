// MapOverlap.

#include <algorithm>

#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

using detail::Padding;

/// Each offset has a weight of its own. `REACH` is a constant or a parameter.
constexpr const char* weighted = R"(
  int func(input_matrix_t m, int reach) {
    int total = 0;
    for (int dy = -REACH; dy <= REACH; ++dy)
      for (int dx = -REACH; dx <= REACH; ++dx) total += (10 * dy + dx + 1) * getData(m, dx, dy);
    return total;
  })";

Ints weighted_on_host(const Matrix<int>& m, int reach, Padding padding, int neutral) {
  const auto rows = static_cast<int>(m.rowCount());
  const auto columns = static_cast<int>(m.columnCount());
  Ints totals(m.size().elemCount());
  for (int i = 0; i < rows * columns; ++i) {
    for (int dy = -reach; dy <= reach; ++dy) {
      for (int dx = -reach; dx <= reach; ++dx) {
        const int y = std::clamp(i / columns + dy, 0, rows - 1);
        const int x = std::clamp(i % columns + dx, 0, columns - 1);
        const bool is_outside = y != i / columns + dy || x != i % columns + dx;
        totals[i] += (10 * dy + dx + 1) * (is_outside && padding == Padding::NEUTRAL ? neutral : m[y][x]);
      }
    }
  }
  return totals;
}

SKEL_CORE_TEST(SkelClOverlap, TheFirstOffsetIsAlongTheRow) {
  const Session session;
  const Matrix<int> row(Ints{5, 6, 7}, 3);
  const MapOverlap<float(int)> left("float func(input_matrix_t m) { return getData(m, -1, 0) / 2; }");
  Matrix<float> output({9, 9});
  EXPECT_EQ(values_of(left(out(output), row)), (std::vector{2.0f, 2.0f, 3.0f}));
  EXPECT_EQ(output.size(), row.size());
  EXPECT_EQ(row.distribution(), detail::OLDistribution<Matrix<int>>());
  EXPECT_TRUE(left(Matrix<int>()).empty());
  EXPECT_TRUE(throws<skel::ArgumentError>([&] { left(below(3)); }, {"Vector", "pointer to the centre"}));
}

SKEL_TEST(SkelClOverlap, PadsAnyShapeWithKnownAndUnknownOffsets) {
  const Session session;
  for (const std::string reach : {"2", "reach"}) {
    for (const Padding padding : {Padding::NEAREST, Padding::NEUTRAL}) {
      const MapOverlap<int(int)> blur("#define REACH " + reach + weighted, 2, padding, -3);
      for (const MatrixSize size : {MatrixSize(3, 2), MatrixSize(37, 71)}) {
        Matrix<int> image(size);
        for (int i = 0; int& value : image) value = i++ * 7 % 23;
        EXPECT_EQ(values_of(blur(image, 2)), weighted_on_host(image, 2, padding, -3)) << reach;
      }
    }
  }
}

SKEL_TEST(SkelClOverlap, HalosFollowTheDataOnSeveralDevices) {
  const Session session(3);
  const MapOverlap<int(int)> down("int func(input_matrix_t m) { return getData(m, 0, -1); }", 1,
                                  Padding::NEUTRAL, 9);
  const MapOverlap<int(int)> up(
      "int func(input_matrix_t m, __global int* by) { return getData(m, 0, by[0]); }", 3);
  const MapOverlap<int(int)> tell(
      "int func(input_matrix_t m) { return 10 * getData(m, 0, 1) + skelcl_get_device_id(); }");
  Matrix<int> column(Ints{1, 2, 3, 4, 5}, 1);
  column = down(down(column));
  EXPECT_EQ(values_of(column), (Ints{9, 9, 1, 2, 3}));
  column[4][0] = 7;
  EXPECT_EQ(values_of(up(column, vector_of({3}))), (Ints{2, 7, 7, 7, 7}));
  EXPECT_EQ(values_of(tell(column)), (Ints{90, 11, 22, 72, 72}));
}

SKEL_TEST(SkelClOverlap, FusesWithTheMapsAroundIt) {
  const Session session(1);
  const Map<int(int)> twice("int func(int a) { return 2 * a; }");
  const MapOverlap<int(int)> slope(
      "int func(input_matrix_t m) { return getData(m, 1, 0) - getData(m, -1, 0); }");
  skel::reset_stats();
  EXPECT_EQ(values_of(twice(slope(twice(Matrix<int>(Ints{1, 2, 4, 8}, 4))))), (Ints{4, 12, 24, 16}));
  EXPECT_EQ(skel::stats().launches, 1);
}

SKEL_TEST(SkelClOverlap, AVectorsWindowMayBeInAnyAddressSpace) {
  const Session session;
  const Vector<int> input = vector_of({1, 2, 3, 4, 5});
  for (const std::string space : {"", "__global", "__local", "__constant"}) {
    const std::string start = "int func(" + space + " const int* p";
    const MapOverlap<int(int)> known(start + ") { return 10 * p[-1] + p[2]; }", 2, Padding::NEUTRAL, 7);
    EXPECT_EQ(values_of(known(input)), (Ints{73, 14, 25, 37, 47})) << space;
    const MapOverlap<int(int)> unknown(start + ", int by) { return p[by]; }", 2);
    EXPECT_EQ(values_of(unknown(input, -2)), (Ints{1, 1, 1, 2, 3})) << space;
  }
  const MapOverlap<int(int)> both(
      "int func(local int* p, local int* own) { own[get_local_id(0)] = p[1]; return own[get_local_id(0)]; }");
  EXPECT_EQ(values_of(both(input, local(256 * sizeof(int)))), (Ints{2, 3, 4, 5, 5}));
}

SKEL_TEST(SkelClOverlap, TakesStructsAndHasSideEffects) {
  const Session session(1);
  struct Cell {
    short age;
    char kind;
  };
  const std::string cell = "typedef struct { short age; char kind; } Cell;";
  const Matrix<Cell> cells({2, 2}, {1, 2});
  const MapOverlap<int(Cell)> known(cell + "int func(input_matrix_t m) { return getData(m, 1, 0).kind; }", 1,
                                    Padding::NEUTRAL, {3, 4});
  EXPECT_EQ(values_of(known(cells)), (Ints{2, 4, 2, 4}));
  const MapOverlap<Cell(Cell)> counted(
      cell +
          "Cell func(input_matrix_t m, __global int* calls) { atomic_inc(calls); return getData(m, -1, 1); }",
      1, Padding::NEUTRAL, {3, 4});
  Vector<int> calls(1);
  Ints ages;
  for (const Cell& moved : counted(cells, out(calls))) ages.push_back(moved.age);
  EXPECT_EQ(ages, (Ints{3, 1, 3, 3}));
  EXPECT_EQ(calls.front(), 4);
}

}  // namespace
}  // namespace skelcl::test
