#include "compiler/split/fingerprint.hpp"

#include "compiler/graph/callee.hpp"

namespace skel::split {

Fingerprint& Fingerprint::add(const Shape& shape) {
  for (const Extent extent : shape) add(extent.hint());
  return add(shape.rank());
}

Fingerprint& Fingerprint::add(const Partition& partition) {
  for (const std::int64_t bound : partition.bounds) add(bound);
  return add(partition.kind, partition.member, partition.axis, partition.halo);
}

Fingerprint& Fingerprint::add(const graph::Node& node) {
  add(node.kind, node.type).add(node.shape);
  if (node.parts) return add(node.parts->serial);
  add(node.math, node.border, node.reducer, node.reduced, node.axis, node.component, node.scope);
  for (const Handle& operand : node.operands) add(operand->position);
  for (const Bits scalar : node.scalars) add(scalar);
  for (const auto& [axis, offset, step] : node.axes) add(axis, offset.hint(), step.hint());
  if (node.kind == graph::Kind::Map)
    for (const auto [op, type] : node.tape->entries) add(op, type);
  if (node.kind == graph::Kind::Call) bytes_ += node.callee->digest;
  return *this;
}

}  // namespace skel::split
