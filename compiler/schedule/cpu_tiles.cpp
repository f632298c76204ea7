#include "compiler/schedule/cpu_tiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace skel::schedule {
namespace {

constexpr int fewest_lanes = 16;
constexpr int widest_tile = 1024;
/// Enough to hide the latency of memory, and so few that reading and writing take short turns.
constexpr int block_bytes = 4 << 10;
/// The runs in which a turned block is read and written: along the walk, and along the lanes.
constexpr int walk_bytes = 256;
constexpr int run_bytes = 2 << 10;
constexpr int longest_run = 512;
constexpr int shortest_turned_depth = 8;
/// A longer walk fills most of the lanes.
constexpr int short_walk = 64;
/// Enough for the threads of a large machine to finish together.
constexpr int many_tiles = 32;
constexpr int work_per_group = 1 << 18;
/// Each store that is not direct takes buffers on the stack.
constexpr std::size_t most_buffered_stores = 4;

}  // namespace

int tile_lanes(const Kernel& kernel) {
  int widest = 1;
  for (const fusion::Term& term : kernel.terms) widest = std::max(widest, size_of(term.type));
  return std::max(cache_line / widest, fewest_lanes);
}

Expr sharing_width(const Kernel& kernel, int axis, int fewest_bytes) {
  const std::vector<Expr> extents = kernel.extents();
  const int line = cache_line / widest_element(kernel);
  return max(ceil_div(product(std::span(extents).first(axis + 1)), many_tiles * line),
             fewest_bytes / cache_line) *
         line;
}

Kernel with_room_for_lanes(Kernel kernel, const Context& context) {
  constexpr int fewest_points = 128;
  const std::vector<Expr> kept = kernel.extents(false);
  if (kept.size() < 2) return kernel;
  const Expr is_small = less(kept.back() * product(kernel.extents(true)), fewest_points);
  if (!context.facts.prefers(is_small * less(kept.back(), Sweep::shortest_row))) return kernel;
  Coordinates renamed = unflatten(context.algebra.variable(0), kept);
  kernel.axes.erase(kernel.axes.begin() + 1, kernel.axes.begin() + std::ssize(kept));
  kernel.axes.front().extent = product(kept);
  for (int axis = 1; axis < std::ssize(kernel.axes); ++axis)
    renamed.push_back(context.algebra.variable(axis));
  transform_expressions(kernel, symbolic::Substitution::of_variables(std::move(renamed)));
  return kernel;
}

bool turns_rows(const Kernel& kernel, int shortest_shared_row, symbolic::Facts& facts) {
  constexpr int fewest_rows = 16;
  constexpr int fewest_crossed_rows = 256;
  const int walk = static_cast<int>(kernel.axes.size()) - 1;
  if (walk < 1 || kernel.axes[walk - 1].is_reduced) return false;
  const auto has_access = [&](int axis, int other) {
    return has_load_along(kernel, axis, other) ||
           std::ranges::any_of(kernel.stores, [&](const fusion::Store& store) {
             return runs_along(store.index, axis, other);
           });
  };
  if (!kernel.reduces_along_memory && !has_access(walk, walk - 1)) return false;
  const bool is_crossed = has_access(walk - 1, walk);
  const Expr rows = kernel.axes[walk - 1].extent;
  const Expr are_short = less(fewest_rows - 1, rows) * less(kernel.axes[walk].extent, shortest_shared_row);
  return facts.prefers(is_crossed ? max(are_short, less(fewest_crossed_rows - 1, rows)) : are_short);
}

int packed_steps(const Kernel& kernel, symbolic::Facts& facts) {
  constexpr int shortest_walk = 128;
  constexpr int fewest_points = 1 << 12;
  const int walk = static_cast<int>(kernel.axes.size()) - 1;
  if (kernel.reductions.empty() || walk < 1 || kernel.axes[walk - 1].is_reduced || !kernel.scatters.empty() ||
      kernel.stores.size() > most_buffered_stores || !std::ranges::all_of(kernel.terms, fusion::is_total))
    return 1;
  const Expr extent = kernel.axes[walk - 1].extent;
  const auto is_dense = [&](Expr index) {
    return stride(index, walk - 1) == Expr(1) && stride(index, walk) == extent;
  };
  const auto suits = [&](const fusion::Term& term) {
    return term.kind != fusion::TermKind::Load || is_dense(term.index) || stride(term.index, walk) == Expr(0);
  };
  if (!std::ranges::all_of(kernel.terms, suits) ||
      !std::ranges::all_of(kernel.stores, is_dense, &fusion::Store::index))
    return 1;
  const int lanes = tile_lanes(kernel);
  const Expr repays = less(2 * extent, lanes + 1) * less(shortest_walk - 1, kernel.axes[walk].extent) *
                      less(fewest_points - 1, product(kernel.extents()));
  return facts.holds(repays) && facts.holds(equal(extent, extent.hint()))
             ? lanes / static_cast<int>(extent.hint())
             : 1;
}

