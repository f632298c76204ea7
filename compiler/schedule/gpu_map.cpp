#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// With a full multiprocessor of lanes, this many elements each keep the memory busy.
constexpr int elements_per_lane = 4;

}  // namespace

/// Lanes take the flat range in order, whatever the shape, so stores always coalesce. Finding a lane's
/// coordinates takes a multiplication an axis, which a kernel that waits on memory has time for.
Schedule gpu_map(const Kernel& kernel, const Context& context) {
  if (std::optional<Schedule> tiled = gpu_tiled_map(kernel, context)) return *tiled;
  if (std::optional<Schedule> packed = gpu_packed_map(kernel, context)) return *packed;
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

}  // namespace skel::schedule
