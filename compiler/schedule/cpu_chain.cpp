#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/schedule/cpu_stores.hpp"
#include "compiler/schedule/stages.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/sweep.hpp"

// A group takes a tile row by row. Each stage in turn makes one row of the strip, into a ring of rows that
// stays in the cache.
namespace skel::schedule {
namespace {

using fusion::ChainLayout;

int knob(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : usual;
}

/// Of all rings. They lie on the stack.
const int ring_bytes = knob("K_RING", 64) << 10;
const int widest_strip = knob("K_WIDE", 1024);
constexpr int work_per_group = 1 << 18;
/// Enough for the threads of a large machine to finish together.
constexpr int fewest_groups = 128;
/// How many rows ahead an input is fetched. A strip's rows are too short for the processor to do that well.
const int prefetch_distance = knob("K_AHEAD", 2);

int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

int chain_lanes(std::span<const Stage> stages, const runtime::Target& target) {
  int lanes = choose_lanes(stages.front().kernel, target);
  for (const Stage& stage : stages) lanes = std::min(lanes, choose_lanes(stage.kernel, target));
  return knob("K_LANES", lanes);
}

/// A multiple of the lanes.
int strip_width(const ChainLayout& layout, int lanes) {
  int column_bytes = 0;
  for (const auto& [array, window] : layout.windows) column_bytes += window.depth * size_of(window.type);
  const int tile = std::clamp(ring_bytes / column_bytes - layout.halo, cache_line, widest_strip);
  return round_up(tile + layout.halo, lanes);
}

class RollingRows {
 public:
  RollingRows(const Kernel& kernel, const Context& context)
      : kernel_(kernel),
        stages_(kernel.chain->stages),
        layout_(lay_out(stages_, 0)),
        emitter_(context, chain_lanes(stages_, context.target)),
        strip_(strip_width(layout_, emitter_.group_size())),
        tiling_(kernel, (strip_ - layout_.halo) / 16 * 16),
        margin_(round_up(layout_.halo, cache_line)) {}

  Schedule run() {
    const Expr height = choose_height();
    tiling_.locate(emitter_, height);
    streams_ = should_stream();
    for (const auto& [array, window] : layout_.windows) declare_ring(array, window);
    emitter_.count(0, tiling_.own_height() + layout_.steps.high - layout_.steps.low, 1, [&](Expr count) {
      count_ = count;
      // Here all stages can share them.
      for (const auto& [array, window] : layout_.windows)
        for (int age = 0; age < window.depth; ++age) row_start(array, age);
      for (std::size_t k = 0; k < stages_.size(); ++k) run_stage(k);
    });
    return {fmt::format("rolling rows of {} columns in the cache, {} lanes{}", strip_, emitter_.group_size(),
                        streams_ ? ", streaming stores" : ""),
            {emitter_.launch(tiling_.groups(height))}};
  }

 private:
  /// Each tile repeats the rows that fill its windows, so a higher one wastes less.
  Expr choose_height() const {
    const int filling = layout_.steps.high - layout_.steps.low + 1;
    const Expr row_work = min(kernel_.axes.back().extent, tiling_.width()) * work_of(stages_);
    const Expr lowest = max(ceil_div(work_per_group, row_work), 2 * filling);
    return max(min(tiling_.total_rows() / fewest_groups, 32 * filling), lowest);
  }

  bool should_stream() const {
    const Context& context = emitter_.context();
    Expr traffic = 0;
    for (const auto& arrays : {kernel_.read_arrays(), kernel_.written_arrays()})
      for (const NodeId array : arrays) traffic += context.program[array].bytes();
    return knob("K_STREAM", 1) && context.facts.holds(less(context.target.cache_bytes, traffic));
  }

  /// Rows are a line apart, so that they do not compete for one set of the cache.
  int pitch_of(NodeId array) const { return strip_ + cache_line / size_of(layout_.windows.at(array).type); }

  /// Lanes beyond the array compute on what they find. Zeros spare them the slow path for denormals.
  void declare_ring(NodeId array, const ChainLayout::Window& window) {
    const int lanes = emitter_.group_size();
    const int length = round_up(window.depth * pitch_of(array) + 2 * margin_, lanes);
    const ir::MemoryId ring = rings_[array] = emitter_.shared(window.type, length);
    emitter_.count(0, length, lanes, [&](Expr at) {
      emitter_.write(ring, at + emitter_.lane(), emitter_.bits(window.type, 0));
    });
  }

  Expr row_start(NodeId array, int age) {
    const int depth = layout_.windows.at(array).depth;
    const Value slot = convert(ScalarType::U32, emitter_.lower(count_ + depth - age)) % depth;
    return emitter_.bind(convert(emitter_.index_type(), slot) * pitch_of(array)) + margin_;
  }

  void run_stage(std::size_t k) {
    const Stage& stage = stages_[k];
    const ChainLayout::Place& place = layout_.places[k];
    const Expr row = count_ + layout_.steps.low + place.lead;
    Value is_needed =
        emitter_.within(row - place.rows.low, tiling_.own_height() + place.rows.high - place.rows.low);
    const Coordinates corner = tiling_.at(row, 0);
    if (const auto axis = std::ssize(corner) - 2; axis >= 0)
      is_needed = is_needed & emitter_.within(corner[axis], stage.kernel.axes[axis].extent);
    emitter_.when(is_needed, [&] { make_row(k, row); });
  }