int Tiles::widest_for(const Kernel& kernel) {
  return std::min(block_bytes / widest_element(kernel), widest_tile);
}

Tiles::Tiles(Emitter& emitter, const Kernel& kernel, int lane_axis, Expr widest)
    : emitter_(emitter),
      kernel_(kernel),
      lane_axis_(lane_axis),
      outer_extents_(kernel.extents()),
      extent_(kernel.axes[lane_axis].extent),
      walk_extents_(outer_extents_.begin() + lane_axis + 1, outer_extents_.end()),
      length_(product(walk_extents_)),
      element_bytes_(widest_element(kernel)),
      steps_at_once_(packed_steps(kernel, emitter.context().facts)),
      sweep_(emitter, kernel, lane_axis, lane_axis + 1),
      stores_(emitter, kernel) {
  outer_extents_.resize(lane_axis);
  symbolic::Facts& facts = emitter.context().facts;
  const int walk = lane_axis + 1;
  const bool is_flat = walk_extents_.size() == 1;
  const Expr index = kernel.stores.empty() ? 0 : kernel.stores.front().index;
  const bool are_alike =
      std::ranges::count(kernel.stores, index, &fusion::Store::index) == std::ssize(kernel.stores);
  const bool can_buffer = are_alike && is_flat && kernel.stores.size() <= most_buffered_stores;
  if (are_alike && stride(index, lane_axis) == Expr(1))
    outlet_ = Outlet::Direct;
  else if (can_buffer && stride(index, walk) == Expr(1))
    outlet_ = Outlet::Turned;

  std::vector<TermId> loads = regular_loads(kernel);
  streams_along_lanes_ = streams_along(kernel, loads, lane_axis);
  if (is_flat) {
    std::erase_if(streams_along_lanes_, [&](TermId id) { return short_step(kernel[id].index, walk) == 0; });
    std::erase_if(loads, [&](TermId id) { return !runs_along(kernel[id].index, walk, lane_axis); });
    streams_along_walk_ = streams_along(kernel, loads, walk);
    if (!loads.empty()) turned_terms_ = find_turned_terms(kernel, facts.prefers(less(length_, short_walk)));
  }

  if (steps_at_once_ > 1) {
    turned_terms_.clear();
    choose_plain_shape(widest_tile);
  } else if (turned_terms_.empty() && outlet_ != Outlet::Turned) {
    choose_plain_shape(widest);
  } else {
    const auto is_direct = [&](TermId id) { return !is_flat || !short_step(kernel[id].index, walk); };
    choose_turned_shape(outlet_ == Outlet::Direct || std::ranges::any_of(streams_along_lanes_, is_direct));
  }
  const int band_points = std::max(block_bytes / element_bytes_, capacity_);
  if (outlet_ == Outlet::Direct && can_buffer && is_whole_ && stride(index, walk) == extent_) {
    outlet_ = Outlet::Rows;
    for (const fusion::Store& store : kernel.stores)
      row_buffers_.push_back(emitter.shared(kernel[store.value].type, band_points));
  }
  const bool is_higher_than_buffers = outlet_ == Outlet::Rows && !turned_values_.empty();
  band_ = outlet_ == Outlet::Direct ? 1 : is_higher_than_buffers ? band_points / max(extent_, 1) : depth_;
}

Expr Tiles::even_width(Expr most, int multiple) const {
  const Expr extent = max(extent_, 1);
  return ceil_div(extent, ceil_div(extent, most) * multiple) * multiple;
}

