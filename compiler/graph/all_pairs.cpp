#include "compiler/graph/all_pairs.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "compiler/graph/trace.hpp"
#include "compiler/graph/walk.hpp"

namespace skel::graph {
namespace {

/// The most elements in any node beneath the operands that is in memory, or stands for one that could be.
Extent largest_source(std::span<const Handle> operands) {
  std::vector<Node*> roots(operands.size());
  std::ranges::transform(operands, roots.begin(), &Handle::get);
  const std::lock_guard lock(graph_mutex());
  Walk walk;
  walk.start_from(roots);
  Extent largest = 0;
  for (const Node* node : walk.nodes())
    if (node->operands.empty() || node->reduced != 0 || node->kind == Kind::Scatter)
      largest = detail::combine(detail::ExtentOp::Max, largest, node->shape.size());
  return largest;
}

}  // namespace

bool suits_serial_order(std::span<const Handle> operands, const Shape& result) {
  constexpr std::int64_t longest = 1024;
  constexpr std::int64_t results_that_fill_a_device = 1 << 16;
  if (std::ranges::count_if(result, [](Extent extent) { return extent.hint() > 1; }) < 2) return false;
  const Trace::Preference preference;
  const Extent elements = operands.front()->shape.size();
  const Extent results = result.size();
  if (results < results_that_fill_a_device && elements > longest * results) return false;
  return largest_source(operands) < elements;
}

std::optional<int> find_coordinate_axis(const Handle& operand, AxisSet reduced) {
  constexpr std::int64_t fewest_elements = 1 << 16;
  constexpr std::int64_t short_extent = 4;
  const Trace::Preference preference;
  const Extent elements = operand->shape.size();
  if (elements < fewest_elements || largest_source({&operand, 1}) >= elements) return std::nullopt;
  std::optional<int> found;
  for (int axis = 0; axis < operand->shape.rank(); ++axis) {
    const Extent extent = operand->shape[axis];
    if (extent.hint() == 1 || extent > short_extent) continue;
    if (found || contains(reduced, axis) || (extent.is_symbolic() && Trace::is_general()))
      return std::nullopt;
    found = axis;
  }
  return found;
}

}  // namespace skel::graph
