#include <algorithm>
#include <limits>

#include "compiler/api/checks.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/views.hpp"

struct skel::detail::SelectorAccess {
  static const Selector& of(const SliceIndex& index) { return index.selector_; }
};

namespace skel::detail::untyped {
namespace {

using api::greater;
using api::lesser;
using api::View;
using Kind = Selector::Kind;

/// Python's rule for a bound, which ends up from `low` to `extent + low`. It does not branch on the extent,
/// so that a traced slice serves every size.
Extent clamped_bound(Extent bound, Extent extent, Extent low) {
  return bound < 0 ? greater(bound + extent, low) : lesser(bound, extent + low);
}

void add_range(std::string_view operation, View& view, int axis, Extent extent, const Selector& range) {
  if (range.step == 0)
    api::fail<ShapeError>(operation, "the range on axis {} has step 0; use a positive or negative step",
                          axis);
  const bool forwards = range.step > 0;
  const Extent low = forwards ? 0 : -1;
  const Extent begin = clamped_bound(range.begin, extent, low);
  const Extent end = range.kind == Kind::Range ? clamped_bound(range.end, extent, low)
                     : forwards                ? extent
                                               : low;
  const Extent distance = greater(forwards ? end - begin : begin - end, 0);
  const Extent stride =
      forwards ? range.step : -greater(range.step, -std::numeric_limits<std::int64_t>::max());
  // Rounds up without a sum that could overflow.
  const Extent count =
      api::identical(stride, 1) ? distance : distance / stride + lesser(distance % stride, 1);
  // A step that is never taken may be huge, and would overflow when multiplied by a stride.
  view.add_axis(axis, count, begin,
                api::identical(count, 0) || api::identical(count, 1) ? Extent(1) : range.step);
}

View select_part(std::string_view operation, const Shape& shape, std::span<const SliceIndex> indices) {
  const auto count = [&](Kind kind) {
    return std::ranges::count(indices, kind,
                              [](const SliceIndex& index) { return SelectorAccess::of(index).kind; });
  };
  const auto added = count(Kind::NewAxis);
  if (std::ssize(indices) - added > shape.rank())
    api::fail<ShapeError>(operation, "got {} indices for shape {}; give at most one for each axis",
                          std::ssize(indices) - added, to_string(shape));
  api::check_rank(operation, shape.rank() + added - count(Kind::Position));

  View view;
  int axis = 0;
  for (const SliceIndex& index : indices) {
    const Selector& selector = SelectorAccess::of(index);
    switch (selector.kind) {
      case Kind::NewAxis: view.shape.push_back(1); continue;
      case Kind::All: view.add_axis(axis, shape[axis]); break;
      case Kind::Position:
        view.axes[axis].offset = api::checked_position(operation, selector.begin, axis, shape);
        break;
      case Kind::Range:
      case Kind::OpenRange: add_range(operation, view, axis, shape[axis], selector); break;
    }
    ++axis;
  }
  for (; axis < shape.rank(); ++axis) view.add_axis(axis, shape[axis]);
  return view;
}

}  // namespace

Handle slice(const Argument& x, std::span<const SliceIndex> indices) {
  return select_part("slice", x->shape, indices).of(x.handle());
}

Handle slice_along(const char* operation, const Argument& x, Extent axis, const SliceIndex& index) {
  std::array<SliceIndex, max_rank> indices;
  const int position = api::checked_axis(operation, axis, x->shape);
  indices[position] = index;
  return slice(x, std::span(indices).first(position + 1));
}

Handle set(const Argument& x, std::span<const SliceIndex> indices, const Argument& value) {
  api::check_same_device("set", *x, *value);
  View target = select_part("set", x->shape, indices);
  const Handle filled = api::broadcast("set", value.handle(), target.shape);

  // An overlay takes a part with the axes of `x`, and steps forwards.
  View part;
  for (int axis = 0; axis < x->shape.rank(); ++axis) {
    graph::AxisMap& map = target.axes[axis];
    if (map.axis == graph::no_axis) {
      part.shape.push_back(1);
    } else if (const Extent count = target.shape[map.axis]; map.step > 0) {
      part.add_axis(map.axis, count);
    } else {
      part.add_axis(map.axis, count, count - 1, -1);
      map.offset += map.step * (count - 1);
      map.step = -map.step;
    }
    map.axis = axis;
  }
  return graph::overlay(x.handle(), part.of(filled), target.maps(x.handle()));
}

}  // namespace skel::detail::untyped