void Tiles::choose_plain_shape(Expr widest) {
  const int line = cache_line / element_bytes_;
  capacity_ = widest_for(kernel_);
  const Expr most = max(min(widest, capacity_) / line, 1) * line;
  is_whole_ = emitter_.context().facts.holds(less(extent_, most + 1));
  width_ = is_whole_ ? max(extent_, 1) : even_width(most, line);
  depth_ = block_bytes / element_bytes_ / width_ / steps_at_once_ * steps_at_once_;
}

void Tiles::choose_turned_shape(bool has_direct_access) {
  symbolic::Facts& facts = emitter_.context().facts;
  // The buffers share the cache, and the stack.
  const std::size_t buffers = turned_terms_.size() + (outlet_ == Outlet::Turned ? kernel_.stores.size() : 0);
  int run = std::min(run_bytes / element_bytes_, longest_run) / static_cast<int>(std::bit_ceil(buffers));
  int depth = std::max(walk_bytes / element_bytes_, short_walk);
  // A block that spans either axis is one run on that side.
  if (has_direct_access) {
    const bool spans_walk = facts.prefers(less(length_, 4 * depth + 1));
    while (depth < longest_run / 2 && run > emitter_.group_size() &&
           facts.prefers(spans_walk ? less(depth, length_) : less(extent_, run / 2 + 1))) {
      depth *= 2;
      run /= 2;
    }
  }
  if (length_.is_constant() && length_.hint() < shortest_turned_depth)
    depth = static_cast<int>(std::bit_ceil<std::uint64_t>(length_.hint()));
  while (depth > shortest_turned_depth && facts.prefers(less(length_, depth / 2 + 1))) depth /= 2;
  capacity_ = std::clamp(block_bytes / element_bytes_ / depth,
                         std::max(has_direct_access ? run : 0, emitter_.group_size()), widest_tile);
  depth_ = depth;
  is_one_block_ = facts.holds(less(length_, depth + 1));
  is_whole_ = outlet_ == Outlet::Direct && facts.holds(less(extent_, capacity_ + 1));
  width_ = is_whole_ ? max(extent_, 1) : even_width(capacity_, emitter_.group_size());

  for (const TermId id : turned_terms_) {
    const bool is_load = kernel_[id].kind == fusion::TermKind::Load;
    turned_values_.emplace_back(emitter_, kernel_, kernel_[id].type, capacity_, depth,
                                is_load ? std::optional(kernel_[id].index) : std::nullopt);
  }
  if (outlet_ != Outlet::Turned) return;
  for (const fusion::Store& store : kernel_.stores)
    turned_stores_.emplace_back(emitter_, kernel_, kernel_[store.value].type, capacity_, depth, store.index);
}

std::string Tiles::description() const {
  const bool turns = !turned_values_.empty() || !turned_stores_.empty();
  return fmt::format("{}tiles of {} x {}, {} lanes{}", turns ? "transposing " : "", depth_.hint(),
                     width_.hint(), emitter_.group_size(),
                     outlet_ == Outlet::Scattered ? "" : stores_.description());
}

Expr Tiles::for_each_tile(Expr span, const std::function<void(const Tile&)>& body) const {
  span = max(span, 1);
  const std::vector<Expr> grid = join(outer_extents_, {span == max(length_, 1) ? 1 : ceil_div(length_, span),
                                                       is_whole_ ? 1 : ceil_div(extent_, width_)});
  const auto locate = [&](Expr number) {
    Coordinates place = unflatten(number, grid);
    for (Expr& coordinate : place) coordinate = emitter_.bind(emitter_.lower(coordinate));
    const Expr left = emitter_.bind(emitter_.lower(place.back() * width_));
    const Expr top = emitter_.bind(emitter_.lower(place[lane_axis_] * span));
    return Tile{{{place.begin(), place.begin() + lane_axis_},
                 left,
                 emitter_.lesser(left + width_, extent_),
                 top,
                 emitter_.lesser(top + span, length_)},
                place[lane_axis_]};
  };
  const Expr points = max(min(width_, extent_) * min(span, length_), 1);
  const Expr share = max(work_per_group / std::clamp(kernel_.work(), 8, 256) / points, 1);
  const Expr first = emitter_.group() * share;
  emitter_.count(first, emitter_.lesser(first + share, product(grid)), 1, [&](Expr number) {
    Tile tile = locate(number);
    tile.next = locate(number + 1);
    body(tile);
  });
  return ceil_div(product(grid), share);
}

