#pragma once

#include <Eigen/Core>
#include <concepts>
#include <string>
#include <type_traits>

#include "skel/strided.hpp"

// Eigen's vectors have rank 1 here, and its matrices rank 2, in either storage order.
namespace skel {

namespace detail {

template <class Derived>
void take_eigen_dense(const Eigen::DenseBase<Derived>&);

template <class M>
concept EigenDense = requires(const M& values) { detail::take_eigen_dense(values); };

template <class M>
concept EigenOwner = std::derived_from<M, Eigen::PlainObjectBase<M>>;

}  // namespace detail

/// Describes the memory of a `Matrix`, `Array`, `Map` or `Ref`, or of a block or transpose of one, for
/// `borrow` and `copy_to`.
template <class M>
  requires detail::EigenDense<std::remove_cvref_t<M>>
auto strided(M&& values) {
  using Plain = std::remove_cvref_t<M>;
  static_assert((Plain::Flags & Eigen::DirectAccessBit) != 0,
                "skel: this Eigen expression is not in memory; assign it to a matrix first.");
  static_assert(std::is_lvalue_reference_v<M> || !detail::EigenOwner<Plain>,
                "skel: a temporary Eigen matrix would be gone before it is read; give it a name.");
  using Memory = Strided<std::remove_pointer_t<decltype(values.data())>>;
  if constexpr (Plain::IsVectorAtCompileTime)
    return Memory{values.data(), {values.size()}, {values.innerStride()}};
  else
    return Memory{values.data(), {values.rows(), values.cols()}, {values.rowStride(), values.colStride()}};
}

/// The values as an Eigen `Matrix` or `Array`, into which the CPU computes straight.
template <detail::EigenOwner M, ArrayLike X>
M to_eigen(const X& x) {
  const Shape shape = x.shape();
  const auto fits = [](Extent extent, int fixed, int most) {
    return (fixed == Eigen::Dynamic || extent == fixed) && (most == Eigen::Dynamic || extent <= most);
  };
  constexpr bool is_vector = M::IsVectorAtCompileTime;
  if (is_vector ? shape.rank() != 1 || !fits(shape[0], M::SizeAtCompileTime, M::MaxSizeAtCompileTime)
                : shape.rank() != 2 || !fits(shape[0], M::RowsAtCompileTime, M::MaxRowsAtCompileTime) ||
                      !fits(shape[1], M::ColsAtCompileTime, M::MaxColsAtCompileTime))
    throw ShapeError("to_eigen: shape " + to_string(shape) + " does not fit this type of " +
                     (is_vector ? "vector, which takes rank 1" : "matrix, which takes rank 2"));
  M result;
  if constexpr (is_vector)
    result.resize(Eigen::Index{shape[0]});
  else
    result.resize(Eigen::Index{shape[0]}, Eigen::Index{shape[1]});
  skel::copy_to(x, skel::strided(result));
  return result;
}

}  // namespace skel