  void make_row(std::size_t k, Expr row) {
    const Stage& stage = stages_[k];
    const ChainLayout::Place& place = layout_.places[k];
    const int lanes = emitter_.group_size();
    Coordinates outer = tiling_.at(row, 0);
    const Expr left = outer.back();
    outer.pop_back();
    // Columns are counted as in the stage's array, in which the strip starts at `origin`.
    const Expr origin = left - place.indent;
    const Expr extent = stage.kernel.axes.back().extent;
    const int first = (place.indent + place.columns.low) / lanes * lanes;
    const int stop = round_up(place.indent + tiling_.width() + place.columns.high, lanes);

    const int axis = static_cast<int>(outer.size());
    const std::vector<fusion::Bound> regular = regular_bounds(stage, emitter_.context().algebra);
    const bool has_bounds = !regular.empty() || !find_interior(stage.kernel, axis).bounds.empty();
    if (!has_bounds && !has_loads(stage) && stage.written.empty()) {
      // It touches only rings, so it needs no masks, and has one copy of its body.
      emitter_.count(first, emitter_.lesser(stop, extent - origin), lanes, [&](Expr start) {
        make_vector(k, stage.kernel, row, join(outer, {origin + start + emitter_.lane()}), true);
      });
      return;
    }
    const bool is_last = is_untapped(stage);
    const Expr begin = is_last ? left : emitter_.bind(max(emitter_.lower(origin + first), 0));
    const Expr end = emitter_.lesser(is_last ? left + tiling_.width() : origin + stop, extent);
    const Expr skew = is_last ? output_skew(stage, join(outer, {0})) : 0 - origin;
    Sweep(emitter_, stage.kernel, axis, axis + 1, regular)
        .run_row(outer, 0, begin, end, skew, [&](const Sweep::Step& step) {
          make_vector(k, step.kernel, row, step.coordinates, step.is_whole);
        });
  }

  bool is_untapped(const Stage& stage) const {
    return std::ranges::none_of(stage.kernel.stores,
                                [&](const fusion::Store& store) { return rings_.contains(store.array); });
  }

  /// Aligns whole vectors in the stage's first output.
  Expr output_skew(const Stage& stage, const Coordinates& row_start) {
    const fusion::Store& store = stage.written.front();
    const ir::MemoryId output = emitter_.output(store.array);
    const Value address =
        emitter_.emit({.opcode = ir::Opcode::Address, .type = ScalarType::U64, .memory = output});
    const Value elements = address % cache_line / size_of(emitter_.function()[output].type);
    return emitter_.bind(convert(ScalarType::I64, elements)) +
           symbolic::Substitution::of_variables(row_start)(store.index);
  }

  void make_vector(std::size_t k, const Kernel& body, Expr row, const Coordinates& here, bool is_whole) {
    const Stage& stage = stages_[k];
    const Expr column = here.back() - tiling_.at(row, 0).back();
    const Expr place = column + layout_.places[k].indent;
    Point point(emitter_, body, here);
    provide_taps(point, stage, here, is_whole, [&](NodeId array, int rows, int columns) {
      return emitter_.read(rings_.at(array), row_start(array, layout_.age(k, array, rows)) + place +
                                                 layout_.offset(k, array, columns));
    });
    point.compute(body.stores);
    for (const fusion::Store& store : body.stores)
      if (const auto ring = rings_.find(store.array); ring != rings_.end())
        emitter_.write(ring->second, row_start(store.array, 0) + place, point.value(store.value));
    if (is_whole && stage.taps.empty()) prefetch(body, row, column - emitter_.lane());

    if (is_untapped(stage)) {
      // Only one output that is aligned in its own way can be followed.
      const bool is_aligned = stage.written.size() == 1 || !emitter_.context().has_foreign_output;
      point.store(stage.written, streams_ && is_whole && is_aligned ? ir::Hint::Streaming : ir::Hint::None);
    } else if (!stage.written.empty()) {
      emitter_.when(emitter_.within(row, tiling_.own_height()) & emitter_.within(column, tiling_.width()),
                    [&] { point.store(stage.written); });
    }
  }

  void prefetch(const Kernel& body, Expr row, Expr column) {
    if (prefetch_distance == 0) return;
    auto ahead = symbolic::Substitution::of_variables(tiling_.at(row + prefetch_distance, column));
    for (const fusion::Term& term : body.terms) {
      if (term.kind != fusion::TermKind::Load || term.index.is_indirect() ||
          stride(term.index, std::ssize(body.axes) - 1) != Expr(1))
        continue;
      const auto [index, offset] = emitter_.address(ahead(term.index));
      for (int lane = 0; lane < emitter_.group_size(); lane += cache_line / size_of(term.type)) {
        emitter_.emit({.opcode = ir::Opcode::Prefetch,
                       .memory = emitter_.input(term.array),
                       .immediate = to_bits(offset + lane),
                       .operands = {index.id()}});
      }
    }
  }

  const Kernel& kernel_;
  std::span<const Stage> stages_;
  ChainLayout layout_;
  Emitter emitter_;
  int strip_;
  Tiling tiling_;
  /// Before and after a ring, for the reads of lanes that nothing needs.
  int margin_;
  bool streams_ = false;
  std::map<NodeId, ir::MemoryId> rings_;
  /// The steps taken so far.
  Expr count_;
};

}  // namespace

Schedule cpu_chain(const Kernel& kernel, const Context& context) {
  return RollingRows(kernel, context).run();
}

}  // namespace skel::schedule
