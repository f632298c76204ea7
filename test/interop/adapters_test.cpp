#include <array>
#include <skel/eigen.hpp>
#include <skel/mdspan.hpp>

#include "test/interop/foreign.hpp"

namespace skel::test {
namespace {

/// The members of `std::mdspan` that skel uses, since C++20 has none.
template <class T, class Reference = T&>
struct Span2 {
  using element_type = T;
  using reference = Reference;

  static constexpr std::size_t rank() { return 2; }
  static constexpr bool is_always_strided() { return true; }
  T* data_handle() const { return data; }
  int extent(std::size_t axis) const { return extents.at(axis); }
  int stride(std::size_t axis) const { return strides.at(axis); }

  T* data;
  std::array<int, 2> extents;
  std::array<int, 2> strides;
};

static_assert(MdspanLike<Span2<const int>>);
static_assert(!MdspanLike<Span2<const int, int>>, "an accessor that computes its values");

SKEL_TEST(Mdspan, GoesBothWays) {
  const std::vector<int> values{0, 1, 2, 3, 4, 5, 6, 7};
  std::vector<int> out(6);
  const Array x = borrow(strided(Span2<const int>{values.data(), {3, 2}, {1, 4}}));
  copy_to(x * 2, strided(Span2<int>{out.data(), {3, 2}, {2, 1}}));
  EXPECT_EQ(out, (std::vector{0, 8, 2, 10, 4, 12}));
}

SKEL_TEST(Eigen, MatricesBlocksAndVectorsKeepTheirLayout) {
  Eigen::MatrixXi m(3, 4);
  m << 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11;
  const Eigen::Matrix<int, 3, 4, Eigen::RowMajor> by_rows = m;
  EXPECT_TRUE(holds(borrow(strided(m)), {3, 4}, to_vector(iota<int>(12))));
  EXPECT_TRUE(holds(borrow(strided(by_rows)), {3, 4}, to_vector(iota<int>(12))));
  EXPECT_TRUE(holds(borrow(strided(m.block(1, 1, 2, 2).transpose())), {2, 2}, {5, 9, 6, 10}));
  EXPECT_TRUE(holds(borrow(strided(m.row(2))), {8, 9, 10, 11}));
  EXPECT_TRUE(holds(borrow(strided(by_rows.col(1).tail(2))), {5, 9}));

  copy_to(-counting<int>({2, 2}), strided(m.topRightCorner(2, 2)));
  EXPECT_EQ(to_vector(borrow(strided(m))), (std::vector{0, 1, 0, -1, 4, 5, -2, -3, 8, 9, 10, 11}));
}

SKEL_TEST(Eigen, ArraysBecomeMatrices) {
  const Array x = counting<int>({2, 3});
  const auto m = to_eigen<Eigen::MatrixXi>(x + 1);
  ASSERT_EQ(m.rows(), 2);
  EXPECT_EQ(std::vector(m.data(), m.data() + m.size()), (std::vector{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(to_eigen<Eigen::Vector3i>(x(1)).z(), 5);
  EXPECT_TRUE(throws<ShapeError>([&] { to_eigen<Eigen::Matrix3i>(x); }, {"to_eigen: ", "{2, 3}"}));
  EXPECT_TRUE(throws<ShapeError>([&] { to_eigen<Eigen::VectorXi>(x); }, {"rank 1"}));
}

TEST(Eigen, TheCpuCopiesNothing) {
  const DeviceScope scope("cpu");
  const Eigen::MatrixXf m = Eigen::MatrixXf::Constant(300, 200, 1);
  reset_stats();
  const std::int64_t live = stats().peak_bytes;
  const Array x = borrow(strided(m));
  EXPECT_EQ(lend(x).data.get(), m.data());
  EXPECT_EQ(to_eigen<Eigen::MatrixXf>(x * 2.0f)(299, 199), 2);
  EXPECT_EQ(stats().launches, 1);
  EXPECT_EQ(stats().peak_bytes, live);
}

}  // namespace
}  // namespace skel::test
