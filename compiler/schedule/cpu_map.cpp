#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "compiler/schedule/cpu_tiles.hpp"
#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// A group is worth some microseconds, so that a small kernel is one group and wakes no thread.
constexpr int work_per_group = 1 << 18;
/// Rows of fewer bytes spend much of their time on the lines that they share with their neighbours.
constexpr int short_row_bytes = 1024;
/// Smaller kernels, and smaller planes of their last two axes, do not repay tiles.
constexpr int fewest_tiled_points = 1 << 12;
constexpr int smallest_tiled_plane = 128;

struct TiledAxes {
  int lanes;
  int walk;
};

/// The axis along which some load takes shorter steps than along the last.
std::optional<int> find_transposed_axis(const Kernel& kernel) {
  const int last = static_cast<int>(kernel.axes.size()) - 1;
  for (const TermId id : regular_loads(kernel)) {
    const int inner = std::abs(short_step(kernel[id].index, last).value_or(longest_short_step + 1));
    for (int axis = last - 1; axis >= 0; --axis)
      if (const int step = std::abs(short_step(kernel[id].index, axis).value_or(0));
          step != 0 && step < inner)
        return axis;
  }
  return std::nullopt;
}

std::optional<TiledAxes> choose_tiles(const Kernel& kernel, symbolic::Facts& facts) {
  const int last = static_cast<int>(kernel.axes.size()) - 1;
  // A stack's stores interleave.
  if (last < 1 || has_loops(kernel) || kernel.written_arrays().size() < kernel.stores.size())
    return std::nullopt;
  const std::optional<int> transposed = find_transposed_axis(kernel);
  const int other = transposed.value_or(last - 1);
  const Expr row = kernel.axes[last].extent;
  const Expr column = kernel.axes[other].extent;
  Expr repays = less(smallest_tiled_plane - 1, row * column);
  if (!transposed)
    repays *= less(row * widest_element(kernel), short_row_bytes) *
              less(fewest_tiled_points, product(kernel.extents()));
  if (!facts.prefers(repays)) return std::nullopt;
  const int longest_turned_row = transposed ? cache_line - 1 : longest_short_step;
  return facts.prefers(less(row, longest_turned_row + 1) * less(row, column)) ? TiledAxes{other, last}
                                                                              : TiledAxes{last, other};
}

Schedule map_tiles(const Kernel& kernel, const Context& context) {
  Emitter emitter(context, tile_lanes(kernel));
  const int axis = static_cast<int>(kernel.axes.size()) - 2;
  const Tiles tiles(emitter, kernel, axis, kernel.axes[axis].extent + cache_line);
  // Finding a tile costs too much to do it for every small block.
  const Expr blocks = max(4 * fewest_tiled_points / (tiles.depth() * tiles.width()), 1);
  const Expr groups = tiles.for_each_tile(blocks * tiles.depth(), [&](const Tiles::Tile& tile) {
    tiles.walk(tile, {}, [](const Tiles::Stretch& stretch) { stretch.run([](Point&, Expr) {}); });
  });
  return {tiles.description(), {emitter.launch(groups)}};
}

}  // namespace

Schedule cpu_map(const Kernel& kernel, const Context& context) {
  if (const std::optional<TiledAxes> axes = choose_tiles(kernel, context.facts))
    return map_tiles(with_last_axes(kernel, axes->lanes, axes->walk, context.algebra), context);
  const int lanes = choose_lanes(kernel, context.target);
  const auto chunk =
      static_cast<int>(std::bit_floor<unsigned>(work_per_group / std::clamp(kernel.work(), 8, 256)));
  const Expr size = product(kernel.extents());

  Emitter emitter(context, lanes);
  const Stores stores(emitter, kernel);
  const Expr begin = emitter.group() * chunk;
  Sweep(emitter, kernel, 0, static_cast<int>(kernel.axes.size()))
      .run({}, begin, emitter.lesser(begin + chunk, size), stores.skew(), [&](const Sweep::Step& step) {
        Point point(emitter, step.kernel, step.coordinates);
        stores.make(point, step);
      });
  return {fmt::format("{} elements a group, {} lanes{}", chunk, lanes, stores.description()),
          {emitter.launch(ceil_div(size, chunk))}};
}

}  // namespace skel::schedule
