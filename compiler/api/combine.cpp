#include "skel/combine.hpp"

#include <array>

#include "compiler/api/checks.hpp"
#include "compiler/api/tracing.hpp"
#include "compiler/api/view.hpp"
#include "compiler/graph/record.hpp"

namespace skel::detail::untyped {
namespace {

graph::Combiner combiner_of(const Combination& combination) {
  return {combination.tracing.level().scope.value(), combination.identities, combination.combined};
}

std::vector<Handle> broadcast_operands(const Combination& combination) {
  std::vector<Handle> operands;
  for (const Handle& operand : combination.operands) operands.push_back(combination.tracing.result(operand));
  return operands;
}

std::vector<Handle> reduce_over(const Combination& combination, KeepDims keep, graph::AxisSet axes) {
  std::vector<Handle> results =
      graph::reduce(combiner_of(combination), broadcast_operands(combination), axes);
  if (!keep.value)
    for (Handle& result : results) result = api::View::without(result->shape, axes).of(result);
  return results;
}

}  // namespace

std::vector<Handle> reduce(const Combination& combination, KeepDims keep) {
  return reduce_over(combination, keep, api::every_axis(combination.tracing.level().shape));
}

std::vector<Handle> reduce(const Combination& combination, KeepDims keep, std::span<const Extent> axes) {
  const Tracing::Level& level = combination.tracing.level();
  return reduce_over(combination, keep, api::checked_axes(level.operation, axes, level.shape));
}

std::vector<Handle> scan(const Combination& combination, Extent axis) {
  const int along = api::checked_axis("scan", axis, combination.tracing.level().shape);
  return graph::scan(combiner_of(combination), broadcast_operands(combination), along);
}

std::vector<Handle> exclusive_scan(const Combination& combination, Extent axis) {
  const Shape& shape = combination.tracing.level().shape;
  const int along = api::checked_axis("exclusive_scan", axis, shape);
  std::array<Extent, max_rank> offsets;
  offsets[along] = 1;
  std::vector<Handle> operands = broadcast_operands(combination);
  for (std::size_t k = 0; k < operands.size(); ++k)
    operands[k] = shift(Argument(operands[k]), std::span(offsets).first(shape.rank()),
                        Argument(combination.identities[k]));
  return graph::scan(combiner_of(combination), operands, along);
}

std::pair<Handle, Handle> pair_up(const Argument& left, const Argument& right) {
  if (left->shape.rank() != 2 || right->shape.rank() != 2 || left->shape[1] != right->shape[0])
    api::fail<ShapeError>("all_pairs",
                          "got shapes {} and {}, but needs {{n, d}} and {{d, m}}; transpose or reshape one",
                          to_string(left->shape), to_string(right->shape));
  api::View rows;
  rows.add_axis(0, left->shape[0]);
  rows.shape.push_back(1);
  rows.add_axis(1, left->shape[1]);
  api::View columns{.shape = {1}};
  columns.add_axis(1, right->shape[1]);
  columns.add_axis(0, right->shape[0]);
  return {rows.of(left.handle()), columns.of(right.handle())};
}

}  // namespace skel::detail::untyped
