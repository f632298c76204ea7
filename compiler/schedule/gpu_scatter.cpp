#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/scatters.hpp"
#include "compiler/schedule/strategies.hpp"

namespace skel::schedule {
namespace {

/// OpenCL promises no more than its share, and CUDA has 48 KiB for static arrays.
constexpr int cuda_shared_bytes = 44 << 10;
constexpr int opencl_shared_bytes = 32 << 10;
/// Several times what a large GPU holds at once, so that the last groups to run leave little of it idle.
constexpr int most_groups = 4096;
constexpr int elements_per_lane = 8;

}  // namespace

Schedule gpu_scatter(const Kernel& kernel, const Context& context) {
  const std::vector<Expr> extents = kernel.extents();
  const Expr size = product(extents);
  const int axis = static_cast<int>(extents.size()) - 1;
  const int lanes = gpu_group_size(context.target);
  Emitter emitter(context, lanes);
  const bool is_cuda = context.target.backend == runtime::Backend::Cuda;
  const Scatters scatters(emitter, kernel, is_cuda ? cuda_shared_bytes : opencl_shared_bytes);
  const bool has_private = scatters.least_share() != 0;

  // Atomics are quickest when neighbouring lanes make neighbouring ones, which vectors would spread apart.
  const bool has_columns = std::ranges::any_of(
      kernel.scatters, [](const fusion::Scatter& scatter) { return scatter.column.varies(); });
  const int width = has_private && !has_columns ? flat_bundle_width(kernel, context.facts) : 1;
  const int count = extents.empty() ? 1 : bundle_count(kernel, width, has_private ? elements_per_lane : 4);
  const int tile = lanes * width * count;
  const Expr share =
      has_private ? ceil_div(max(max(ceil_div(size, most_groups), scatters.least_share()), 1), tile) * tile
                  : tile;

  const auto take = [&](Expr first, int bundles_at_once, int bundle_width) {
    std::vector<Bundle> bundles;
    bundles.reserve(bundles_at_once);
    for (int i = 0; i < bundles_at_once; ++i)
      bundles.emplace_back(emitter, kernel, unflatten(first + i * lanes * bundle_width, extents), axis,
                           bundle_width);
    for (Bundle& bundle : bundles)
      for (Point& point : bundle.points()) point.values(sink_terms(kernel));
    for (Bundle& bundle : bundles) {
      bundle.store();
      for (Point& point : bundle.points()) scatters.make(point);
    }
  };
  const Expr begin = emitter.group() * share;
  const Expr end = emitter.lesser(begin + share, size);
  const Expr whole_end = tile == lanes ? begin : emitter.lesser(end, size - size % tile);
  if (tile != lanes)
    emitter.count(begin + emitter.lane() * width, whole_end, tile,
                  [&](Expr first) { take(first, count, width); });
  emitter.count(whole_end + emitter.lane(), end, lanes, [&](Expr position) { take(position, 1, 1); });
  scatters.finish();
  return {fmt::format("{} elements a lane at once{}", width * count, scatters.description()),
          {emitter.launch(ceil_div(size, share))}};
}

}  // namespace skel::schedule