Tiles::Tile Tiles::spanning_tile(Expr number, Expr top, Expr bottom) const {
  const auto locate = [&](Expr at, Expr first) {
    Coordinates outer = unflatten(at, outer_extents_);
    for (Expr& coordinate : outer) coordinate = emitter_.bind(emitter_.lower(coordinate));
    return Block{outer, 0, extent_, first, bottom};
  };
  return {locate(number, top), 0, locate(number + 1, lane_axis_ == 0 ? bottom : top)};
}

Block Tiles::block_after(const Tile& tile, const Block& block, Pass pass) const {
  Block next = tile.next;
  if (pass.ahead == Ahead::NextTile) {
    next.top = block.top;
  } else {
    const Value goes_on = emitter_.below(block.bottom, tile.bottom);
    const auto choose = [&](Expr within, Expr& beyond) {
      beyond = emitter_.bind(select(goes_on, emitter_.lower(within), emitter_.lower(beyond)));
    };
    for (int axis = 0; axis < lane_axis_; ++axis) choose(tile.outer[axis], next.outer[axis]);
    choose(tile.left, next.left);
    choose(tile.right, next.right);
    choose(block.bottom, next.top);
  }
  next.bottom = emitter_.lesser(next.top + depth_, length_);
  return next;
}

void Tiles::walk(const Tile& tile, Pass pass, const Visitor& visit) const {
  emitter_.count(tile.top, tile.bottom, depth_, [&](Expr top) {
    const Block block{tile.outer, tile.left, tile.right, top, emitter_.lesser(top + depth_, tile.bottom)};
    const Block next = block_after(tile, block, pass);
    for (std::size_t k = 0; k < turned_terms_.size() && !pass.has_block; ++k)
      turned_values_[k].compute(block, turned_terms_[k]);
    const auto take_band = [&](Expr first, Expr end) {
      const Band band{block, next, pass, first, end};
      if (steps_at_once_ > 1)
        walk_packed(band, visit);
      else
        walk_band(band, visit);
      emitter_.barrier();
      if (pass.stores && outlet_ == Outlet::Rows) store_band(band);
    };
    if (band_ == depth_)
      take_band(block.top, block.bottom);
    else
      emitter_.count(block.top, block.bottom, band_, [&](Expr first) {
        take_band(first, band_ == 1 ? first + 1 : emitter_.lesser(first + band_, block.bottom));
      });
    for (std::size_t k = 0; k < turned_stores_.size() && pass.stores; ++k)
      turned_stores_[k].store(block, next, kernel_.stores[k], stores_);
  });
}

Expr Tiles::stored_at(const Block& place, Expr position, Expr step) const {
  const Coordinates here = join(join(place.outer, {position}), unflatten(step, walk_extents_));
  return symbolic::Substitution::of_variables(here)(kernel_.stores.front().index);
}

void Tiles::walk_band(const Band& band, const Visitor& visit) const {
  const Block& block = band.block;
  std::optional<Expr> skew;
  if (band.pass.stores && outlet_ == Outlet::Direct && stores_.skew()) {
    skew = *stores_.skew() + stored_at(block, 0, band.top);
    for (const fusion::Store& store : kernel_.stores)
      for (const Expr position : {band.next.left, band.next.right})
        stores_.expect_boundary(store.array,
                                stored_at(band.next, position, band.top - block.top + band.next.top));
  }
  const auto take_lanes = [&](const Sweep::Step& lanes) {
    const auto run = [&](const PointVisitor& visit_point) {
      const auto take = [&](Expr step) {
        prefetch_share(band, lanes.position - emitter_.lane(), step);
        Point point(emitter_, lanes.kernel, join(lanes.coordinates, unflatten(step, walk_extents_)));
        for (std::size_t k = 0; k < turned_terms_.size(); ++k)
          point.provide(turned_terms_[k], turned_values_[k].get(block, lanes.position, step));
        visit_point(point, step);
        if (band.pass.stores) store(point, lanes, band, step);
      };
      if (band_ == 1)
        take(band.top);
      else
        emitter_.count(band.top, band.bottom, 1, take);
    };
    visit({lanes.position - block.left, lanes.position - block.left, 0, run});
  };
  // A map's stores then wait in buffers, so it cannot see them even where it overwrites an input.
  if (kernel_.form == fusion::Form::Map && (outlet_ == Outlet::Rows || outlet_ == Outlet::Turned))
    sweep_.cover_row(block.outer, block.left, block.right, take_lanes);
  else
    sweep_.run_row(block.outer, 0, block.left, block.right, skew, take_lanes);
}

