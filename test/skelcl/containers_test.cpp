#include <array>
#include <skel/skelcl.hpp>
#include <stdexcept>

#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

struct Pixel {
  Pixel() = default;
  explicit Pixel(int grey) : r(grey), g(grey + 1), b(grey + 2) {}
  bool operator==(const Pixel&) const = default;

  unsigned char r = 0, g = 0, b = 0;
};

/// Leaves the values on the devices alone, and spoils the host's.
template <class Container>
Container only_on_devices(Container container) {
  if (!container.distribution().isValid()) distribution::setBlock(container);
  container.dataOnDeviceModified();
  std::ranges::fill(container.hostBuffer(), typename Container::value_type());
  return container;
}

Vector<int> on_devices(const Ints& values) {
  return only_on_devices(Vector<int>(values.begin(), values.end()));
}

SKEL_TEST(Vector, IsBuiltFromACountOrARange) {
  EXPECT_TRUE(Vector<int>().empty());
  EXPECT_EQ(Vector<int>{8}.size(), 8U);
  EXPECT_EQ(values_of(Vector<int>(3, 9)), (Ints{9, 9, 9}));
  const std::array values{1, 2, 3};
  const Vector<int> vector(values.begin(), values.end());
  EXPECT_EQ((Ints{vector.front(), vector[1], vector.back(), vector.at(2)}), (Ints{1, 2, 3, 3}));
  EXPECT_THROW(vector.at(3), std::out_of_range);
  EXPECT_FALSE(vector.distribution().isValid());
  static_assert(std::is_same_v<Vector<int>::iterator, Ints::iterator> &&
                std::is_convertible_v<int, Vector<float>>);
}

SKEL_TEST(Vector, EditsAreRightWhenTheDataIsOnDevices) {
  const Session session;
  const Ints start{1, 2, 3, 4, 5};
  const auto check = [&](const auto& edit) {
    Vector<int> vector = on_devices(start);
    Ints model = start;
    edit(vector);
    edit(model);
    EXPECT_EQ(vector.size(), model.size());
    EXPECT_GE(vector.capacity(), model.size());
    EXPECT_EQ(values_of(only_on_devices(vector)), model);
  };
  check([](auto& x) { x.resize(7, 9); });
  check([](auto& x) { x.resize(2); });
  check([](auto& x) { x.reserve(100); });
  check([](auto& x) { x.assign(2, 7); });
  check([&](auto& x) { x.assign(start.rbegin(), start.rend()); });
  check([](auto& x) { x.push_back(x[0]); });
  check([](auto& x) { x.pop_back(); });
  check([](auto& x) { *x.insert(x.begin() + 1, 7) += 1; });
  check([](auto& x) { x.insert(x.end(), 2, 7); });
  check([&](auto& x) { x.insert(x.begin(), start.begin(), start.begin() + 2); });
  check([](auto& x) { *x.erase(x.begin()) += 10; });
  check([](auto& x) { x.erase(x.begin() + 1, x.end() - 1); });
  check([](auto& x) { x.clear(); });
  check([](auto& x) { x.back() = x.at(1); });
}

SKEL_TEST(Vector, CopiesAreIndependentAndMovesLeaveNothing) {
  const Session session;
  Vector<int> original = on_devices({1, 2, 3});
  const Vector<int> copy = original;
  Vector<int> assigned(9);
  assigned = original;
  original[0] = 7;
  EXPECT_FALSE(copy.hostIsUpToDate());
  EXPECT_TRUE(copy.distribution() == original.distribution());
  EXPECT_EQ(values_of(copy), (Ints{1, 2, 3}));

  Vector<int> taken = std::move(original);
  EXPECT_EQ(original.size(), 0U);  // NOLINT(bugprone-use-after-move): that is promised.
  taken.swap(assigned);
  EXPECT_EQ(values_of(taken), (Ints{1, 2, 3}));
  taken = std::move(assigned);
  EXPECT_TRUE(values_of(assigned).empty());  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(values_of(taken), (Ints{7, 2, 3}));
}

