#include "skel/sort.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/api/elements.hpp"
#include "compiler/graph/record.hpp"

namespace skel::detail::untyped {

Handle sort(const Argument& x, Extent axis) {
  const int along = api::checked_axis("sort", axis, x->shape);
  return api::by_parts([&](const Handle& keys) { return graph::sort(graph::Reducer::Min, keys, along); },
                       x.handle());
}

Handle argsort(const Argument& x, Extent axis) {
  api::checked_bytes("argsort", x->shape, ScalarType::I64);
  return graph::sort(graph::Reducer::ArgMin, api::Elements(x.handle()).widened().handle(),
                     api::checked_axis("argsort", axis, x->shape));
}

}  // namespace skel::detail::untyped
