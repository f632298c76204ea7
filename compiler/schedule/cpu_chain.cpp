#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/schedule/cpu_stores.hpp"
#include "compiler/schedule/series.hpp"
#include "compiler/schedule/stages.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/sweep.hpp"

#include <utility>

// A group takes a tile row by row. Each stage in turn makes one row of the strip, into a ring of rows that
// stays in the cache.
namespace skel::schedule {
namespace {

using fusion::ChainLayout;

/// Of all rings. They lie on the stack.
constexpr int ring_bytes = 112 << 10;
/// At these widths, a short chain's rings fit the first-level cache: of 48 KiB where vectors are wide, and
/// otherwise of 32.
constexpr int widest_tile = 1024;
constexpr int widest_tile_of_narrow_vectors = 704;
/// Keeps tiles of most types in whole cache lines.
constexpr int tile_multiple = 16;
constexpr int work_per_group = 1 << 18;
/// Enough for the threads of a large machine to finish together.
constexpr int fewest_groups = 128;
constexpr int longest_fetched_stride = 4;

int round_up(int value, int multiple) { return (value + multiple - 1) / multiple * multiple; }

int chain_lanes(std::span<const Stage> stages, const runtime::Target& target) {
  int lanes = choose_lanes(stages.front().kernel, target);
  for (const Stage& stage : stages) lanes = std::min(lanes, choose_lanes(stage.kernel, target));
  return lanes;
}

/// A multiple of the lanes.
int strip_width(const ChainLayout& layout, int lanes, const runtime::Target& target) {
  int column_bytes = 0;
  for (const auto& [array, window] : layout.windows) column_bytes += window.depth * size_of(window.type);
  const int widest = target.vector_bytes < cache_line ? widest_tile_of_narrow_vectors : widest_tile;
  const int tile = std::clamp(ring_bytes / column_bytes - layout.halo, cache_line, widest);
  return round_up(tile + layout.halo, lanes);
}

/// A row of one stage of a series.
struct Turn {
  const Series& series;
  /// Which stage it is, counted from the series' first.
  Expr member;
  /// Counted from the tile's top.
  Expr row;

  /// One of the numbers that grow evenly through the series, for this stage.
  Expr number(const std::function<Expr(std::size_t)>& of_stage) const {
    const Expr first = of_stage(series.first);
    return series.length == 1 ? first : first + (of_stage(series.first + 1) - first) * member;
  }
};

class RollingRows {
 public:
  RollingRows(const Kernel& kernel, const Context& context)
      : kernel_(kernel),
        stages_(kernel.chain->stages),
        layout_(lay_out(stages_, 0)),
        emitter_(context, chain_lanes(stages_, context.target)),
        strip_(strip_width(layout_, emitter_.group_size(), context.target)),
        tiling_(kernel, (strip_ - layout_.halo) / tile_multiple * tile_multiple) {}

