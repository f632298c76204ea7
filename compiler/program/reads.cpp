#include "compiler/program/reads.hpp"

#include <algorithm>

#include "skel/shape.hpp"

namespace skel::program {
namespace {

Spread bit_of(std::span<const Expr> domain, std::size_t axis) {
  return static_cast<Spread>(
      1U << std::ranges::count_if(domain.first(axis), [](Expr extent) { return extent != 1; }));
}

Spread broadcast_spread(std::span<const Expr> shape, std::span<const Expr> domain) {
  Spread spread = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1) spread |= bit_of(domain, axis + domain.size() - shape.size());
  return spread;
}

std::optional<Spread> view_spread(std::span<const Expr> shape, const Node& view) {
  Spread spread = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (!view.axes[axis].is_whole) return std::nullopt;
    const Spread bit = bit_of(view.shape, view.axes[axis].axis);
    if (bit <= spread) return std::nullopt;
    spread |= bit;
  }
  return spread;
}

/// Whether the operand simply broadcasts to the reader's domain.
bool is_pointwise(const Node& reader, std::size_t operand) {
  switch (reader.kind) {
    case Kind::Reshape:
    case Kind::Concat: return false;
    case Kind::Overlay: return operand == 0;
    case Kind::Gather: return operand > 0;
    case Kind::Scatter: return operand < 2;
    case Kind::Call: return !takes_whole(reader, operand);
    default: return !reader.is_serial;
  }
}

}  // namespace

bool is_collective(const Node& node) {
  return (node.kind == Kind::Reduce && !node.is_serial) || node.kind == Kind::Scan ||
         node.kind == Kind::Sort || node.kind == Kind::Scatter;
}

const std::vector<Expr>& domain_of(const Program& program, const Node& node) {
  if (!is_collective(node)) return node.shape;
  return program[node.operands[node.kind == Kind::Scatter ? 1 : 0]].shape;
}

Spread whole_spread(std::span<const Expr> shape) { return broadcast_spread(shape, shape); }

std::optional<Spread> spread_of(const Program& program, const Node& reader, std::size_t operand) {
  const std::vector<Expr>& shape = program[reader.operands[operand]].shape;
  if (reader.kind == Kind::View) return view_spread(shape, reader);
  if (!is_pointwise(reader, operand)) return std::nullopt;
  return broadcast_spread(shape, domain_of(program, reader));
}

std::optional<Spread> compose(std::optional<Spread> inner, std::optional<Spread> outer) {
  if (inner == 0) return inner;
  if (!inner || !outer) return std::nullopt;
  Spread spread = 0;
  for (int axis = 0, followed = 0; axis < max_rank; ++axis)
    if (graph::contains(*outer, axis) && graph::contains(*inner, followed++)) spread |= 1 << axis;
  return spread;
}

bool reads_in_place(const Program& program, const Node& reader, std::size_t operand) {
  return spread_of(program, reader, operand) == whole_spread(domain_of(program, reader));
}

}  // namespace skel::program
