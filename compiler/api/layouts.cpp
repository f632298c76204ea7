#include "compiler/api/layouts.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <ranges>

#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/create.hpp"
#include "skel/operators.hpp"

namespace skel::api {
namespace {

using graph::Kind;
using runtime::Region;

/// A compact array from the region's lowest element on, and the slice of it that the region is.
struct Slicing {
  Shape whole;
  View part;
};

/// There is one for every slice, transpose or broadcast of a compact array. Each axis of the whole has for
/// its pitch the greatest divisor of the strides so far, and the slice steps over the rest.
std::optional<Slicing> as_slice(const Region& region) {
  std::vector<int> axes = region.axes_by_stride();
  std::erase_if(axes, [&](int axis) { return region.strides[axis] == 0; });
  Slicing slicing{.part = {.shape = Shape(region.extents)}};
  std::int64_t outer_pitch = 0;
  for (const int axis : axes) {
    const std::int64_t stride = region.strides[axis];
    const std::int64_t pitch = axis == axes.back() ? 1 : std::gcd(outer_pitch, stride);
    const std::int64_t last_position = (region.extents[axis] - 1) * (std::abs(stride) / pitch);
    const std::int64_t extent = outer_pitch == 0 ? last_position + 1 : outer_pitch / pitch;
    if (last_position >= extent) return std::nullopt;
    slicing.part.axes[slicing.whole.rank()] = {axis, stride < 0 ? last_position : 0, stride / pitch};
    slicing.whole.push_back(extent);
    outer_pitch = pitch;
  }
  return slicing;
}

/// For axes that interleave or overlap, as sliding windows do.
Handle gather(const Handle& flat, const Region& region, std::int64_t origin) {
  const Shape shape(region.extents);
  const DeviceScope scope(public_device(*region.device));
  Array<std::int64_t> positions = full(shape, origin);
  for (const int axis : region.axes_by_stride()) {
    const Handle along =
        with_unit_axes(detail::Access::handle(iota(shape[axis])), 0, shape.rank() - 1 - axis);
    positions += detail::wrap<std::int64_t>(along) * region.strides[axis];
  }
  return graph::gather(flat, shape, std::array{graph::no_axis},
                       std::array{detail::Access::handle(positions)});
}

void take_shape(Region& region, const Shape& shape) {
  region.extents.clear();
  for (const Extent extent : shape) region.extents.push_back(extent.hint());
  region.strides = runtime::row_major_strides(region.extents);
}

/// Moves from the layout of the node's operand to its own, if strides can say that.
bool follow(Region& region, const graph::Node& node) {
  const bool was_row_major = region.is_row_major();
  const std::vector<std::int64_t> strides = region.strides;
  take_shape(region, node.shape);
  if (node.kind == Kind::Reshape) return was_row_major;
  // An axis of one element keeps the usual stride, since its step may be of any size.
  for (const int axis : region.axes_by_stride()) region.strides[axis] = 0;
  for (auto stride = strides.begin(); const graph::AxisMap& map : node.axes) {
    region.byte_offset += map.offset.hint() * *stride * size_of(node.type);
    if (map.axis != graph::no_axis && region.extents[map.axis] > 1)
      region.strides[map.axis] = map.step.hint() * *stride;
    ++stride;
  }
  return true;
}

/// The stored node that `x` is a view of, with the layout of `x` in it. Otherwise, null.
Handle find_stored_source(const Handle& x, Region& region) {
  const std::lock_guard lock(graph::graph_mutex());
  std::vector<const graph::Node*> views;
  graph::Node* source = x.get();
  while (source->kind == Kind::Reshape ||
         (source->kind == Kind::View && source->border == graph::Border::None))
    views.push_back(std::exchange(source, source->operands.front().get()));
  if (source->kind != Kind::Stored || source->is_on_host || source->status.size() != 0) return {};
  take_shape(region, source->shape);
  for (const graph::Node* view : views | std::views::reverse)
    if (!follow(region, *view)) return {};
  return graph::share(*source);
}

}  // namespace

Handle array_on(const Region& region, std::shared_ptr<void> owner) {
  if (region.is_empty()) return graph::stored(region.type, Shape(region.extents), *region.device, {});
  const runtime::Footprint footprint = footprint_of(region);
  const Extent length = footprint.bytes / size_of(region.type);
  const auto stored = [&](const Shape& shape) {
    return graph::stored(region.type, shape, *region.device,
                         runtime::Buffer::wrap(footprint.start, footprint.bytes, owner));
  };
  const std::optional<Slicing> slicing = as_slice(region);
  if (!slicing) return gather(stored({length}), region, footprint.origin);
  if (footprint.lowest == 0 && slicing->whole.size() == length)
    return slicing->part.of(stored(slicing->whole));
  // The last row of the whole may run past the memory, but not where the slice reads it.
  View window;
  window.add_axis(0, slicing->whole.size(), footprint.lowest);
  return slicing->part.of(graph::reshape(window.of(stored({length})), slicing->whole));
}

std::optional<Handle> in_memory_order(const Handle& x, const Region& region) {
  if (region.is_row_major()) return x;
  const std::vector<int> axes = region.axes_by_stride();
  std::int64_t pitch = graph::element_count(*x);
  View ordered;
  for (const int axis : axes) {
    const std::int64_t extent = region.extents[axis];
    const bool is_reversed = region.strides[axis] < 0;
    pitch /= extent;
    if (std::abs(region.strides[axis]) != pitch) return std::nullopt;
    ordered.add_axis(axis, extent, is_reversed ? extent - 1 : 0, is_reversed ? -1 : 1);
  }
  return ordered.of(x);
}

Located locate(const Handle& x) {
  Located found{{x->device, x->type}};
  Handle source = find_stored_source(x, found.region);
  if (!source) {
    source = x;
    found.region.byte_offset = 0;
    take_shape(found.region, x->shape);
  }
  found.buffer = jit::buffer_of(*source);
  found.region.memory = found.buffer.native();
  return found;
}

}  // namespace skel::api
