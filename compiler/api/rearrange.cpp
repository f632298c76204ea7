#include <optional>

#include "compiler/api/checks.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "skel/views.hpp"

namespace skel::detail::untyped {
namespace {

using api::View;

/// `source(k)` is the axis of `x` that becomes axis k.
template <class Source>
Handle permute(const Argument& x, Source source) {
  View view;
  for (int axis = 0; axis < x->shape.rank(); ++axis) view.add_axis(source(axis), x->shape[source(axis)]);
  return view.of(x.handle());
}

View with_new_axis(std::string_view operation, const Shape& shape, Extent axis) {
  const int position = api::checked_axis(operation, axis, shape, 1);
  api::check_rank(operation, shape.rank() + 1);
  View view;
  for (int kept = 0; kept < position; ++kept) view.add_axis(kept, shape[kept]);
  view.shape.push_back(1);
  for (int kept = position; kept < shape.rank(); ++kept) view.add_axis(kept, shape[kept]);
  return view;
}

Handle flip(const Argument& x, graph::AxisSet axes) {
  View view = View::whole(x->shape);
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    if (graph::contains(axes, axis))
      view.axes[axis] = {.axis = axis, .offset = x->shape[axis] - 1, .step = -1};
  return view.of(x.handle());
}

/// Checks that the parts share a device, and their shapes but for the extent along `free_axis`.
void check_parts(std::string_view operation, const std::vector<Handle>& parts, int free_axis) {
  const Shape& first = parts.front()->shape;
  for (const Handle& part : parts) {
    api::check_same_device(operation, *parts.front(), *part);
    bool fits = part->shape.rank() == first.rank();
    for (int axis = 0; fits && axis < first.rank(); ++axis)
      fits = axis == free_axis || part->shape[axis] == first[axis];
    if (!fits)
      api::fail<ShapeError>(
          operation, "shapes {} and {} must be equal{}", to_string(first), to_string(part->shape),
          free_axis == graph::no_axis ? "" : fmt::format(" except along axis {}", free_axis));
  }
}

const Shape& first_shape(std::string_view operation, const std::vector<Handle>& parts) {
  if (parts.empty()) api::fail<ShapeError>(operation, "needs at least one array");
  return parts.front()->shape;
}

Handle join(std::string_view operation, const std::vector<Handle>& parts, int axis) {
  std::int64_t total = 0;
  for (const Handle& part : parts)
    if (__builtin_add_overflow(total, part->shape[axis].hint(), &total))
      api::fail<ShapeError>(operation, "the extent along axis {} overflows 64 bits", axis);
  Shape shape = parts.front()->shape;
  shape[axis] = total;
  api::checked_bytes(operation, shape, parts.front()->type);
  return graph::concat(parts, axis);
}

}  // namespace

Handle reshape(const Argument& x, const Shape& shape) {
  const auto refuse = [&](std::string_view reason) {
    api::fail<ShapeError>("reshape", "cannot give shape {} the shape {}: {}", to_string(x->shape),
                          to_string(shape), reason);
  };
  Shape result = shape;
  std::optional<int> inferred;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!api::identical(shape[axis], -1)) continue;
    if (inferred) refuse("only one extent may be -1");
    inferred = axis;
    result[axis] = 1;
  }
  api::checked_bytes("reshape", result, x->type);
  if (inferred) {
    if (result.size() == 0) refuse("beside an extent of 0, the -1 could be anything");
    result[*inferred] = x->shape.size() / result.size();
  }
  if (result.size() != x->shape.size())
    refuse(fmt::format("it must hold {} elements", x->shape.size().hint()));
  return graph::reshape(x.handle(), result);
}

Handle transpose(const Argument& x) {
  return permute(x, [&](int axis) { return x->shape.rank() - 1 - axis; });
}

Handle transpose(const Argument& x, std::span<const Extent> axes) {
  api::check_one_per_axis("transpose", "axes", axes.size(), x->shape);
  api::checked_axes("transpose", axes, x->shape);
  return permute(x, [&](int axis) { return api::checked_axis("transpose", axes[axis], x->shape); });
}

Handle swapaxes(const Argument& x, Extent one, Extent other) {
  const int a = api::checked_axis("swapaxes", one, x->shape);
  const int b = api::checked_axis("swapaxes", other, x->shape);
  return permute(x, [&](int axis) { return axis == a ? b : axis == b ? a : axis; });
}

Handle moveaxis(const Argument& x, Extent source, Extent destination) {
  const int from = api::checked_axis("moveaxis", source, x->shape);
  const int to = api::checked_axis("moveaxis", destination, x->shape);
  return permute(x, [&](int axis) {
    const int among_others = axis < to ? axis : axis - 1;
    return axis == to ? from : among_others < from ? among_others : among_others + 1;
  });
}

Handle squeeze(const Argument& x) {
  graph::AxisSet axes = 0;
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    if (x->shape[axis] == 1) axes |= 1U << axis;
  return View::without(x->shape, axes).of(x.handle());
}

Handle squeeze(const Argument& x, std::span<const Extent> axes) {
  const graph::AxisSet dropped = api::checked_axes("squeeze", axes, x->shape);
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    if (graph::contains(dropped, axis) && x->shape[axis] != 1)
      api::fail<ShapeError>("squeeze", "axis {} of shape {} does not have extent 1; drop it with an index",
                            axis, to_string(x->shape));
  return View::without(x->shape, dropped).of(x.handle());
}

Handle expand_dims(const Argument& x, Extent axis) {
  return with_new_axis("expand_dims", x->shape, axis).of(x.handle());
}

Handle reverse(const Argument& x) { return flip(x, api::every_axis(x->shape)); }

Handle reverse(const Argument& x, std::span<const Extent> axes) {
  return flip(x, api::checked_axes("reverse", axes, x->shape));
}

Handle broadcast_to(const Argument& x, const Shape& shape) {
  api::checked_bytes("broadcast_to", shape, x->type);
  if (x->shape.rank() > shape.rank())
    api::fail<ShapeError>("broadcast_to",
                          "shape {} has more axes than {}; drop them with reshape or an index",
                          to_string(x->shape), to_string(shape));
  return api::broadcast("broadcast_to", x.handle(), shape);
}

Handle concat(const std::vector<Handle>& parts, Extent axis) {
  const Shape& shape = first_shape("concat", parts);
  if (shape.rank() == 0) api::fail<ShapeError>("concat", "shape {{}} has no axis to join along; use stack");
  const int along = api::checked_axis("concat", axis, shape);
  check_parts("concat", parts, along);
  return join("concat", parts, along);
}

Handle stack(const std::vector<Handle>& parts, Extent axis) {
  const Shape& shape = first_shape("stack", parts);
  const View layer = with_new_axis("stack", shape, axis);
  check_parts("stack", parts, graph::no_axis);

  std::vector<Handle> layers;
  layers.reserve(parts.size());
  for (const Handle& part : parts) layers.push_back(layer.of(part));
  return join("stack", layers, api::checked_axis("stack", axis, layer.shape));
}

}  // namespace skel::detail::untyped

namespace skel {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define SKEL_DEFINE_JOIN(name, T)                                                   \
  Array<T> name(std::initializer_list<Array<T>> parts, Extent axis) {               \
    return detail::wrap<T>(detail::untyped::name(detail::handles_of(parts), axis)); \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define SKEL_DEFINE_JOINS(T) SKEL_DEFINE_JOIN(concat, T) SKEL_DEFINE_JOIN(stack, T)
SKEL_DETAIL_FOR_EACH_ELEMENT(SKEL_DEFINE_JOINS)

}  // namespace skel
