#pragma once

#include "SkelCL/SkelCL.h"
#include "skel/array.hpp"

// SkelCL's containers of numbers as arrays, and back. Values on devices are shared, and pending work stays
// pending. Link with both skel and skelcl.
namespace skel {

namespace detail::untyped {

Handle array_of(skelcl::detail::Store& container);
void assign(skelcl::detail::Store& container, const Argument& x);

}  // namespace detail::untyped

/// The present values, on the container's devices. One with no distribution is given Block.
template <Element T>
Array<T> to_array(const skelcl::Vector<T>& vector) {
  return detail::wrap<T>(detail::untyped::array_of(vector.store()));
}
template <Element T>
Array<T> to_array(const skelcl::Matrix<T>& matrix) {
  return detail::wrap<T>(detail::untyped::array_of(matrix.store()));
}

/// From an array of rank 1, and of rank 2. The container has Single on the array's device if `skelcl::init`
/// selected that among others, and otherwise Block.
template <ArrayLike X>
skelcl::Vector<detail::ElementOf<X>> to_skelcl_vector(const X& x) {
  skelcl::Vector<detail::ElementOf<X>> vector;
  detail::untyped::assign(vector.store(), x);
  return vector;
}
template <ArrayLike X>
skelcl::Matrix<detail::ElementOf<X>> to_skelcl_matrix(const X& x) {
  skelcl::Matrix<detail::ElementOf<X>> matrix;
  detail::untyped::assign(matrix.store(), x);
  return matrix;
}

}  // namespace skel
