#pragma once

#include <cstdint>

#include "skel/array.hpp"

// Work whose accesses depend on data. Indices have any integer type. One that is out of range, or negative,
// touches no memory, and reading a value that it reaches throws `IndexError`.
namespace skel {

namespace detail::untyped {

Handle take(const Argument& x, const Argument& indices, Extent axis);
Handle scatter(const Argument& x, const Argument& indices, const Argument& values);
Handle scatter_add(const Argument& x, const Argument& indices, const Argument& values);
Handle scatter_min(const Argument& x, const Argument& indices, const Argument& values);
Handle scatter_max(const Argument& x, const Argument& indices, const Argument& values);
Handle filter(const Argument& x, const Argument& mask);
Handle nonzero(const Argument& mask);
Handle histogram(const Argument& x, Extent bins, Number low, Number high);
Handle bincount(const Argument& x, Extent bins);
Handle segment_sum(const Argument& x, const Argument& offsets);

}  // namespace detail::untyped

/// The elements at `indices` along `axis`, which the axes of `indices` replace.
template <ArrayLike X, ArrayLike I>
auto take(const X& x, const I& indices, Extent axis = 0) {
  detail::check_index<I>();
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::take(x, indices, axis));
}

// Each gives `x` with row j of `values` put into row `indices[j]`. `indices` has rank 1, and `values`, which
// may be a scalar, broadcasts. Where an index repeats, `scatter` takes the last row, and the others combine
// them all.
#define SKEL_SCATTER(name, op)                                                                 \
  template <ArrayLike X, ArrayLike I, detail::Operand V>                                       \
  auto name(const X& x, const I& indices, const V& values) {                                   \
    using T = detail::ElementOf<X>;                                                            \
    detail::check_index<I>();                                                                  \
    detail::check_accepts<detail::Op::op, T>();                                                \
    return detail::wrap<T>(                                                                    \
        detail::untyped::name(x, indices, detail::as_argument<T>(#name, values, x.device()))); \
  }
SKEL_SCATTER(scatter, Select)
SKEL_SCATTER(scatter_add, Add)
SKEL_SCATTER(scatter_min, Minimum)
SKEL_SCATTER(scatter_max, Maximum)
#undef SKEL_SCATTER

/// The rows that a mask of rank 1 picks, or the elements that a mask of the same shape picks, in order.
/// The size depends on the data, so this evaluates the mask and waits.
template <ArrayLike X, ArrayLike M>
auto filter(const X& x, const M& mask) {
  detail::check_condition<M>();
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::filter(x, mask));
}

/// The flat positions of the elements that are true or not zero. It evaluates and waits, as `filter` does.
template <ArrayLike M>
Array<std::int64_t> nonzero(const M& mask) {
  return detail::wrap<std::int64_t>(detail::untyped::nonzero(mask));
}

/// Counts all elements into equal bins from `low` to `high`. The last bin includes `high`; NaN and outliers
/// are dropped.
template <ArrayLike X, detail::HostScalar Low, detail::HostScalar High>
Array<std::int64_t> histogram(const X& x, Extent bins, Low low, High high) {
  detail::check_accepts<detail::Op::Less, detail::ElementOf<X>>();
  return detail::wrap<std::int64_t>(detail::untyped::histogram(x, bins, low, high));
}

/// How often each of 0 to `bins` - 1 occurs. Any other element is a bad index.
template <ArrayLike X>
Array<std::int64_t> bincount(const X& x, Extent bins) {
  detail::check_index<X>();
  return detail::wrap<std::int64_t>(detail::untyped::bincount(x, bins));
}

/// Row k is the sum of the rows of `x` from `offsets[k]` up to `offsets[k + 1]`.
template <ArrayLike X, ArrayLike I>
auto segment_sum(const X& x, const I& offsets) {
  detail::check_accepts<detail::Op::Add, detail::ElementOf<X>>();
  detail::check_index<I>();
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::segment_sum(x, offsets));
}

}  // namespace skel
