#include "skel/scans.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"

namespace skel::detail::untyped {

Handle accumulate(const char* operation, Reduction reduction, const Argument& x, Extent axis) {
  using graph::Reducer;
  const Reducer reducer = reduction == Reduction::Sum    ? Reducer::Sum
                          : reduction == Reduction::Prod ? Reducer::Prod
                          : reduction == Reduction::Min  ? Reducer::Min
                                                         : Reducer::Max;
  return graph::scan(reducer, x.handle(), api::checked_axis(operation, axis, x->shape));
}

}  // namespace skel::detail::untyped
