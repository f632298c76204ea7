#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// Across fewer elements than this, the cache keeps the rows that a transposed read visits in turn.
constexpr int shortest_tiled_extent = 16;
/// It comes back to them only after a whole row of the result, so beyond this even a few need tiles.
constexpr int longest_cached_row = 1 << 14;
/// Lanes still share their accesses at this distance.
constexpr int widest_step = 4;
constexpr std::size_t staged_load_limit = 4;
constexpr int staging_bytes = 20 << 10;
constexpr int banks = 32;

/// The loads of an element-wise kernel that run across its innermost axis, and so need staging in tiles.
struct Transposition {
  /// The axis along which they are consecutive.
  int axis;
  std::vector<fusion::TermId> loads;
};

/// Whether a load moves slowly enough along an axis to be staged along it.
bool is_staged_along(std::optional<Expr> step, Expr inner_step, const Context& context) {
  if (step == Expr(1)) return true;
  if (!step || step == Expr(0)) return false;
  const auto magnitude = [](Expr value) { return max(value, 0 - value); };
  return context.facts.prefers(less(magnitude(*step), widest_step + 1) *
                               less(shortest_tiled_extent * magnitude(*step), magnitude(inner_step)));
}

std::optional<Transposition> find_transposition(const Kernel& kernel, const Context& context) {
  const int inner = static_cast<int>(kernel.axes.size()) - 1;
  if (inner < 1) return std::nullopt;
  std::optional<Transposition> found;
  for (const fusion::TermId id : body_terms(kernel, fusion::Reach::Always)) {
    if (kernel[id].kind != fusion::TermKind::Load || kernel[id].index.is_indirect()) continue;
    const std::optional<Expr> inner_stride = stride(kernel[id].index, inner);
    if (!inner_stride || (inner_stride->is_constant() && std::abs(inner_stride->hint()) <= 1)) continue;
    for (int axis = 0; axis < inner; ++axis) {
      if (!is_staged_along(stride(kernel[id].index, axis), *inner_stride, context)) continue;
      if (!found) found = Transposition{axis};
      if (found->axis == axis && found->loads.size() < staged_load_limit) found->loads.push_back(id);
    }
  }
  if (!found) return std::nullopt;
  const Expr shorter = min(kernel.axes[found->axis].extent, kernel.axes[inner].extent);
  const Expr suits =
      max(less(shortest_tiled_extent - 1, shorter), less(longest_cached_row, kernel.axes[inner].extent));
  return context.facts.holds(suits) ? found : std::nullopt;
}

/// The tile of a transposition. Its rows are along the axis on which the staged loads are consecutive.
struct TileShape {
  int rows;
  int columns;

  /// It spreads what a warp writes over all banks.
  int pitch() const { return columns + std::max(banks / rows, 1); }
};

/// A square, unless there are too few rows to fill one.
TileShape choose_tile(const Kernel& kernel, const Transposition& transposition, const Context& context) {
  int bytes = 0;
  for (const TermId load : transposition.loads) bytes += size_of(kernel[load].type);
  const int lanes = gpu_group_size(context.target);
  int side = std::min(64, lanes);
  while (side * side > lanes && side * side * bytes > staging_bytes) side /= 2;
  TileShape shape{side, side};
  const Expr rows = kernel.axes[transposition.axis].extent;
  while (shape.rows > 2 && context.facts.prefers(less(rows, shape.rows / 2 + 1) *
                                                 less(4 * shape.columns, kernel.axes.back().extent)))
    shape = {shape.rows / 2, shape.columns * 2};
  return shape;
}

}  // namespace

/// Transposed loads pass through a tile of shared memory, so that both sides coalesce.
std::optional<Schedule> gpu_tiled_map(const Kernel& kernel, const Context& context) {
  const std::optional<Transposition> found = find_transposition(kernel, context);
  if (!found) return std::nullopt;
  const Transposition& transposition = *found;
  const int lanes = gpu_group_size(context.target);
  const TileShape shape = choose_tile(kernel, transposition, context);
  const int turns = std::max(shape.rows * shape.columns / lanes, 1);
  const int across = transposition.axis;
  const std::vector<Expr> extents = kernel.extents();
  std::vector<Expr> grid = extents;
  grid[across] = ceil_div(grid[across], shape.rows);
  grid.back() = ceil_div(grid.back(), shape.columns);

  Emitter emitter(context, lanes);
  const Coordinates tile = unflatten(emitter.group(), grid);
  const Expr top = tile[across] * shape.rows;
  const Expr left = tile.back() * shape.columns;
  const auto lane_in_rows_of = [&](int width) {
    return std::pair{emitter.bind(emitter.lower(emitter.lane() / width)),
                     emitter.bind(emitter.lower(emitter.lane() % width))};
  };
  // Lanes beyond the edge read the edge again, so that no load waits behind a branch.
  const auto point_at = [&](Expr row, Expr column) {
    Coordinates here = tile;
    here[across] = emitter.lesser(top + row, extents[across] - 1);
    here.back() = emitter.lesser(left + column, extents.back() - 1);
    return Point(emitter, kernel, here);
  };

  const auto [loaded_column, loaded_row] = lane_in_rows_of(shape.rows);
  const int columns_at_once = shape.columns / turns;
  std::vector<ir::MemoryId> staged;
  for (const TermId load : transposition.loads) {
    staged.push_back(emitter.shared(kernel[load].type, shape.rows * shape.pitch()));
    std::vector<Value> values;
    values.reserve(turns);
    for (int i = 0; i < turns; ++i)
      values.push_back(point_at(loaded_row, loaded_column + i * columns_at_once).value(load));
    for (int i = 0; i < turns; ++i)
      emitter.write(staged.back(), loaded_row * shape.pitch() + loaded_column + i * columns_at_once,
                    values[i]);
  }
  emitter.barrier();

  // The lanes move down a tall tile, and along a flat one.
  const bool is_flat = shape.rows < turns;
  const int width = is_flat ? columns_at_once : shape.columns;
  const std::pair<Expr, Expr> place = lane_in_rows_of(width);
  const int unrolled = bundle_count(kernel, 1, turns);
  emitter.count(0, turns, unrolled, [&](Expr first) {
    const auto row = [&](int i) { return place.first + (first + i) * (is_flat ? 0 : shape.rows / turns); };
    const auto column = [&](int i) { return place.second + (first + i) * (is_flat ? width : 0); };
    std::vector<Point> points;
    for (int i = 0; i < unrolled; ++i) {
      Point& point = points.emplace_back(point_at(row(i), column(i)));
      for (std::size_t k = 0; k < staged.size(); ++k)
        point.provide(transposition.loads[k], emitter.read(staged[k], row(i) * shape.pitch() + column(i)));
      point.compute(kernel.stores);
    }
    for (int i = 0; i < unrolled; ++i) {
      emitter.when(
          emitter.below(left + column(i), extents.back()) & emitter.below(top + row(i), extents[across]),
          [&] { points[i].store(kernel.stores); });
    }
  });
  return Schedule{fmt::format("transposing tiles of {} x {} in shared memory", shape.rows, shape.columns),
                  {emitter.launch(product(grid))}};
}

}  // namespace skel::schedule
