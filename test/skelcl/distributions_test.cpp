#include <numeric>

#include "compiler/skelcl/device_data.hpp"
#include "skel/runtime/buffer.hpp"
#include "test/skelcl/session.hpp"

namespace skelcl::test {
namespace {

using detail::globalDeviceList;
using Block = detail::BlockDistribution<Vector<int>>;
using Overlap = detail::OLDistribution<Vector<int>>;
using Parts = std::vector<Ints>;

Vector<int> counting(int count) {
  Vector<int> vector(count);
  std::iota(vector.begin(), vector.end(), 1);
  return vector;
}

template <class Container>
Ints sizes_of(const Container& container) {
  Ints sizes;
  for (const auto& each : container.distribution().devices()) {
    EXPECT_EQ(container.distribution().sizeForDevice(container, each), container.sizes()[sizes.size()]);
    sizes.push_back(static_cast<int>(container.sizes().on(*each)));
  }
  return sizes;
}

/// What each device has, with its halos.
template <class Container>
Parts parts_of(const Container& container) {
  Parts parts;
  for (const skel::detail::Handle& part : container.store().on_devices().parts_with_halos())
    parts.push_back(to_vector(skel::detail::wrap<int>(part)));
  return parts;
}

/// Writes each device's part as a kernel would.
void write_parts(const Vector<int>& vector, const Parts& parts) {
  for (std::size_t i = 0; i < parts.size(); ++i)
    skel::Buffer<int>::from_part(vector.store().on_devices().buffers()[i]).write(parts[i]);
  vector.dataOnDeviceModified();
}

SKEL_TEST(Distributions, TheLastDeviceTakesTheRemainder) {
  const Session session(3);
  const Vector<int> vector = counting(11);
  distribution::setBlock(vector);
  EXPECT_EQ(sizes_of(vector), (Ints{3, 3, 5}));
  EXPECT_EQ(parts_of(vector), (Parts{{1, 2, 3}, {4, 5, 6}, {7, 8, 9, 10, 11}}));

  const Matrix<int> matrix(Ints{1, 2, 3, 4}, 2, detail::BlockDistribution<Matrix<int>>());
  EXPECT_EQ(sizes_of(matrix), (Ints{0, 0, 4}));
  EXPECT_EQ(parts_of(matrix), (Parts{{}, {}, {1, 2, 3, 4}}));

  const detail::DeviceList two{globalDeviceList[2], globalDeviceList[0]};
  EXPECT_EQ(sizes_of(Vector<int>(10, 0, Block(two, {0.7F, 0.3F}))), (Ints{7, 3}));
  EXPECT_EQ(sizes_of(Vector<int>(10, 0, Block(two, detail::Significances{0.25F, 0.75F}))), (Ints{2, 8}));
  EXPECT_TRUE(throws<std::exception>([] { Block(globalDeviceList, {0.5F, 0.5F}); },
                                     {"2 significances", "3 devices"}));
  EXPECT_TRUE(throws<std::exception>([&] { Block(two, {2.0F, -1.0F}); }, {"negative"}));
  EXPECT_TRUE(throws<std::exception>([&] { Block({two[0], two[0]}); }, {"twice"}));
}

SKEL_TEST(Distributions, AreEqualByKindDevicesAndShares) {
  const Session session(2);
  const Vector<int> vector;
  EXPECT_TRUE(*distribution::Block(vector) == Block(globalDeviceList, {0.5F, 0.5F}));
  EXPECT_TRUE(Block() != Block(globalDeviceList, {0.25F, 0.75F}));
  EXPECT_TRUE(Block() != Block({globalDeviceList[0]}));
  EXPECT_TRUE(Block() != Overlap() && Block() != *distribution::Copy(vector) &&
              Block() != vector.distribution());
  EXPECT_TRUE(*distribution::Single(vector) == *distribution::Single(vector, globalDeviceList[0]));
  EXPECT_TRUE(*distribution::Single(vector) != *distribution::Single(vector, globalDeviceList[1]));
  EXPECT_TRUE(*distribution::OL(vector) == Overlap());

  distribution::setSingle(vector, globalDeviceList[1]);
  EXPECT_EQ(vector.distribution().device(0), globalDeviceList[1]);
  EXPECT_EQ(vector.distribution().sizeForDevice(Vector<int>(4), globalDeviceList[0]), 0U);
  EXPECT_NE(dynamic_cast<detail::SingleDistribution<Vector<int>>*>(&vector.distribution()), nullptr);

  const Vector<float> other(4, 0, Overlap(2, detail::Padding::NEUTRAL, 7));
  const auto& overlap = dynamic_cast<const detail::OLDistribution<Vector<float>>&>(other.distribution());
  EXPECT_TRUE(overlap.getOverlapRadius() == 2 && overlap.getPadding() == detail::Padding::NEUTRAL);
  EXPECT_EQ(overlap.getNeutralElement(), 0);
  EXPECT_EQ(Overlap(2, detail::Padding::NEUTRAL, 7).getNeutralElement(), 7);
}

SKEL_TEST(Distributions, EveryChangeKeepsTheContents) {
  const Session session(2);
  const Ints values{1, 2, 3, 4, 5};
  const Vector<int> model;
  const std::vector<detail::Distribution<Vector<int>>> all{
      {},        *distribution::Single(model, globalDeviceList[1]),
      Block(),   Block(globalDeviceList, {0.2F, 0.8F}),
      Overlap(), *distribution::Copy(model)};
  for (const auto& from : all) {
    for (const auto& to : all) {
      const Vector<int> vector = counting(5);
      vector.setDistribution(from);
      vector.dataOnDeviceModified();
      if (from.isValid()) vector.hostBuffer().assign(5, 0);
      vector.setDistribution(to);
      EXPECT_TRUE(vector.distribution() == to);
      if (to.isValid()) {
        EXPECT_EQ(parts_of(vector), parts_of(Vector<int>(values.begin(), values.end(), to)));
      }
      EXPECT_EQ(values_of(vector), values);
    }
  }
}

SKEL_TEST(Distributions, TheSameLayoutAgainMovesNothing) {
  const Session session(2);
  const Vector<int> vector = counting(4);
  for (const auto& layout : {distribution::Block(vector), distribution::Single(vector)}) {
    vector.setDistribution(layout);
    vector.copyDataToDevices();
    skel::reset_stats();
    vector.setDistribution(layout->devices().size() == 1 ? distribution::Single(vector)
                                                         : distribution::Block(vector));
    vector.copyDataToDevices();
    EXPECT_EQ(skel::stats().transfers, 0);
  }
}

SKEL_TEST(Distributions, OnlyHalosMoveBetweenBlocks) {
  const Session session(3);
  const Vector<int> vector = counting(30'000);
  distribution::setOL(vector);
  vector.dataOnDeviceModified();
  skel::reset_stats();
  const detail::DeviceData again(vector.store().layout(), vector.store().on_devices().whole());
  EXPECT_EQ(again.parts().size(), 3U);
  EXPECT_EQ(skel::stats().bytes_copied, 0);
  skel::detail::untyped::eval(again.parts_with_halos());
  EXPECT_LT(skel::stats().bytes_copied, 1024);
}

SKEL_TEST(Distributions, EmptyContainersHaveParts) {
  const Session session(2);
  for (const MatrixSize size : {MatrixSize(0, 3), MatrixSize(3, 0)}) {
    const Matrix<int> matrix(size, 0, detail::CopyDistribution<Matrix<int>>());
    matrix.dataOnDeviceModified();
    distribution::setBlock(matrix);
    EXPECT_EQ(parts_of(matrix), (Parts{{}, {}}));
    distribution::setSingle(matrix);
    EXPECT_TRUE(values_of(matrix).empty() && matrix.size() == size);
  }
}

SKEL_TEST(Distributions, CopiesAreCombinedFromTheLastDevice) {
  const Session session(3);
  const Vector<int> vector(2, 5);
  distribution::setCopy(vector);
  write_parts(vector, {{1, 4}, {2, 5}, {3, 6}});
  const Vector<int> copy = vector;  // NOLINT(performance-unnecessary-copy-initialization)
  EXPECT_EQ(values_of(vector), (Ints{1, 4}));

  distribution::setCopy(vector, [](int next, int so_far) { return 10 * so_far + next; });
  write_parts(vector, {{7, 4}, {8, 5}, {9, 6}});
  EXPECT_EQ(values_of(vector), (Ints{978, 645}));
  EXPECT_FALSE(vector.devicesAreUpToDate());
  EXPECT_EQ(parts_of(copy), (Parts{{1, 4}, {2, 5}, {3, 6}}));

  distribution::setCopy(vector, std::plus<>());
  vector.dataOnDeviceModified();
  distribution::setBlock(vector);
  EXPECT_EQ(values_of(vector), (Ints{3 * 978, 3 * 645}));
}

SKEL_TEST(Distributions, HalosFollowTheDataTheRadiusAndThePadding) {
  const Session session(2);
  const Vector<int> vector = counting(4);
  distribution::setOL(vector);
  EXPECT_EQ(sizes_of(vector), (Ints{4, 4}));
  EXPECT_EQ(parts_of(vector), (Parts{{1, 1, 2, 3}, {2, 3, 4, 4}}));
  write_parts(vector, {{0, 5, 6, 0}, {0, 7, 8, 0}});
  vector.setDistribution(Overlap(3, detail::Padding::NEUTRAL, -1));
  EXPECT_EQ(parts_of(vector), (Parts{{-1, -1, -1, 5, 6, 7, 8, -1}, {-1, 5, 6, 7, 8, -1, -1, -1}}));

  const Matrix<int> matrix(Ints{1, 2, 3, 4}, 2,
                           detail::OLDistribution<Matrix<int>>(1, detail::Padding::NEUTRAL, 9));
  EXPECT_EQ(parts_of(matrix), (Parts{{9, 9, 1, 2, 3, 4}, {1, 2, 3, 4, 9, 9}}));
}

}  // namespace
}  // namespace skelcl::test