/// The lanes that are left over start on one more step, so that none is masked. Nothing uses what they find.
void Tiles::walk_packed(const Band& band, const Visitor& visit) const {
  const Expr lead = emitter_.bind(emitter_.lower(emitter_.lane() / extent_.hint()));
  const Expr column = emitter_.lane() - lead * extent_;
  const Sweep::Step lanes{kernel_, join(band.block.outer, {column}), column, false};
  const auto run = [&](const PointVisitor& visit_point) {
    // What is the same in every row would be gathered at each step.
    Point first(emitter_, kernel_, join(lanes.coordinates, {band.top}));
    std::vector<TermId> constants = regular_loads(kernel_);
    std::erase_if(constants, [&](TermId id) { return stride(kernel_[id].index, lane_axis_ + 1) != Expr(0); });
    const std::vector<Value> values = first.values(constants);
    const auto take = [&](Expr step) {
      Point point(emitter_, kernel_, join(lanes.coordinates, {step + lead}));
      for (std::size_t k = 0; k < constants.size(); ++k) point.provide(constants[k], values[k]);
      visit_point(point, step + lead);
      if (band.pass.stores) store(point, lanes, band, step + lead);
    };
    const Expr last = emitter_.bind(
        emitter_.lower(band.top + (band.bottom - band.top - 1) / steps_at_once_ * steps_at_once_));
    emitter_.count(band.top, last, steps_at_once_, [&](Expr step) {
      prefetch_share(band, 0, step);
      take(step);
    });
    prefetch_share(band, 0, last);
    emitter_.when(emitter_.below(emitter_.lane(), (band.bottom - last) * extent_), [&] { take(last); });
  };
  visit({column, emitter_.lane(), lead, run});
}

void Tiles::store_band(const Band& band) const {
  const Expr start = emitter_.bind(emitter_.lower(stored_at(band.block, 0, band.top)));
  const Expr count = emitter_.bind(emitter_.lower((band.bottom - band.top) * extent_));
  for (std::size_t k = 0; k < row_buffers_.size(); ++k) {
    stores_.expect_boundary(kernel_.stores[k].array, start + count + band_ * extent_);
    stores_.copy(row_buffers_[k], 0, kernel_.stores[k].array, start, count);
  }
}

/// Each vector of points asks for as many of the next block's elements.
void Tiles::prefetch_share(const Band& band, Expr position, Expr step) const {
  if (band.pass.ahead == Ahead::Nothing) return;
  const Block& block = band.block;
  const Block& next = band.next;
  prefetch_loads(emitter_, kernel_, streams_along_lanes_, lane_axis_,
                 join(join(next.outer, {position - block.left + next.left}),
                      unflatten(step - block.top + next.top, walk_extents_)));
  if (streams_along_walk_.empty()) return;
  Expr done = (band.top - block.top) * width_ + (position - block.left) * (band.bottom - band.top) +
              (step - band.top) * emitter_.group_size();
  if (outlet_ == Outlet::Direct) done = emitter_.bind(max(emitter_.lower(done), 0));
  const Expr run = is_one_block_ ? length_ : depth_;
  prefetch_loads(emitter_, kernel_, streams_along_walk_, lane_axis_ + 1,
                 join(next.outer, {next.left + done / run, next.top + done % run}));
}

void Tiles::store(Point& point, const Sweep::Step& lanes, const Band& band, Expr step) const {
  if (outlet_ == Outlet::Direct) return stores_.make(point, lanes);
  if (outlet_ == Outlet::Scattered) return point.store(lanes.kernel.stores);
  for (std::size_t k = 0; k < kernel_.stores.size(); ++k) {
    const Value value = point.value(kernel_.stores[k].value);
    if (outlet_ == Outlet::Rows)
      emitter_.write(row_buffers_[k], (step - band.top) * extent_ + lanes.position, value);
    else
      turned_stores_[k].set(band.block, lanes.position, step, value);
  }
}

}  // namespace skel::schedule
