#include "skel/scans.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/api/complex_product.hpp"
#include "compiler/graph/record.hpp"

namespace skel::detail::untyped {

Handle accumulate(const char* operation, Reduction reduction, const Argument& x, Extent axis) {
  using graph::Reducer;
  const Reducer reducer = reduction == Reduction::Sum    ? Reducer::Sum
                          : reduction == Reduction::Prod ? Reducer::Prod
                          : reduction == Reduction::Min  ? Reducer::Min
                                                         : Reducer::Max;
  const int along = api::checked_axis(operation, axis, x->shape);
  if (is_complex(x->type) && reducer == Reducer::Prod)
    return graph::scan(api::ComplexProduct(x.handle()).combiner(), {&x.handle(), 1}, along).front();
  return api::by_parts([&](const Handle& part) { return graph::scan(reducer, part, along); }, x.handle());
}

}  // namespace skel::detail::untyped
