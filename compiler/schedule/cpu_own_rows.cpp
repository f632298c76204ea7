#include <algorithm>

#include "compiler/schedule/phases.hpp"
#include "compiler/schedule/running.hpp"
#include "compiler/schedule/strategies.hpp"

// Each lane has rows of its own, and a tile of them goes through all its passes before the next.
namespace skel::schedule {
namespace {

/// A tile of this size stays in the cache between passes.
constexpr int resident_bytes = 256 << 10;
/// Narrower tiles read memory slowly, which is worth it only to keep threads busy.
constexpr int narrow_bytes = 2 << 10;
constexpr int narrowest_bytes = 256;

class OwnRows {
 public:
  OwnRows(Emitter& emitter, const Kernel& kernel, const Tiles& tiles)
      : emitter_(emitter), kernel_(kernel), tiles_(tiles), monoids_(phase_monoids(emitter, kernel)) {
    for (const Monoid& monoid : monoids_) {
      running_.emplace_back(emitter, kernel, monoid, tiles);
      results_.emplace_back(emitter, monoid.identity(), ir::Space::Shared, tiles.capacity());
    }
    if (kernel.form == fusion::Form::Rows) carried_ = find_carried_terms(kernel);
    int widest = widest_element(kernel);
    for (const Carried& carried : carried_) widest = std::max(widest, size_of(kernel[carried.term].type));
    const int resident = resident_bytes / widest;
    is_resident_ =
        kernel.form == fusion::Form::Rows &&
        emitter.context().facts.holds(less(product(kernel.extents(true)) * tiles.width(), resident + 1));
    is_one_block_ = emitter.context().facts.holds(less(product(kernel.extents(true)), tiles.depth() + 1));
    if (!is_resident_) carried_.clear();
    for (const Carried& carried : carried_)
      buffers_.push_back(emitter.shared(kernel[carried.term].type, resident));
  }

  void run(const Tiles::Tile& tile) const {
    const int phases = static_cast<int>(monoids_.size());
    for (int phase = 0; phase < phases; ++phase) {
      const Running& running = running_[phase];
      running.start(tile, [&](Expr /*column*/) { return monoids_[phase].empty_total(); });
      tiles_.walk(tile, pass(phase), [&](const Tiles::Stretch& stretch) {
        running.add(stretch, informer(stretch.column, phase));
      });
      running.finish(tile, [&](Expr column, const Tuple& part) { results_[phase].set(part, column); });
    }
    if (kernel_.form == fusion::Form::Rows && !kernel_.stores.empty())
      tiles_.walk(tile, pass(phases),
                  [&](const Tiles::Stretch& stretch) { stretch.run(informer(stretch.column, phases)); });
    if (kernel_.results.empty()) return;
    for_each_lane(emitter_, 0, tile.right - tile.left, [&](Expr column) {
      Point point(emitter_, kernel_, join(tile.outer, {tile.left + column}));
      for (int phase = 0; phase < phases; ++phase)
        monoids_[phase].provide_results(point, results_[phase].get(column));
      point.store(kernel_.results);
    });
  }

 private:
  Tiles::Pass pass(int phase) const {
    if (kernel_.form == fusion::Form::Reduce) return {};
    // The second pass finds its tile in the cache, and so has the memory free to fetch the next.
    const Tiles::Ahead ahead = phase == 1 && is_resident_ ? Tiles::Ahead::NextTile
                               : is_one_block_            ? Tiles::Ahead::Nothing
                                                          : Tiles::Ahead::NextBlock;
    return {.stores = phase == std::ssize(monoids_), .has_block = phase > 0 && is_one_block_, .ahead = ahead};
  }

  /// Gives points what earlier passes have found, and keeps what later ones need.
  Tiles::PointVisitor informer(Expr column, int phase) const {
    std::vector<Tuple> known(phase);
    for (int earlier = 0; earlier < phase; ++earlier) known[earlier] = results_[earlier].get(column);
    return [this, column, phase, known](Point& point, Expr step) {
      for (int earlier = 0; earlier < phase; ++earlier)
        monoids_[earlier].provide_results(point, known[earlier]);
      const Expr place = step * tiles_.width() + column;
      for (std::size_t k = carried_.size(); k-- > 0;) {
        const auto [term, first_phase] = carried_[k];
        if (first_phase < phase) point.provide(term, emitter_.read(buffers_[k], place));
        if (first_phase == phase) emitter_.write(buffers_[k], place, point.value(term));
      }
    };
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  const Tiles& tiles_;
  /// For each pass that reduces.
  std::vector<Monoid> monoids_;
  std::vector<Running> running_;
  std::vector<TupleArray> results_;
  bool is_one_block_ = false;
  bool is_resident_ = false;
  std::vector<Carried> carried_;
  std::vector<ir::MemoryId> buffers_;
};

Schedule in_tiles(const Kernel& kernel, const Context& context) {
  const int axis = static_cast<int>(kernel.extents(false).size()) - 1;
  const Expr length = product(kernel.extents(true));
  const int bytes = widest_element(kernel);
  const Expr resident_width = max(resident_bytes / bytes / max(length, 1), narrow_bytes / bytes);

  Emitter emitter(context, tile_lanes(kernel));
  const Tiles tiles(emitter, kernel, axis, min(sharing_width(kernel, axis, narrowest_bytes), resident_width));
  const OwnRows rows(emitter, kernel, tiles);
  const Expr groups = tiles.for_each_tile(length, [&](const Tiles::Tile& tile) { rows.run(tile); });
  return {"each lane has its own rows, in " + tiles.description(), {emitter.launch(groups)}};
}

}  // namespace

Schedule cpu_own_rows(const Kernel& kernel, const Context& context) {
  return in_tiles(with_room_for_lanes(kernel, context), context);
}

}  // namespace skel::schedule
