#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// With a full multiprocessor of lanes, this many elements each keep the memory busy.
constexpr int elements_per_lane = 4;
constexpr int staging_bytes = 20 << 10;

}  // namespace

/// Lanes take the flat range in order, whatever the shape, so stores always coalesce. Finding a lane's
/// coordinates takes a multiplication an axis, which a kernel that waits on memory has time for.
Schedule gpu_map(const Kernel& kernel, const Context& context) {
  const std::vector<Expr> extents = kernel.extents();
  const Expr size = product(extents);
  const int axis = static_cast<int>(extents.size()) - 1;
  const int width = flat_bundle_width(kernel, context.facts);
  const int count = extents.empty() ? 1 : bundle_count(kernel, width, elements_per_lane);
  const int lanes = gpu_group_size(context.target);
  const int tile = lanes * width * count;

  Emitter emitter(context, lanes);
  const Expr begin = emitter.group() * tile;
  const auto whole_tile = [&] {
    const Expr first = emitter.bind(emitter.lower(begin + emitter.lane() * width));
    std::vector<Bundle> bundles;
    bundles.reserve(count);
    for (int i = 0; i < count; ++i)
      bundles.emplace_back(emitter, kernel, unflatten(first + i * lanes * width, extents), axis, width);
    for (Bundle& bundle : bundles) bundle.compute();
    for (Bundle& bundle : bundles) bundle.store();
  };
  const auto last_tile = [&] {
    emitter.count(begin + emitter.lane(), emitter.lesser(begin + tile, size), lanes, [&](Expr position) {
      Point(emitter, kernel, unflatten(position, extents)).store(kernel.stores);
    });
  };
  if (tile == lanes)
    last_tile();
  else
    emitter.branch(emitter.below(begin + tile - 1, size), whole_tile, last_tile);
  return {fmt::format("{} elements a lane{}", width * count, width > 1 ? ", in vectors" : ""),
          {emitter.launch(ceil_div(size, tile))}};
}

/// Transposed loads pass through a square tile of shared memory, so that both sides coalesce.
Schedule gpu_tiled_map(const Kernel& kernel, const Transposition& transposition, const Context& context) {
  int bytes = 0;
  for (const TermId load : transposition.loads) bytes += size_of(kernel[load].type);
  const int lanes = gpu_group_size(context.target);
  int side = std::min(64, lanes);
  while (side * side > lanes && side * side * bytes > staging_bytes) side /= 2;
  // The odd pitch spreads a column over all banks.
  const int pitch = side + 1;
  const int rows_at_once = std::min(lanes / side, side);
  const int unrolled = bundle_count(kernel, 1, side / rows_at_once);
  const int across = transposition.axis;
  const std::vector<Expr> extents = kernel.extents();
  std::vector<Expr> grid = extents;
  grid[across] = ceil_div(grid[across], side);
  grid.back() = ceil_div(grid.back(), side);

  Emitter emitter(context, lanes);
  const Coordinates tile = unflatten(emitter.group(), grid);
  const Expr x = emitter.bind(emitter.lower(emitter.lane() % side));
  const Expr y = emitter.bind(emitter.lower(emitter.lane() / side));
  // Lanes beyond the edge read the edge again, so that no load waits behind a branch.
  const auto point_at = [&](Expr row, Expr column) {
    Coordinates here = tile;
    here[across] = emitter.lesser(tile[across] * side + row, extents[across] - 1);
    here.back() = emitter.lesser(tile.back() * side + column, extents.back() - 1);
    return Point(emitter, kernel, here);
  };

  std::vector<ir::MemoryId> staged;
  for (const TermId load : transposition.loads) {
    staged.push_back(emitter.shared(kernel[load].type, side * pitch));
    std::vector<Value> values;
    for (int column = 0; column < side; column += rows_at_once)
      values.push_back(point_at(x, y + column).value(load));
    for (int i = 0; i < std::ssize(values); ++i)
      emitter.write(staged.back(), x * pitch + y + i * rows_at_once, values[i]);
  }
  emitter.barrier();

  emitter.count(0, side, rows_at_once * unrolled, [&](Expr first_row) {
    const auto row = [&](int i) { return first_row + y + i * rows_at_once; };
    std::vector<Point> points;
    for (int i = 0; i < unrolled; ++i) {
      Point& point = points.emplace_back(point_at(row(i), x));
      for (std::size_t k = 0; k < staged.size(); ++k)
        point.provide(transposition.loads[k], emitter.read(staged[k], row(i) * pitch + x));
      point.compute(kernel.stores);
    }
    const Value has_column = emitter.below(tile.back() * side + x, extents.back());
    for (int i = 0; i < unrolled; ++i) {
      emitter.when(has_column & emitter.below(tile[across] * side + row(i), extents[across]),
                   [&] { points[i].store(kernel.stores); });
    }
  });
  return {fmt::format("transposing tiles of {0} x {0} in shared memory", side),
          {emitter.launch(product(grid))}};
}

}  // namespace skel::schedule
