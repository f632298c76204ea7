#include <algorithm>
#include <numeric>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/scan/gpu_tile.hpp"
#include "compiler/schedule/scatters.hpp"

namespace skel::schedule {
namespace {

/// Of the 48 KiB that CUDA allows.
constexpr int kept_bytes = 40 << 10;
constexpr int turns_at_once = 4;
constexpr int resident_lanes = 1024;

/// The `bool` whose running count is the kernel's only scan, if there is one.
std::optional<TermId> counted_condition(const Kernel& kernel) {
  if (kernel.reductions.size() != 1 || kernel.reductions.front().reducer != program::Reducer::Sum)
    return std::nullopt;
  const fusion::Term& addend = kernel[kernel.reductions.front().values.front()];
  const bool counts = addend.kind == fusion::TermKind::Apply && addend.op == Op::Cast &&
                      !is_float(addend.type) && kernel[addend.operands.front()].type == ScalarType::Bool;
  return counts ? std::optional(addend.operands.front()) : std::nullopt;
}

/// The loads that the sinks are sure to make, given the count and its condition.
std::vector<TermId> loads_of_sinks(Kernel kernel, TermId condition) {
  kernel.terms[index_of(condition)] = {.kind = fusion::TermKind::Scalar, .type = ScalarType::Bool};
  std::vector<TermId> loads = terms_beneath(kernel, sink_terms(kernel), fusion::Reach::Always);
  std::erase_if(loads, [&](TermId id) {
    return kernel[id].kind != fusion::TermKind::Load || kernel[id].index.is_indirect();
  });
  return loads;
}

/// A tile for a scan that only counts where a condition holds. A warp takes 32 points a turn and votes on
/// them, and lane k keeps the votes of turn k. What the sinks load waits in shared memory, so that they can
/// be a loop.
class CountingTile final : public ScanTile {
 public:
  CountingTile(const ScanGroup& group, Expr begin)
      : group_(group), condition_(*group.layout.counted), origin_(tile_origin(group, begin)) {
    Emitter& emitter = group.emitter;
    const ScanLayout& layout = group.layout;
    const Value lane = emitter.lower(emitter.lane());
    const Value in_warp = convert(ScalarType::U32, lane & (ir::warp_size - 1));

    first_ = emitter.bind(emitter.lower(origin_) + lane + (lane & -ir::warp_size) * (layout.run - 1));
    begin_ = emitter.lower(begin - first_);
    // Left to itself, the driver saves registers by waiting for some loads before it starts the rest.
    emitter.set_resident_groups(resident_lanes / layout.lanes);
    own_bit_ = in_warp.like(1) << in_warp;
    votes_ = in_warp.like(0);
    for (const TermId load : loads_of_sinks(group.kernel, condition_))
      kept_.push_back({load, emitter.shared(group.kernel[load].type, layout.tile())});
    std::vector<Point> points;
    for (int k = 0; k < layout.run; ++k) {
      Point& point = points.emplace_back(emitter, group.kernel, coordinates(k));
      point.value(condition_);
      for (const auto& [load, memory] : kept_) point.value(load);
    }
    for (int k = 0; k < layout.run; ++k) {
      votes_ = select(equal(in_warp, k), ballot(points[k].value(condition_)), votes_);
      for (const auto& [load, memory] : kept_) emitter.write(memory, slot(k), points[k].value(load));
    }
    // The votes that the last tile shares with the one before are not its own.
    const Value shared = begin_ + convert(lane.type(), in_warp) * (1 - ir::warp_size);
    const Value kept = in_warp.like(-1) << convert(ScalarType::U32, max(shared, 0));
    votes_ = select(shared < ir::warp_size, votes_ & kept, in_warp.like(0));
    sums_ = group.scan_team({count(votes_)});
  }

  const Tuple& aggregate() const override { return sums_.aggregate; }

