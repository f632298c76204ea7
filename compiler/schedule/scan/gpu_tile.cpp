#include "compiler/schedule/scan/gpu_tile.hpp"

#include <algorithm>

#include "compiler/schedule/scatters.hpp"

namespace skel::schedule {
namespace {

/// With fewer columns than this, lanes that read their own runs would waste most of each memory transaction.
constexpr int fewest_direct_columns = 16;

/// Memory is quickest when neighbouring lanes take neighbouring points, but a scan when each lane has a run
/// of its own. Where those differ, the parts change lanes in shared memory, on the way in and on the way out.
class RunTile final : public ScanTile {
 public:
  RunTile(const ScanGroup& group, Expr begin, Expr end)
      : group_(group),
        layout_(group.layout),
        is_staged_(layout_.run > 1 && layout_.width < fewest_direct_columns) {
    Emitter& emitter = group.emitter;
    const Scanner& scanner = group.scanner;
    first_ = emitter.bind(
        emitter.lower(tile_origin(group, begin) + group.member * (is_staged_ ? 1 : layout_.run)));
    begin_ = emitter.lower(begin - first_);
    const bool fits = emitter.context().facts.holds(less(layout_.tile() - 1, layout_.positions));
    if (!fits || layout_.crosses_rows) end_ = emitter.lower(end - first_);
    points_.reserve(layout_.run);
    for (int k = 0; k < layout_.run; ++k) {
      const Expr position =
          fits ? first_ + offset(k) : emitter.lesser(first_ + offset(k), layout_.positions - 1);
      const Coordinates coordinates = group.coordinates(position);
      Point& point = points_.emplace_back(emitter, group.kernel, coordinates);
      parts_.push_back(
          select(begin_ <= offset(k), scanner.lift(point, coordinates.back()), scanner.identity()));
    }
    if (is_staged_) {
      stage_.emplace(emitter, parts_.front(), ir::Space::Shared, layout_.lanes * layout_.run);
      for (int k = 0; k < layout_.run; ++k) stage_->set(parts_[k], point_slot(k));
      emitter.barrier();
      for (int k = 0; k < layout_.run; ++k) parts_[k] = stage_->get(run_slot(k));
    }
    for (int k = 1; k < layout_.run; ++k) parts_[k] = scanner.combine(parts_[k - 1], parts_[k]);
    sums_ = group.scan_team(parts_.back());
  }

  const Tuple& aggregate() const override { return sums_.aggregate; }

  void prepare() override {
    if (layout_.team() > 1)
      for (Tuple& part : parts_) part = group_.scanner.combine(sums_.before, part);
    if (!stage_) return;
    for (int k = 0; k < layout_.run; ++k) stage_->set(parts_[k], run_slot(k));
    group_.emitter.barrier();
  }

  void deliver(const Tuple& total) override {
    Emitter& emitter = group_.emitter;
    const Scanner& scanner = group_.scanner;
    const std::vector<TermId> sinks = sink_terms(group_.kernel);
    for (int k = 0; k < layout_.run; ++k) {
      scanner.provide(points_[k], scanner.combine(scanner.settle(total),
                                                  stage_ ? stage_->get(point_slot(k)) : parts_[k]));
      points_[k].values(sinks);
    }
    for (int k = 0; k < layout_.run; ++k) {
      Value is_wanted = (begin_ <= offset(k)) & group_.has_column();
      if (end_) is_wanted = is_wanted & (*end_ > offset(k));
      emitter.when(is_wanted, [&] { points_[k].store(group_.kernel.stores); });
      for (const fusion::Scatter& scatter : group_.kernel.scatters)
        scatter_directly(points_[k], scatter, is_wanted);
    }
  }

 private:
  int offset(int k) const { return k * (is_staged_ ? layout_.team() : 1); }
  Expr point_slot(int k) const { return group_.emitter.lane() + k * layout_.lanes; }
  Expr run_slot(int k) const { return (group_.member * layout_.run + k) * layout_.width + group_.team; }

  const ScanGroup& group_;
  const ScanLayout& layout_;
  bool is_staged_;
  /// The lane's first position, and the range of offsets from it that are the tile's own. Its end is absent
  /// if no offset can reach it.
  Expr first_;
  Value begin_;
  std::optional<Value> end_;
  std::vector<Point> points_;
  std::vector<Tuple> parts_;
  std::optional<TupleArray> stage_;
  ScanGroup::Sums sums_;
};

}  // namespace

Expr tile_origin(const ScanGroup& group, Expr begin) {
  return group.emitter.lesser(begin, max(group.layout.positions - group.layout.tile(), 0));
}

std::unique_ptr<ScanTile> scan_tile(const ScanGroup& group, Expr begin, Expr end) {
  if (group.layout.counted) return counting_tile(group, begin);
  if (group.layout.vector > 1) return vector_tile(group, begin, end);
  return std::make_unique<RunTile>(group, begin, end);
}

}  // namespace skel::schedule
