#include <fmt/core.h>

#include "compiler/schedule/scatters.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/sweep.hpp"

namespace skel::schedule {
namespace {

constexpr int lanes = 16;
constexpr int shared_bytes = 80 << 10;
constexpr int points_per_group = 1 << 15;
/// Threads contend for the target's cache lines whenever they merge.
constexpr int most_groups = 256;

}  // namespace

Schedule cpu_scatter(const Kernel& kernel, const Context& context) {
  const Expr size = product(kernel.extents());
  Emitter emitter(context, lanes);
  const Scatters scatters(emitter, kernel, shared_bytes);
  const Expr share =
      ceil_div(max(max(ceil_div(size, most_groups), scatters.least_share()), points_per_group), lanes) *
      lanes;
  const Expr begin = emitter.group() * share;
  Sweep(emitter, kernel, 0, static_cast<int>(kernel.axes.size()))
      .run({}, begin, emitter.lesser(begin + share, size), std::nullopt, [&](const Sweep::Step& step) {
        Point point(emitter, step.kernel, step.coordinates);
        point.store(step.kernel.stores);
        scatters.make(point);
      });
  scatters.finish();
  return {fmt::format("{} lanes{}", lanes, scatters.description()), {emitter.launch(ceil_div(size, share))}};
}

}  // namespace skel::schedule
