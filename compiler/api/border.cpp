#include "skel/border.hpp"

#include "compiler/api/checks.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"

// Both operations show a window on the operand that reaches beyond it.
namespace skel::detail::untyped {
namespace {

using api::View;
using graph::Border;

Border border_for(border::Rule rule) {
  return rule == border::clamp ? Border::Clamp : rule == border::wrap ? Border::Wrap : Border::Mirror;
}

/// An offset that has the same effect, but is too small to overflow an index. `Border::None` is a constant.
Extent tamed(Extent offset, Extent extent, Border border) {
  if (offset.is_symbolic() || extent.is_symbolic() || (-extent <= offset && offset <= extent)) return offset;
  if (border == Border::None || border == Border::Clamp) return offset < 0 ? -extent : extent;
  return extent <= 1 ? Extent(0) : offset % (border == Border::Wrap ? extent : 2 * (extent - 1));
}

View shifted(const Shape& shape, std::span<const Extent> offsets, Border border) {
  api::check_one_per_axis("shift", "offsets", offsets.size(), shape);
  View window;
  for (int axis = 0; axis < shape.rank(); ++axis)
    window.add_axis(axis, shape[axis], -tamed(offsets[axis], shape[axis], border));
  return window;
}

View padded(const graph::Node& x, std::span<const PadWidth> widths) {
  api::check_one_per_axis("pad", "widths", widths.size(), x.shape);
  View window;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    const auto [before, after] = widths[axis];
    if (before < 0 || after < 0)
      api::fail<ShapeError>(
          "pad", "the widths {{{}, {}}} on axis {} of shape {} must not be negative; crop with a slice",
          before.hint(), after.hint(), axis, to_string(x.shape));
    window.add_axis(axis, x.shape[axis] + before + after, -before);
  }
  api::checked_bytes("pad", window.shape, x.type);
  return window;
}

Handle over_constant(std::string_view operation, const Argument& x, View window, const Argument& fill) {
  for (graph::AxisMap& map : window.axes) map.offset = -map.offset;
  return graph::overlay(api::broadcast(operation, fill.handle(), window.shape), x.handle(),
                        window.maps(x.handle()));
}

}  // namespace

Handle shift(const Argument& x, std::span<const Extent> offsets, border::Rule rule) {
  return shifted(x->shape, offsets, border_for(rule)).of(x.handle(), border_for(rule));
}

Handle shift(const Argument& x, std::span<const Extent> offsets, const Argument& fill) {
  return over_constant("shift", x, shifted(x->shape, offsets, Border::None), fill);
}

Handle pad(const Argument& x, std::span<const PadWidth> widths, border::Rule rule) {
  const View window = padded(*x, widths);
  for (int axis = 0; axis < x->shape.rank(); ++axis)
    if (x->shape[axis] == 0 && window.shape.size() != 0)
      api::fail<ShapeError>("pad", "shape {} has no elements to repeat; use border::constant",
                            to_string(x->shape));
  return window.of(x.handle(), border_for(rule));
}

Handle pad(const Argument& x, std::span<const PadWidth> widths, const Argument& fill) {
  return over_constant("pad", x, padded(*x, widths), fill);
}

}  // namespace skel::detail::untyped
