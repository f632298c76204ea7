#include "skel/skeletons.hpp"

#include <algorithm>
#include <array>

#include "compiler/api/checks.hpp"

namespace skel::detail::untyped {

Neighbourhood neighbourhood(const Argument& x, std::span<const Extent> radii, border::Rule rule) {
  if (radii.size() != 1) api::check_one_per_axis("stencil", "radii", radii.size(), x->shape);
  Neighbourhood around{.x = x.handle(), .rule = rule};
  for (const Extent radius : radii)
    if (radius < 0) api::fail<ShapeError>("stencil", "the radius {} must not be negative", radius.hint());
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    around.radii.push_back(radii[radii.size() == 1 ? 0 : axis]);
  return around;
}

Neighbourhood neighbourhood(const Argument& x, std::span<const Extent> radii, const Argument& fill) {
  Neighbourhood around = neighbourhood(x, radii, border::clamp);
  around.fill = fill.handle();
  return around;
}

Handle neighbour(const Neighbourhood& around, std::span<const Extent> offsets) {
  const int rank = around.radii.rank();
  api::check_one_per_axis("stencil", "offsets", offsets.size(), around.x->shape);
  std::array<Extent, max_rank> storage;
  const std::span shifts = std::span(storage).first(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (offsets[axis] < -around.radii[axis] || offsets[axis] > around.radii[axis])
      api::fail<IndexError>("stencil", "the offset {} on axis {} is beyond the radius, {}; widen the radius",
                            offsets[axis].hint(), axis, around.radii[axis].hint());
    shifts[axis] = -offsets[axis];
  }
  if (std::ranges::all_of(shifts, [](Extent shift) { return api::identical(shift, 0); })) return around.x;
  const Argument x(around.x);
  return around.fill ? shift(x, shifts, Argument(around.fill)) : shift(x, shifts, around.rule);
}

void check_arity(const Shape& shape, int arity) {
  if (arity != shape.rank())
    api::fail<ShapeError>("generate", "the function takes {} indices for shape {}; take one for each axis",
                          arity, to_string(shape));
}

}  // namespace skel::detail::untyped
