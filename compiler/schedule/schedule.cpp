#include "compiler/schedule/schedule.hpp"

#include <set>

#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {
namespace {

/// Half of what 31 bits hold, which leaves room for a tile's overhang and for a mirror's period.
constexpr std::int64_t narrow_limit = std::int64_t{1} << 30;
/// Across fewer elements than this, the cache keeps the rows that a transposed read visits in turn.
constexpr int shortest_tiled_extent = 16;
constexpr std::size_t staged_load_limit = 4;

std::optional<Transposition> find_transposition(const Kernel& kernel, symbolic::Facts& facts) {
  const int inner = static_cast<int>(kernel.axes.size()) - 1;
  if (inner < 1) return std::nullopt;
  std::optional<Transposition> found;
  for (const fusion::TermId id : body_terms(kernel, fusion::Reach::Always)) {
    if (kernel[id].kind != fusion::TermKind::Load || kernel[id].index.is_indirect()) continue;
    const std::optional<Expr> inner_stride = stride(kernel[id].index, inner);
    if (!inner_stride || inner_stride->is_constant()) continue;
    for (int axis = 0; axis < inner; ++axis) {
      if (stride(kernel[id].index, axis) != Expr(1)) continue;
      if (!found) found = Transposition{axis};
      if (found->axis == axis && found->loads.size() < staged_load_limit) found->loads.push_back(id);
    }
  }
  if (!found) return std::nullopt;
  const Expr shorter = min(kernel.axes[found->axis].extent, kernel.axes[inner].extent);
  return facts.holds(less(shortest_tiled_extent - 1, shorter)) ? found : std::nullopt;
}

Schedule apply_strategy(const Kernel& kernel, const Context& context) {
  const bool is_cpu = context.target.backend == runtime::Backend::Cpu;
  if (const std::vector<PairFold> folds = find_pair_folds(kernel); !folds.empty())
    if (std::optional<Schedule> tiled = (is_cpu ? cpu_pairs : gpu_pairs)(kernel, folds, context))
      return *tiled;
  switch (kernel.form) {
    case fusion::Form::Map: break;
    case fusion::Form::Chain: return (is_cpu ? cpu_chain : gpu_chain)(kernel, context);
    case fusion::Form::Scan: return (is_cpu ? cpu_scan : gpu_scan)(kernel, context);
    case fusion::Form::Scatter: return (is_cpu ? cpu_scatter : gpu_scatter)(kernel, context);
    case fusion::Form::Reduce: return (is_cpu ? cpu_reduce : gpu_reduce)(kernel, context);
    case fusion::Form::Rows: return (is_cpu ? cpu_rows : gpu_rows)(kernel, context);
    case fusion::Form::Sort: return (is_cpu ? cpu_sort : gpu_sort)(kernel, context);
  }
  if (is_cpu) return cpu_map(kernel, context);
  if (const std::optional<Transposition> transposition = find_transposition(kernel, context.facts))
    return gpu_tiled_map(kernel, *transposition, context);
  return gpu_map(kernel, context);
}

}  // namespace

Expr narrow_index_condition(const Program& program, const Kernel& kernel) {
  std::set<Expr> magnitudes{product(kernel.extents(false)), product(kernel.extents(true))};
  // A reduction never numbers all its points, which over all pairs are very many.
  if (kernel.form != fusion::Form::Reduce) magnitudes.insert(product(kernel.extents()));
  for (const fusion::Fold& fold : kernel.folds) magnitudes.insert(fold.length);
  for (const NodeId array : kernel.written_arrays()) magnitudes.insert(program[array].size());
  for (const NodeId array : kernel.read_arrays()) magnitudes.insert(program[array].size());
  for (const program::Node& node : program.nodes) {
    magnitudes.insert(node.shape.begin(), node.shape.end());
    if (node.kind == program::Kind::Reshape) magnitudes.insert(node.size());
    if (node.kind == program::Kind::Iota) magnitudes.insert({node.value, 0 - node.value});
    // Other views stay inside their operands.
    if (node.kind != program::Kind::Overlay && node.border == program::Border::None) continue;
    for (const program::AxisMap& map : node.axes) magnitudes.insert({map.offset, 0 - map.offset, map.step});
  }
  Expr largest = 0;
  for (const Expr magnitude : magnitudes) largest = max(largest, magnitude);
  return less(largest, narrow_limit);
}

Schedule schedule(const Kernel& kernel, const Context& context) {
  Schedule placed = apply_strategy(kernel, context);
  for (Launch& launch : placed.launches)
    launch.function.has_busy_loops =
        kernel.form == fusion::Form::Chain || has_loops(kernel) || !kernel.folds.empty();
  return placed;
}

}  // namespace skel::schedule
