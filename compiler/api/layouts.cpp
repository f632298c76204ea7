#include "compiler/api/layouts.hpp"

#include "compiler/graph/record.hpp"
#include "compiler/jit/read.hpp"

namespace skel::api {
namespace {

using graph::Kind;
using runtime::Region;

/// In stored values if `x` is a view of some, and otherwise in itself.
Layout layout_in_memory(const Handle& x) {
  const std::lock_guard lock(graph::graph_mutex());
  const Layout layout = layout_beneath_views(x);
  const graph::Node& source = *layout.source;
  const bool is_ready = source.kind == Kind::Stored && !source.is_on_host && source.status.size() == 0;
  return is_ready ? layout : Layout(x);
}

}  // namespace

void Layout::set_dense_strides(const Shape& shape) {
  strides = {};
  for (std::int64_t axis = shape.rank() - 1, stride = 1; axis >= 0; --axis) {
    const std::int64_t extent = shape[static_cast<int>(axis)];
    strides[axis] = extent == 1 ? 0 : stride;
    stride *= extent;
  }
}

Layout layout_beneath_views(const Handle& x) {
  if (x->kind != Kind::Reshape && (x->kind != Kind::View || x->border != graph::Border::None))
    return Layout(x);
  const Layout inner = layout_beneath_views(x->operands[0]);
  Layout layout = inner;
  if (x->kind == Kind::Reshape) {
    layout.set_dense_strides(x->shape);
    return inner.strides == Layout(x->operands[0]).strides ? layout : Layout(x);
  }
  layout.strides = {};
  for (std::size_t axis = 0; const graph::AxisMap& map : x->axes) {
    const std::int64_t stride = inner.strides[axis++];
    layout.offset += map.offset.hint() * stride;
    if (map.axis != graph::no_axis && x->shape[map.axis] != 1)
      layout.strides[map.axis] = map.step.hint() * stride;
  }
  return layout;
}

Located locate(const Handle& x) {
  Region region{.device = x->device, .type = x->type, .extents = {x->shape.begin(), x->shape.end()}};
  region.strides = runtime::row_major_strides(region.extents);
  if (region.is_empty()) return {region, {}};
  const Layout layout = layout_in_memory(x);
  const runtime::Buffer buffer = jit::buffer_of(*layout.source);
  region.memory = buffer.native();
  region.byte_offset = layout.offset * size_of(x->type);
  // Some consumers tell a compact tensor by its strides on axes of one element too.
  for (const int axis : region.axes_by_stride()) region.strides[axis] = layout.strides[axis];
  return {region, buffer};
}

}  // namespace skel::api
