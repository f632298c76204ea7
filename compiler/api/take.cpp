#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/irregular.hpp"

namespace skel::detail::untyped {

Handle take(const Argument& x, const Argument& indices, Extent axis) {
  api::check_same_device("take", *x, *indices);
  const int along = api::checked_axis("take", axis, x->shape);
  api::check_rank("take", x->shape.rank() - 1 + indices->shape.rank());
  Handle taken = api::take_unchecked(x.handle(), indices.handle(), along);
  if (api::is_surely_inside(*indices, x->shape[along])) return taken;
  const Handle aligned = api::with_unit_axes(indices.handle(), along, x->shape.rank() - 1 - along);
  return graph::check(taken, api::is_outside(aligned, x->shape[along]).handle());
}

}  // namespace skel::detail::untyped
