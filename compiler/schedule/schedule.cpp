#include "compiler/schedule/schedule.hpp"

#include <set>

#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {
namespace {

/// Half of what 31 bits hold, which leaves room for a tile's overhang and for a mirror's period.
constexpr std::int64_t narrow_limit = std::int64_t{1} << 30;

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
  return (is_cpu ? cpu_map : gpu_map)(kernel, context);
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
