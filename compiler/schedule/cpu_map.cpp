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
/// Such rows spend much of their time on the lines that they share with their neighbours.
constexpr int longest_short_row_bytes = 4 << 10;
/// Smaller kernels, and smaller planes of their last two axes, do not repay tiles.
constexpr int fewest_tiled_points = 1 << 12;
constexpr int smallest_tiled_plane = 128;
/// A tile takes a whole walk of up to so many blocks, as long as that leaves `many_tiles`.
constexpr int most_blocks = 16;
constexpr int many_tiles = 128;

/// How far ahead inputs are fetched. The processor loses track of them where they are read at several places.
constexpr int fetched_bytes = 4 << 10;
constexpr int stack_block_bytes = 2 << 10;

bool is_stack(const Kernel& kernel) { return kernel.written_arrays().size() < kernel.stores.size(); }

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
  if (last < 1 || has_loops(kernel) || is_stack(kernel)) return std::nullopt;
  const std::optional<int> transposed = find_transposed_axis(kernel);
  const int other = transposed.value_or(last - 1);
  const Expr row = kernel.axes[last].extent;
  const Expr column = kernel.axes[other].extent;
  Expr repays = less(smallest_tiled_plane - 1, row * column);
  if (!transposed)
    repays *= less(row * widest_element(kernel), longest_short_row_bytes + 1) *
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
  // Short walks are finished while the lines that their blocks share are in the cache.
  const Expr block = tiles.depth() * tiles.width();
  const Expr is_short = less(kernel.axes.back().extent, most_blocks * tiles.depth() + 1);
  const Expr affordable = min(product(kernel.extents()) / (block * many_tiles), most_blocks);
  const Expr blocks = max(is_short * affordable, max(4 * fewest_tiled_points / block, 1));
  const Expr groups = tiles.for_each_tile(blocks * tiles.depth(), [&](const Tiles::Tile& tile) {
    tiles.walk(tile, {}, [](const Tiles::Stretch& stretch) { stretch.run([](Point&, Expr) {}); });
  });
  return {tiles.description(), {emitter.launch(groups)}};
}

/// A stack's layers are computed side by side, a block at a time, and then interleaved.
void store_stack(Emitter& emitter, const Kernel& kernel, const Sweep& sweep, const Stores& stores, Expr begin,
                 Expr end) {
  const int count = static_cast<int>(kernel.stores.size());
  const int lanes = emitter.group_size();
  const ScalarType type = kernel[kernel.stores.front().value].type;
  const int block = std::max(stack_block_bytes / size_of(type) / count / lanes, 1) * lanes;
  const int piece = count <= longest_short_step ? count : turned_width(emitter, type);
  const ir::MemoryId layers = emitter.shared(type, (count + piece) * block);
  const ir::MemoryId rows = emitter.shared(type, count * block + piece);
  emitter.count(begin, end, block, [&](Expr first) {
    const Expr stop = emitter.lesser(first + block, end);
    sweep.run({}, first, stop, std::nullopt, [&](const Sweep::Step& step) {
      Point point(emitter, step.kernel, step.coordinates);
      for (int k = 0; k < count; ++k)
        emitter.write(layers, k * block + step.position - first, point.value(kernel.stores[k].value));
    });
    emitter.barrier();
    emitter.count(0, stop - first, lanes, [&](Expr row) {
      // Backward, since the last piece may overhang.
      for (int k = (count - 1) / piece * piece; k >= 0; k -= piece)
        turn(emitter, ir::Opcode::Interleave, piece, {layers, k * block + row, block},
             {rows, row * count + k, count});
    });
    emitter.barrier();
    stores.copy(rows, 0, kernel.stores.front().array, first * count, (stop - first) * count);
  });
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
  const Sweep sweep(emitter, kernel, 0, static_cast<int>(kernel.axes.size()));
  const Expr end = emitter.lesser(begin + chunk, size);
  const int last = static_cast<int>(kernel.axes.size()) - 1;
  std::vector<TermId> streams;
  if (stores.skew() && last >= 0 && !sweep.packs_rows())
    streams = streams_along(kernel, regular_loads(kernel), last);
  const auto store_point = [&](const Sweep::Step& step) {
    if (step.is_whole && !streams.empty()) {
      Coordinates later = step.coordinates;
      later.back() += fetched_bytes / widest_element(kernel) - emitter.lane();
      prefetch_loads(emitter, kernel, streams, last, later);
    }
    Point point(emitter, step.kernel, step.coordinates);
    stores.make(point, step);
    if (step.is_whole || kernel.axes.size() < 2 || sweep.packs_rows()) return;
    const Expr end_of_next_row = step.position - step.coordinates.back() + 2 * kernel.axes.back().extent;
    for (const fusion::Store& store : kernel.stores) stores.expect_boundary(store.array, end_of_next_row);
  };
  if (is_stack(kernel))
    store_stack(emitter, kernel, sweep, stores, begin, end);
  else
    sweep.run({}, begin, end, stores.skew(), store_point);
  return {fmt::format("{} elements a group, {} lanes{}", chunk, lanes, stores.description()),
          {emitter.launch(ceil_div(size, chunk))}};
}

}  // namespace skel::schedule