  Schedule run() {
    const Expr height = choose_height();
    tiling_.locate(emitter_, height);
    streams_ = should_stream();
    declare_rings();
    const std::vector<Series> all_series =
        find_series(stages_, layout_, ring_starts_, emitter_.context().algebra);
    for (const Series& series : all_series) list_scalars(series);
    emitter_.count(0, tiling_.own_height() + layout_.steps.high - layout_.steps.low, 1, [&](Expr count) {
      count_ = count;
      for (const Series& series : all_series) {
        if (series.length == 1)
          take_turn(series, 0);
        else
          emitter_.count(0, series.length, 1, [&](Expr member) { take_turn(series, member); });
      }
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
    return context.facts.holds(less(context.target.cache_bytes, traffic));
  }

  /// Rows are a line apart, so that they do not compete for one set of the cache.
  int pitch_of(ScalarType type) const { return strip_ + cache_line / size_of(type); }

  /// The rings of a type lie one after another, between margins for the reads of lanes that nothing needs.
  void declare_rings() {
    const int lanes = emitter_.group_size();
    const int margin = round_up(layout_.halo, cache_line);
    std::map<ScalarType, int> ends;
    for (const auto& [array, window] : layout_.windows) {
      int& end = ends.try_emplace(window.type, margin).first->second;
      ring_starts_[array] = std::exchange(end, end + window.depth * pitch_of(window.type));
    }
    for (const auto& [type, end] : ends) {
      const int length = round_up(end + margin, lanes);
      const ir::MemoryId memory = memories_[type] = emitter_.shared(type, length);
      // Lanes beyond the array compute on what they find. Zeros spare them the slow path for denormals.
      const Value zero = emitter_.bits(type, 0);
      emitter_.count(0, length, lanes, [&](Expr at) { emitter_.write(memory, at + emitter_.lane(), zero); });
    }
  }

  void list_scalars(const Series& series) {
    const std::vector<fusion::Term>& terms = stages_[series.first].kernel.terms;
    for (std::size_t i = 0; i < terms.size() && series.length > 1; ++i) {
      if (terms[i].kind != fusion::TermKind::Scalar) continue;
      const ir::MemoryId list = emitter_.shared(terms[i].type, series.length);
      for (int member = 0; member < series.length; ++member)
        emitter_.write(list, member,
                       emitter_.scalar(terms[i].type, stages_[series.first + member].kernel.terms[i].index));
      scalar_lists_[series.first].emplace_back(static_cast<TermId>(i), list);
    }
  }

  template <class Member>
  Expr placed(const Turn& turn, Member ChainLayout::Place::* member) const {
    return turn.number([&](std::size_t k) { return layout_.places[k].*member; });
  }

  std::pair<Expr, Expr> beyond_tile(const Turn& turn, fusion::Interval ChainLayout::Place::* along) const {
    return {turn.number([&](std::size_t k) { return (layout_.places[k].*along).low; }),
            turn.number([&](std::size_t k) { return (layout_.places[k].*along).high; })};
  }

  Expr extent_of(const Turn& turn, std::size_t axis) const {
    return turn.number([&](std::size_t k) { return stages_[k].kernel.axes[axis].extent; });
  }

  /// Where the row of that age starts, in the ring of the array that `array_of` gives for each stage.
  Expr row_start(const Turn& turn, const std::function<NodeId(std::size_t)>& array_of, Expr age) {
    const ChainLayout::Window& window = layout_.windows.at(array_of(turn.series.first));
    const Value slot = convert(ScalarType::U32, emitter_.lower(count_ + window.depth - age)) % window.depth;
    return emitter_.bind(convert(emitter_.index_type(), slot) * pitch_of(window.type)) +
           turn.number([&](std::size_t k) { return ring_starts_.at(array_of(k)); });
  }

  void take_turn(const Series& series, Expr member) {
    Turn turn{series, member};
    turn.row = count_ + layout_.steps.low + placed(turn, &ChainLayout::Place::lead);
    const auto [low, high] = beyond_tile(turn, &ChainLayout::Place::rows);
    Value is_needed = emitter_.within(turn.row - low, tiling_.own_height() + high - low);
    const Coordinates corner = tiling_.at(turn.row, 0);
    for (std::size_t axis = 0; axis + 1 < corner.size(); ++axis)
      if (!stages_[series.first].is_periodic(axis))
        is_needed = is_needed & emitter_.within(corner[axis], extent_of(turn, axis));
    emitter_.when(is_needed, [&] { make_row(turn); });
  }

  /// The first of its series, with the turn's own number of rows.
  Stage stage_of(const Turn& turn) const {
    const Stage& first = stages_[turn.series.first];
    return lengthened(first,
                      turn.number([&](std::size_t k) { return row_count(stages_[k]); }) - row_count(first));
  }

  void make_row(const Turn& turn) {
    const Stage& stage = stages_[turn.series.first];
    const int lanes = emitter_.group_size();
    Coordinates outer = tiling_.at(turn.row, 0);
    const Expr left = outer.back();
    outer.pop_back();
    const int axis = static_cast<int>(outer.size());
    // Columns are counted as in the stage's array, in which the strip starts at `origin`.
    const Expr indent = placed(turn, &ChainLayout::Place::indent);
    const Expr origin = left - indent;
    const auto [low, high] = beyond_tile(turn, &ChainLayout::Place::columns);
    const bool is_periodic = stage.is_periodic(axis);
    const Expr extent = is_periodic ? kernel_.axes.back().extent + high : extent_of(turn, axis);
    const auto whole_vectors = [&](Expr place) { return emitter_.bind(emitter_.lower(place) & -lanes); };
    const Expr first = whole_vectors(indent + low);
    const Expr stop = whole_vectors(indent + tiling_.width() + high + lanes - 1);

    const std::vector<fusion::Bound> regular = regular_bounds(stage_of(turn), emitter_.context().algebra);
    const bool has_bounds = !regular.empty() || !find_interior(stage.kernel, axis).bounds.empty();
    if (!has_bounds && !has_loads(stage) && stage.written.empty()) {
      // It touches only rings, so it needs no masks, and has one copy of its body.
      emitter_.count(first, emitter_.lesser(stop, extent - origin), lanes, [&](Expr start) {
        make_vector(turn, stage.kernel, join(outer, {origin + start + emitter_.lane()}), true);
      });
      return;
    }
    const bool is_last = is_untapped(stage);
    const Expr begin = is_last       ? left
                       : is_periodic ? origin + first
                                     : emitter_.bind(max(emitter_.lower(origin + first), 0));
    const Expr end = emitter_.lesser(is_last ? left + tiling_.width() : origin + stop, extent);
    const Expr skew = is_last ? output_skew(stage, join(outer, {0})) : 0 - origin;
    if (is_last && streams_) expect_next_row(turn, stage, end - begin);
    Sweep(emitter_, stage.kernel, axis, axis + 1, regular)
        .run_row(outer, 0, begin, end, skew, [&](const Sweep::Step& step) {
          make_vector(turn, step.kernel, step.coordinates, step.is_whole);
        });
  }

  bool is_untapped(const Stage& stage) const {
    return std::ranges::none_of(
        stage.kernel.stores, [&](const fusion::Store& store) { return ring_starts_.contains(store.array); });
  }

  /// Aligns whole vectors in the stage's first output.
  Expr output_skew(const Stage& stage, const Coordinates& row_start) {
    const fusion::Store& store = stage.written.front();
    return line_skew(emitter_, emitter_.output(store.array)) +
           symbolic::Substitution::of_variables(row_start)(store.index);
  }

  void expect_next_row(const Turn& turn, const Stage& stage, Expr length) {
    auto next = symbolic::Substitution::of_variables(tiling_.at(turn.row + 1, 0));
    for (const fusion::Store& store : stage.written) {
      const ir::MemoryId output = emitter_.output(store.array);
      for (const Expr column : {Expr(0), length})
        expect_boundary(emitter_, output, line_skew(emitter_, output), next(store.index) + column);
    }
  }

  void make_vector(const Turn& turn, const Kernel& body, const Coordinates& here, bool is_whole) {
    const Stage& stage = stages_[turn.series.first];
    const Expr column = here.back() - tiling_.at(turn.row, 0).back();
    const Expr place = column + placed(turn, &ChainLayout::Place::indent);
    Point point(emitter_, body, here);
    for (const auto& [term, list] : scalar_lists_[turn.series.first])
      point.provide(term, emitter_.read(list, turn.member));
    provide_taps(point, stage_of(turn), here, is_whole, [&](std::size_t tap, int rows, int columns) {
      const auto array_of = [&](std::size_t k) { return stages_[k].taps[tap].array; };
      const Expr age = turn.number([&](std::size_t k) { return layout_.age(k, array_of(k), rows); });
      const Expr offset = turn.number([&](std::size_t k) { return layout_.offset(k, array_of(k), columns); });
      return emitter_.read(memories_.at(body[stage.taps[tap].term].type),
                           row_start(turn, array_of, age) + place + offset);
    });
    point.compute(body.stores);
    for (std::size_t i = 0; i < body.stores.size(); ++i) {
      if (!ring_starts_.contains(body.stores[i].array)) continue;
      const Expr start = row_start(turn, [&](std::size_t k) { return stages_[k].kernel.stores[i].array; }, 0);
      const Value value = point.value(body.stores[i].value);
      emitter_.write(memories_.at(value.type()), start + place, value);
    }
    if (is_whole) prefetch(turn, place - emitter_.lane());

    if (is_untapped(stage)) {
      const bool is_aligned = emitter_.context().aligns_together(stage.written.size());
      point.store(stage.written, streams_ && is_whole && is_aligned ? ir::Hint::Streaming : ir::Hint::None);
    } else if (!stage.written.empty()) {
      Value is_own =
          emitter_.within(turn.row, tiling_.own_height()) & emitter_.within(column, tiling_.width());
      for (std::size_t axis = 0; axis < here.size(); ++axis)
        if (stage.is_periodic(axis)) is_own = is_own & emitter_.below(here[axis], body.axes[axis].extent);
      emitter_.when(is_own, [&] { point.store(stage.written); });
    }
  }

  /// Fetches some of the rows that the first stages will load next, which are too short for the processor to
  /// foresee. All the other stages take a share, so that memory works while they compute.
  void prefetch(const Turn& turn, Expr start) {
    const auto is_tapping = [](const Stage& stage) { return !stage.taps.empty(); };
    if (!is_tapping(stages_[turn.series.first])) return;
    const auto shares = std::ranges::count_if(stages_, is_tapping);
    const Expr share = std::ranges::count_if(stages_.first(turn.series.first), is_tapping) + turn.member;
    const Expr place = emitter_.bind(emitter_.lower((share * strip_ + start) / shares));
    std::set<std::pair<NodeId, const symbolic::Sum*>> rows;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      if (!stages_[k].taps.empty()) continue;
      const ChainLayout::Place& source = layout_.places[k];
      const Expr row = count_ + layout_.steps.low + source.lead + 1;
      auto ahead = symbolic::Substitution::of_variables(tiling_.at(row, place - source.indent));
      const int axis = static_cast<int>(kernel_.axes.size()) - 1;
      const Interior interior = find_interior(stages_[k].kernel, axis);
      for (const fusion::Term& term : interior.kernel.terms) {
        if (term.kind != fusion::TermKind::Load || term.index.is_indirect()) continue;
        const std::optional<Expr> step = stride(term.index, axis);
        if (!step || !step->is_constant() || !rows.emplace(term.array, term.index.sum()).second) continue;
        const auto [index, offset] = emitter_.address(ahead(term.index));
        const std::int64_t elements =
            std::min<std::int64_t>(step->hint(), longest_fetched_stride) * emitter_.group_size() / shares;
        for (int i = 0; step->hint() > 0 && i < std::max<std::int64_t>(elements, 1);
             i += cache_line / size_of(term.type)) {
          emitter_.emit({.opcode = ir::Opcode::Prefetch,
                         .memory = emitter_.input(term.array),
                         .immediate = to_bits(offset + i),
                         .operands = {index.id()}});
        }
      }
    }
  }

  const Kernel& kernel_;
  std::span<const Stage> stages_;
  ChainLayout layout_;
  Emitter emitter_;
  int strip_;
  Tiling tiling_;
  bool streams_ = false;
  std::map<ScalarType, ir::MemoryId> memories_;
  std::map<NodeId, int> ring_starts_;
  /// For each series, by its first stage: its scalars, each with the memory that lists its values.
  std::map<std::size_t, std::vector<std::pair<TermId, ir::MemoryId>>> scalar_lists_;
  /// The steps taken so far.
  Expr count_;
};

}  // namespace

Schedule cpu_chain(const Kernel& kernel, const Context& context) {
  return RollingRows(kernel, context).run();
}

}  // namespace skel::schedule
