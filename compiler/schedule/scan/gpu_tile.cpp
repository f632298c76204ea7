#include "compiler/schedule/scan/gpu_tile.hpp"

#include <algorithm>

#include "compiler/schedule/scatters.hpp"

namespace skel::schedule {
namespace {

/// How the points of a tile are dealt out to the lanes.
enum class Deal : std::uint8_t {
  /// Each lane has a run of its team's column.
  Runs,
  /// The members of a team take turns down its column.
  Across,
  /// Neighbouring lanes take turns down one column.
  Along,
};

/// The deal that suits memory for the loads or the stores, of which `along` says that they lie down the
/// columns.
Deal choose_deal(const ScanLayout& layout, Crossing along) {
  if (layout.width < fewest_direct_columns) return layout.run > 1 ? Deal::Across : Deal::Runs;
  return layout.crossing == along ? Deal::Along : Deal::Runs;
}

/// A lane's points in a deal.
class Hand {
 public:
  Hand(const ScanGroup& group, Deal deal, Expr begin, Expr end)
      : group_(group), layout_(group.layout), deal_(deal), team_(group.team) {
    Emitter& emitter = group.emitter;
    start_ = group.member * (deal == Deal::Runs ? layout_.run : 1);
    Expr nearest_column = group.nearest_column();
    has_column_ = group.has_column();
    if (deal == Deal::Along) {
      team_ = emitter.bind(emitter.lower(emitter.lane() / layout_.team()));
      start_ = emitter.lane() - team_ * layout_.team();
      const Expr column = group.column - group.team + team_;
      nearest_column = emitter.lesser(column, layout_.columns - 1);
      has_column_ = emitter.below(column, layout_.columns);
    }
    const Expr first = emitter.bind(emitter.lower(tile_origin(group, begin) + start_));
    begin_ = emitter.lower(begin - first);
    const bool fits = emitter.context().facts.holds(less(layout_.tile() - 1, layout_.positions));
    if (!fits || layout_.crosses_rows) end_ = emitter.lower(end - first);
    for (int k = 0; k < layout_.run; ++k) {
      const Expr position =
          fits ? first + offset(k) : emitter.lesser(first + offset(k), layout_.positions - 1);
      coordinates_.push_back(group.coordinates(position, nearest_column));
      points_.emplace_back(emitter, group.kernel, coordinates_.back());
    }
  }

  Deal deal() const { return deal_; }
  Point& point(int k) { return points_[k]; }
  /// Where the point waits in shared memory.
  Expr slot(int k) const { return (start_ + offset(k)) * layout_.pitch() + team_; }

  /// Points that an earlier tile has had count for nothing.
  Tuple lift(int k) {
    const Scanner& scanner = group_.scanner;
    return select(begin_ <= offset(k), scanner.lift(points_[k], coordinates_[k].back()), scanner.identity());
  }

  /// The points must have their results.
  void store() {
    const std::vector<TermId> sinks = sink_terms(group_.kernel);
    for (Point& point : points_) point.values(sinks);
    for (int k = 0; k < layout_.run; ++k) {
      Value is_wanted = (begin_ <= offset(k)) & has_column_;
      if (end_) is_wanted = is_wanted & (*end_ > offset(k));
      group_.emitter.when(is_wanted, [&] { points_[k].store(group_.kernel.stores); });
      for (const fusion::Scatter& scatter : group_.kernel.scatters)
        scatter_directly(points_[k], scatter, is_wanted);
    }
  }

 private:
  int offset(int k) const { return k * (deal_ == Deal::Runs ? 1 : layout_.team()); }

  const ScanGroup& group_;
  const ScanLayout& layout_;
  Deal deal_;
  /// The column and the first position, within the tile.
  Expr team_;
  Expr start_;
  Value has_column_;
  /// The range of offsets from the first position that are the tile's own. Its end is absent if no offset can
  /// reach it.
  Value begin_;
  std::optional<Value> end_;
  std::vector<Coordinates> coordinates_;
  std::vector<Point> points_;
};

/// Memory is quickest when neighbouring lanes take neighbouring points, but a scan when each lane has a run
/// of its own. Where those differ, the parts change lanes in shared memory, on the way in and on the way out.
class RunTile final : public ScanTile {
 public:
  RunTile(const ScanGroup& group, Expr begin, Expr end)
      : group_(group),
        layout_(group.layout),
        scanner_(group.scanner),
        begin_(begin),
        end_(end),
        loads_(group, choose_deal(layout_, Crossing::LoadsAlong), begin, end),
        store_deal_(choose_deal(layout_, Crossing::StoresAlong)) {
    for (int k = 0; k < layout_.run; ++k) parts_.push_back(loads_.lift(k));
    if (loads_.deal() != Deal::Runs || store_deal_ != Deal::Runs)
      stage_.emplace(group.emitter, parts_.front(), ir::Space::Shared, layout_.tile() * layout_.pitch());
    if (loads_.deal() != Deal::Runs) {
      for (int k = 0; k < layout_.run; ++k) stage_->set(parts_[k], loads_.slot(k));
      group.emitter.barrier();
      for (int k = 0; k < layout_.run; ++k) parts_[k] = stage_->get(run_slot(k));
    }
    for (int k = 1; k < layout_.run; ++k) parts_[k] = scanner_.combine(parts_[k - 1], parts_[k]);
    sums_ = group.scan_team(parts_.back());
  }

  const Tuple& aggregate() const override { return sums_.aggregate; }

  void prepare() override {
    if (layout_.team() > 1) follow(sums_.before);
    if (store_deal_ == Deal::Across) stage_runs();
  }

  void deliver(const Tuple& total) override {
    // A lane has the total of its team's column alone.
    if (store_deal_ == Deal::Along) {
      follow(scanner_.settle(total));
      stage_runs();
    }
    Hand stores = store_deal_ == loads_.deal() ? std::move(loads_) : Hand(group_, store_deal_, begin_, end_);
    if (store_deal_ != Deal::Runs)
      for (int k = 0; k < layout_.run; ++k) parts_[k] = stage_->get(stores.slot(k));
    if (store_deal_ != Deal::Along) follow(scanner_.settle(total));
    for (int k = 0; k < layout_.run; ++k) scanner_.provide(stores.point(k), parts_[k]);
    stores.store();
  }

 private:
  Expr run_slot(int k) const { return (group_.member * layout_.run + k) * layout_.pitch() + group_.team; }

  void follow(const Tuple& earlier) {
    for (Tuple& part : parts_) part = scanner_.combine(earlier, part);
  }

  void stage_runs() const {
    for (int k = 0; k < layout_.run; ++k) stage_->set(parts_[k], run_slot(k));
    group_.emitter.barrier();
  }

  const ScanGroup& group_;
  const ScanLayout& layout_;
  const Scanner& scanner_;
  Expr begin_;
  Expr end_;
  Hand loads_;
  Deal store_deal_;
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
