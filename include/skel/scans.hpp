#pragma once

#include "skel/array.hpp"
#include "skel/reductions.hpp"

// Running results along one axis, by default the last. Each includes its own position, and keeps the type.
namespace skel {

namespace detail::untyped {

/// `reduction` is `Sum`, `Prod`, `Min` or `Max`.
Handle accumulate(const char* operation, Reduction reduction, const Argument& x, Extent axis);

}  // namespace detail::untyped

#define SKEL_SCAN(name, reduction, op)                                              \
  template <ArrayLike X>                                                            \
  auto name(const X& x, Extent axis = -1) {                                         \
    detail::check_accepts<detail::Op::op, detail::ElementOf<X>>();                  \
    return detail::wrap<detail::ElementOf<X>>(                                      \
        detail::untyped::accumulate(#name, detail::Reduction::reduction, x, axis)); \
  }
SKEL_SCAN(cumsum, Sum, Add)
SKEL_SCAN(cumprod, Prod, Mul)
SKEL_SCAN(cummin, Min, Minimum)
SKEL_SCAN(cummax, Max, Maximum)
#undef SKEL_SCAN

}  // namespace skel
