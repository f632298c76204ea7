#include "skel/at.hpp"

#include <vector>

#include "compiler/api/checks.hpp"
#include "compiler/api/indices.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"
#include "runtime/api/device_access.hpp"

namespace skel::detail::untyped {
namespace {

using api::Elements;

void check_source(const char* operation, const Argument& x, std::span<const ElementIndex> indices) {
  api::check_same_device(operation, api::runtime_device(tracing_device(operation)), *x->device);
  api::check_one_per_axis(operation, "indices", indices.size(), x->shape);
}

std::vector<Handle> nodes_for(const Argument& x, std::span<const ElementIndex> indices) {
  std::vector<Handle> nodes;
  for (const ElementIndex& index : indices)
    nodes.push_back(index.node ? index.node
                               : api::filled(ScalarType::I64, index.constant, {}, x.handle()).handle());
  return nodes;
}

/// There is at least one index.
Handle read(const Handle& source, std::span<const Handle> indices) {
  return api::gather_or_zeros(source, api::common_shape("at", indices),
                              std::vector<int>(indices.size(), graph::no_axis), indices);
}

Elements is_any_outside(const Shape& shape, std::span<const Handle> indices) {
  Elements is_bad = api::is_outside(indices[0], shape[0]);
  for (int axis = 1; axis < shape.rank(); ++axis)
    is_bad = is_bad | api::is_outside(indices[axis], shape[axis]);
  return is_bad;
}

Handle checked_read(const Handle& source, std::span<const Handle> indices) {
  if (indices.empty()) return source;
  return graph::check(read(source, indices), is_any_outside(source->shape, indices).handle());
}

}  // namespace

Handle at(const Argument& x, std::span<const ElementIndex> indices) {
  check_source("at", x, indices);
  api::View part;
  std::vector<Handle> varying;
  for (int axis = 0; const ElementIndex& index : indices) {
    if (index.node) {
      part.add_axis(axis, x->shape[axis]);
      varying.push_back(index.node);
    } else {
      part.axes[axis].offset = api::checked_position("at", index.constant, axis, x->shape);
    }
    ++axis;
  }
  return checked_read(part.of(x.handle()), varying);
}

Handle at(const Argument& x, border::Rule rule, std::span<const ElementIndex> indices) {
  check_source("at", x, indices);
  std::vector<Handle> nodes = nodes_for(x, indices);
  // An empty array has nothing to repeat, so every index is bad.
  if (nodes.empty() || x->shape.size() == 0) return checked_read(x.handle(), nodes);
  for (int axis = 0; Handle & node : nodes) node = api::bordered(node, x->shape[axis++], rule).handle();
  return read(x.handle(), nodes);
}

Handle at_or(const char* operation, const Argument& x, const Handle& fallback,
             std::span<const ElementIndex> indices) {
  check_source(operation, x, indices);
  if (indices.empty()) return x.handle();
  const std::vector<Handle> nodes = nodes_for(x, indices);
  return select(is_any_outside(x->shape, nodes), fallback, read(x.handle(), nodes)).handle();
}

}  // namespace skel::detail::untyped
