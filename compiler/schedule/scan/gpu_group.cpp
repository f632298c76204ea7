#include "compiler/schedule/scan/gpu_group.hpp"

#include <algorithm>

#include "compiler/schedule/bundle.hpp"

namespace skel::schedule {
namespace {

constexpr int shared_bytes = 32 << 10;
constexpr int longest_run = 15;
/// Shared memory has no room to turn a tile of larger parts.
constexpr int widest_turned_part = 32;
/// How many parts a lane reads from shared memory between two barriers.
constexpr int widest_exchange = 8;
/// A team of this many lanes still takes a fair number of rows at once.
constexpr int smallest_team = 8;
/// A lane works alone in rows up to this length, or where there are more columns than this.
constexpr int short_row = 64;
constexpr int plenty_of_columns = 1 << 21;
/// From this many columns on, even the widest tiles occupy a large GPU.
constexpr int many_columns = 8'000;

/// Large groups make fewer tiles to look back at, and wider tiles waste less at their unaligned edges. They
/// need CUDA, and a light body.
int choose_lanes(const Kernel& kernel, const Context& context, const ScanLayout& layout, int bytes) {
  int lanes = gpu_group_size(context.target);
  const bool is_light = bundle_count(kernel, 1, longest_run + 1) > longest_run &&
                        2 * lanes * bytes * (longest_run + 1) <= shared_bytes;
  if (context.target.backend == runtime::Backend::Cuda && is_light && !layout.crosses_rows) {
    // A staged tile must fit in shared memory. One of small elements is quickly done, and waits less with
    // another beside it.
    if (layout.is_along || layout.crossing != Crossing::None || bytes < 4) return 2 * lanes;
    const Expr suits_widest = less(many_columns - 1, layout.columns) *
                              less(layout.columns, plenty_of_columns + 1) * less(short_row, layout.length) *
                              less(2 * lanes / smallest_team, kernel.extents(false).back());
    return (context.facts.prefers(suits_widest) ? 4 : 2) * lanes;
  }
  while (lanes * bytes > shared_bytes) lanes /= 2;
  return lanes;
}

/// Enough columns to read whole lines of memory, and to keep a tile within the rows.
int choose_width(const Kernel& kernel, const ScanLayout& layout, symbolic::Facts& facts) {
  const Expr inner = kernel.extents(false).back();
  // Stores that end within a sector are slow, so they take the longer side of the tile.
  const Expr wanted = layout.crossing == Crossing::StoresAlong ? min(inner, fewest_direct_columns) : inner;
  if (layout.crossing == Crossing::None &&
      facts.prefers(
          max(less(layout.length, short_row + 1), less(plenty_of_columns, layout.columns) * less(7, inner))))
    return layout.lanes;
  int width = std::min(2, layout.lanes);
  while (width < layout.lanes / smallest_team &&
         facts.prefers(max(less(width, wanted), less(layout.length * width, layout.lanes * layout.run))))
    width *= 2;
  return width;
}

}  // namespace

ScanLayout::ScanLayout(const Kernel& kernel, const Context& context, bool may_join_rows)
    : crossing(part_bytes(kernel, context) <= widest_turned_part ? find_crossing(kernel, context.facts)
                                                                 : Crossing::None),
      is_along(kernel.reduces_along_memory && crossing == Crossing::None),
      crosses_rows(may_join_rows && is_along && kernel.axes.size() > 1),
      length(kernel.axes.back().extent),
      positions(crosses_rows ? product(kernel.extents()) : length),
      columns(crosses_rows ? 1 : product(kernel.extents(false))) {
  const int bytes = part_bytes(kernel, context) + (crosses_rows ? 1 : 0);
  lanes = choose_lanes(kernel, context, *this, bytes);
  // An odd run spreads the lanes over all banks of shared memory, which holds a tile and one more part a
  // lane. Only a crossing stages a tile that is wide enough to be padded.
  const int padding = crossing == Crossing::None ? 0 : shared_bytes / fewest_direct_columns;
  const int room = (shared_bytes - padding) / (std::min(lanes, gpu_group_size(context.target)) * bytes);
  run = std::max(std::min(bundle_count(kernel, 1, longest_run + 1), room) - 2, 0) | 1;
  if (is_along) return;
  width = choose_width(kernel, *this, context.facts);
  if (team() == 1 && context.facts.prefers(less(length, 7))) run = std::min(run, 3);
}

ScanGroup::ScanGroup(Emitter& group_emitter, const Kernel& group_kernel, const ScanLayout& group_layout)
    : emitter(group_emitter),
      kernel(group_kernel),
      layout(group_layout),
      scanner(emitter, kernel, layout.crosses_rows),
      member(layout.team() == 1 ? 0 : emitter.bind(emitter.lower(emitter.lane() / layout.width))),
      team(emitter.lane() - member * layout.width),
      span(emitter.bind(emitter.lower(emitter.group() / layout.column_tiles()))),
      column(layout.columns == 1
                 ? 0
                 : emitter.bind(emitter.lower(
                       (emitter.group() - span * layout.column_tiles()) * layout.width + team))),
      nearest_column_(layout.width == 1 ? column : emitter.lesser(column, layout.columns - 1)),
      exchange_(emitter, scanner.identity(), ir::Space::Shared, layout.team() > 1 ? layout.lanes : 1) {}

ScanGroup::Sums ScanGroup::scan_team(const Tuple& part) const {
  Sums sums{scanner.identity(), part};
  const Value lane = emitter.lower(emitter.lane());
  const int warp = std::min(ir::warp_size, layout.lanes);
  int distance = layout.width;
  if (emitter.context().target.backend == runtime::Backend::Cuda && distance < warp) {
    const Expr reach = emitter.bind(lane & (warp - 1));
    const Tuple reached = scanner.scan_warp(part, distance, warp, reach);
    sums = {scanner.from_earlier_lane(reached, distance, reach),
            shuffle_from(reached, (lane | (warp - distance)) & (warp - 1))};
    distance = warp;
  }
  for (int count = 0; distance < layout.lanes; distance *= count) {
    count = std::min(layout.lanes / distance, widest_exchange);
    const Value own = lane & (count - 1) * distance;
    const Expr first = emitter.bind(lane - own);
    exchange_.set(sums.aggregate, emitter.lane());
    emitter.barrier();
    Tuple earlier = scanner.identity();
    sums.aggregate = exchange_.get(first);
    for (int k = 1; k < count; ++k) {
      earlier = select(equal(own, k * distance), sums.aggregate, earlier);
      sums.aggregate = scanner.combine(sums.aggregate, exchange_.get(first + k * distance));
    }
    emitter.barrier();
    sums.before = scanner.combine(earlier, sums.before);
  }
  return sums;
}

Value ScanGroup::has_column() const {
  return layout.width == 1 ? emitter.constant(ScalarType::Bool, true) : emitter.below(column, layout.columns);
}

Coordinates ScanGroup::coordinates(Expr position, Expr some_column) const {
  if (layout.crosses_rows) return unflatten(position, kernel.extents());
  return join(unflatten(some_column, kernel.extents(false)), {position});
}

}  // namespace skel::schedule