  void deliver(const Tuple& total) override {
    Emitter& emitter = group_.emitter;
    const Kernel& kernel = group_.kernel;
    const Value before = total.front() + sums_.before.front();
    const auto point_at = [&](Expr turn) {
      Point point(emitter, kernel, coordinates(turn));
      const Value votes = shuffle_from(votes_, emitter.lower(turn));
      point.provide(condition_, not_equal(votes & own_bit_, 0));
      for (const auto& [load, memory] : kept_) point.provide(load, emitter.read(memory, slot(turn)));
      group_.scanner.provide(point,
                             {shuffle_from(before, emitter.lower(turn)) + count(votes & (own_bit_ * 2 - 1))});
      return point;
    };
    const int at_once = std::gcd(group_.layout.run, turns_at_once);
    emitter.count(0, group_.layout.run, at_once, [&](Expr first) {
      std::vector<Point> points;
      for (int k = 0; k < at_once; ++k) points.emplace_back(point_at(first + k)).values(sink_terms(kernel));
      for (int k = 0; k < at_once; ++k) {
        emitter.when(is_own(first + k), [&] { points[k].store(kernel.stores); });
        for (const fusion::Scatter& scatter : kernel.scatters)
          if (!follows_position(scatter)) scatter_directly(points[k], scatter, is_own(first + k));
      }
    });
    for (const fusion::Scatter& scatter : kernel.scatters) {
      if (!follows_position(scatter)) continue;
      const Expr first_row =
          Point(emitter, kernel, group_.coordinates(origin_)).at(kernel[scatter.row].index);
      emitter.when(
          emitter.below(first_row, scatter.rows) & emitter.below(0, first_row + group_.layout.tile()), [&] {
            emitter.count(0, group_.layout.run, 1, [&](Expr turn) {
              Point point = point_at(turn);
              scatter_directly(point, scatter, is_own(turn));
            });
          });
    }
  }

 private:
  struct Kept {
    TermId load;
    ir::MemoryId memory;
  };

  Expr slot(Expr turn) const { return turn * group_.layout.lanes + group_.emitter.lane(); }
  Value is_own(Expr turn) const { return begin_ <= group_.emitter.lower(turn * ir::warp_size); }
  Coordinates coordinates(Expr turn) const { return group_.coordinates(first_ + turn * ir::warp_size); }

  /// Whether the scatter's row is the position plus a constant, as where it keeps the final count. A tile can
  /// then tell at once that it has no part in it.
  bool follows_position(const fusion::Scatter& scatter) const {
    const fusion::Term& row = group_.kernel[scatter.row];
    return row.kind == fusion::TermKind::Index && is_signed(row.type) &&
           size_of(row.type) >= size_of(group_.emitter.index_type()) && !row.index.is_indirect() &&
           stride(row.index, std::ssize(group_.kernel.axes) - 1) == Expr(1);
  }

  Value count(Value votes) const {
    return convert(group_.scanner.identity().front().type(), unary(ir::Opcode::Popcount, votes));
  }

  const ScanGroup& group_;
  TermId condition_;
  Expr origin_;
  /// The lane's first position, and how far from it the tile's own begin.
  Expr first_;
  Value begin_;
  Value own_bit_;
  Value votes_;
  std::vector<Kept> kept_;
  ScanGroup::Sums sums_;
};

}  // namespace

std::unique_ptr<ScanTile> counting_tile(const ScanGroup& group, Expr begin) {
  return std::make_unique<CountingTile>(group, begin);
}

void count_by_votes(ScanLayout& layout, const Kernel& kernel, symbolic::Facts& facts) {
  const std::optional<TermId> condition = layout.width == 1 ? counted_condition(kernel) : std::nullopt;
  if (!condition) return;
  int bytes = 0;
  for (const TermId load : loads_of_sinks(kernel, *condition)) bytes += size_of(kernel[load].type);
  int turns =
      std::min(bundle_count(kernel, 1, ir::warp_size), kept_bytes / std::max(bytes * layout.lanes, 1));
  if (turns > turns_at_once) turns -= turns % turns_at_once;
  if (turns == 0 || !facts.holds(less(layout.lanes * turns, layout.length))) return;
  layout.counted = condition;
  layout.run = turns;
}

}  // namespace skel::schedule
