#include "compiler/api/region_views.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"
#include "skel/create.hpp"
#include "skel/operators.hpp"

namespace skel::api {
namespace {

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

}  // namespace skel::api
