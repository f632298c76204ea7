#include "skel/sort.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"

namespace skel::detail::untyped {

Handle sort(const Argument& x, Extent axis) {
  return graph::sort(graph::Reducer::Min, x.handle(), api::checked_axis("sort", axis, x->shape));
}

Handle argsort(const Argument& x, Extent axis) {
  api::checked_bytes("argsort", x->shape, ScalarType::I64);
  return graph::sort(graph::Reducer::ArgMin, x.handle(), api::checked_axis("argsort", axis, x->shape));
}

}  // namespace skel::detail::untyped