SKEL_TEST(Vector, StructsAndVectorTypesMakeTheRoundTrip) {
  const Session session;
  const std::vector pixels{Pixel(1), Pixel(10), Pixel(20)};
  EXPECT_TRUE(values_of(only_on_devices(Vector<Pixel>(pixels.begin(), pixels.end()))) == pixels);
  const Matrix<double3> points = only_on_devices(Matrix<double3>({3, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(points.back().s2, 3);
}

SKEL_TEST(Containers, TheFlagsFollowTheData) {
  const Session session;
  const detail::Device& last = *detail::globalDeviceList.back();
  Vector<int> vector(6, 1);
  const auto flags = [&] { return std::pair(vector.hostIsUpToDate(), vector.devicesAreUpToDate()); };
  EXPECT_TRUE(throws<std::exception>([&] { vector.copyDataToDevices(); }, {"distribution"}));
  distribution::setCopy(vector);
  EXPECT_FALSE(vector.deviceBuffer(last).isValid());
  vector.createDeviceBuffers();
  EXPECT_EQ(flags(), std::pair(true, false));
  auto& part = vector.deviceBuffer(last);
  EXPECT_TRUE(part.isValid() && part.size() == 6 && part.elemSize() == 4 && part.sizeInBytes() == 24);

  vector.startUpload().wait();
  EXPECT_EQ(values_of(vector), Ints(6, 1));
  EXPECT_EQ(flags(), std::pair(true, true));
  vector[0] = 2;
  EXPECT_EQ(flags(), std::pair(true, false));
  vector.copyDataToDevices();
  vector.hostBuffer()[1] = 3;
  vector.dataOnHostModified();
  EXPECT_EQ(flags(), std::pair(true, false));

  vector.dataOnDeviceModified();
  vector.hostBuffer()[2] = 4;
  EXPECT_EQ(flags(), std::pair(false, true));
  vector.startDownload().wait();
  EXPECT_EQ(flags(), std::pair(true, true));
  EXPECT_EQ(vector.hostBuffer(), (Ints{2, 3, 1, 1, 1, 1}));

  vector = only_on_devices(vector);
  vector.forceCreateDeviceBuffers();
  EXPECT_EQ(flags(), std::pair(true, false));
  EXPECT_EQ(vector.hostBuffer(), (Ints{2, 3, 1, 1, 1, 1}));
}

SKEL_TEST(Containers, OutliveTheSelection) {
  Vector<int> kept;
  {
    const Session session;
    kept = on_devices({1, 2, 3});
  }
  const Session session(2);
  distribution::setCopy(kept);
  EXPECT_EQ(values_of(kept), (Ints{1, 2, 3}));
}

SKEL_TEST(Containers, AreArraysWithNoCopy) {
  const Session session;
  const skel::Array<int> x = skel::array({1, 2, 3, 4, 5, 6}, {2, 3});
  skel::reset_stats();
  Matrix<int> matrix = skel::to_skelcl_matrix(x + x);
  const skel::Array<int> back = skel::to_array(matrix);
  const Vector<int> sums = skel::to_skelcl_vector(sum(back, 0));
  EXPECT_EQ(skel::stats().launches + skel::stats().bytes_copied + skel::stats().allocations, 0);
  EXPECT_TRUE(matrix.size() == MatrixSize(2, 3));
  matrix[0][0] = 0;
  EXPECT_EQ(values_of(sums), (Ints{10, 14, 18}));
  EXPECT_EQ(to_vector(skel::to_array(matrix) + back), (Ints{2, 8, 12, 16, 20, 24}));
  EXPECT_TRUE(throws<skel::ShapeError>([&] { skel::to_skelcl_vector(x); }, {"rank 1", "{2, 3}"}));
}

SKEL_TEST(Matrix, SizesAreOrderedByBothExtents) {
  const MatrixSize size{2, 3};
  EXPECT_TRUE(size.rowCount() == 2 && size.columnCount() == 3 && size.elemCount() == 6);
  EXPECT_TRUE(size <= size && size >= size && !(size < size) && !(size > size) && !(size != size));
  EXPECT_TRUE(size < MatrixSize(2, 4) && size > MatrixSize(1, 3));
  EXPECT_FALSE(size <= MatrixSize(9, 2) || size >= MatrixSize(9, 2));
  EXPECT_THROW(Matrix<int>({SIZE_MAX / 2 + 1, 2}), std::length_error);
}

void expect_matrix(const Matrix<int>& matrix, MatrixSize size, const Ints& values) {
  EXPECT_EQ(std::pair(matrix.rowCount(), matrix.columnCount()),
            std::pair(size.rowCount(), size.columnCount()));
  EXPECT_EQ(values_of(matrix), values);
  EXPECT_EQ(matrix.empty(), values.empty());
}

SKEL_TEST(Matrix, ConstructorsCutAndPad) {
  const Ints seven{1, 2, 3, 4, 5, 6, 7};
  expect_matrix(Matrix<int>(), {0, 0}, {});
  expect_matrix(Matrix<int>({4, 6}), {4, 6}, Ints(24));
  expect_matrix(Matrix<int>({4, 0}, 1), {4, 0}, {});
  EXPECT_EQ(Matrix<float>({1, 2}, 5).back(), 5.0F);
  expect_matrix({seven, 3}, {3, 3}, {1, 2, 3, 4, 5, 6, 7, 0, 0});
  expect_matrix({seven.begin(), seven.end(), 7}, {1, 7}, seven);
  expect_matrix({seven, {2, 2}}, {2, 2}, {1, 2, 3, 4});
  expect_matrix({seven.begin(), seven.begin() + 1, {1, 2}}, {1, 2}, {1, 0});
  expect_matrix(Matrix<int>::from2DVector({{1, 2}, {3}, {4, 5, 6}}), {3, 2}, {1, 2, 3, 0, 4, 5});
  EXPECT_THROW(Matrix<int>(seven, 0), std::invalid_argument);

  Matrix<int> first(seven, 7);
  const Matrix<int> second = std::move(first);
  expect_matrix(first, {0, 0}, {});  // NOLINT(bugprone-use-after-move): that is promised.
  expect_matrix(second, {1, 7}, seven);
}

SKEL_TEST(Matrix, IsIndexedAndEditedByRows) {
  const Session session;
  const Ints six{1, 2, 3, 4, 5, 6};
  Matrix<int> matrix = only_on_devices(Matrix<int>(six, 3));
  EXPECT_EQ((Ints{matrix[1][0], matrix({0, 2}), matrix.at({1, 1}), *matrix.row_end(0)}), (Ints{4, 3, 5, 4}));
  EXPECT_TRUE(matrix.row_begin(2) == matrix.end() && matrix[SIZE_MAX] == matrix.end() &&
              matrix.row_end(SIZE_MAX) == matrix.end());
  EXPECT_THROW(matrix.at({0, 3}), std::out_of_range);
  EXPECT_THROW(matrix.at({2, 0}), std::out_of_range);
  EXPECT_THROW(matrix.insert_row(3, {}), std::out_of_range);

  const auto after_trip = [&]() -> Matrix<int>& { return matrix = only_on_devices(matrix); };
  after_trip().push_back_row({7});
  after_trip().insert_row(0, six.rbegin(), six.rend());
  expect_matrix(matrix, {4, 3}, {6, 5, 4, 1, 2, 3, 4, 5, 6, 7, 0, 0});
  EXPECT_EQ(*after_trip().erase_row(1), 4);
  after_trip().pop_back_row();
  after_trip().resize({4, 2}, 9);
  expect_matrix(matrix, {4, 2}, {6, 5, 4, 4, 5, 6, 9, 9});
  after_trip().assign(six.begin(), six.begin() + 3);
  expect_matrix(matrix, {2, 2}, {1, 2, 3, 0});
  after_trip().assign({1, 2}, 8);
  expect_matrix(matrix, {1, 2}, {8, 8});
  after_trip().clear();
  expect_matrix(matrix, {0, 0}, {});
  EXPECT_THROW(matrix.pop_back_row(), std::out_of_range);
  matrix.assign(six.begin(), six.end() - 1);
  expect_matrix(matrix, {3, 2}, {1, 2, 3, 4, 5, 0});
}

SKEL_TEST(IndexContainers, StandForTheirPositions) {
  const Index seven = 7;
  EXPECT_TRUE(7 == seven && seven == 7U && seven != 8 && 8L != seven && seven == Index(7) && Index() == 0);
  EXPECT_EQ(seven + seven.get(), 14U);
  const IndexPoint point(2, 5);
  EXPECT_TRUE(point.y() == 2 && point.rowID() == 2 && point.x() == 5 && point.columnID() == 5);
  const IndexPoint::indexPoint_type pair = point;
  EXPECT_TRUE(pair.first == 2 && point.get().second == 5 && IndexPoint(pair) == point &&
              point != IndexPoint());

  const Session session(2);
  IndexVector vector(std::size_t{1} << 31);
  distribution::setBlock(vector);
  IndexVector copy = vector;  // NOLINT(performance-unnecessary-copy-initialization)
  EXPECT_EQ(copy.sizes()[1], 1U << 30);
  EXPECT_TRUE(copy.front() == 0 && copy[5] == 5 && copy.back() == INT32_MAX &&
              copy.at(INT32_MAX) == INT32_MAX);
  EXPECT_THROW(copy.at(copy.size()), std::out_of_range);

  IndexMatrix matrix({3, 6});
  matrix.setDistribution(distribution::Block(Matrix<int>()));
  EXPECT_EQ(matrix.sizes()[1], 12U);
  EXPECT_TRUE((matrix[{2, 5}] == point && matrix.at({2, 5}) == point && matrix.back() == point));
  EXPECT_TRUE(matrix.front() == IndexPoint());
  EXPECT_THROW(matrix.at({3, 0}), std::out_of_range);
  EXPECT_EQ(skel::stats().allocations, 0);
}

}  // namespace
}  // namespace skelcl::test
