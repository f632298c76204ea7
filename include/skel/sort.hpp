#pragma once

#include <cstdint>

#include "skel/array.hpp"

// Sorting is ascending and stable. NaN is last; zeros tie, and so do NaNs.
namespace skel {

namespace detail::untyped {

Handle sort(const Argument& x, Extent axis);
Handle argsort(const Argument& x, Extent axis);

}  // namespace detail::untyped

template <ArrayLike X>
auto sort(const X& x, Extent axis = -1) {
  detail::check_accepts<detail::Op::Less, detail::ElementOf<X>>();
  return detail::wrap<detail::ElementOf<X>>(detail::untyped::sort(x, axis));
}

/// The positions along `axis` from which `sort` takes its elements.
template <ArrayLike X>
auto argsort(const X& x, Extent axis = -1) {
  detail::check_accepts<detail::Op::Less, detail::ElementOf<X>>();
  return detail::wrap<std::int64_t>(detail::untyped::argsort(x, axis));
}

}  // namespace skel
