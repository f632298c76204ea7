#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/interior.hpp"
#include "compiler/schedule/stages.hpp"
#include "compiler/schedule/strategies.hpp"

// A group walks down a strip, and each lane keeps a few neighbouring columns of every window in registers.
// Lanes pass each other the columns at their edges through shared memory. A stage runs late enough to need
// only those of earlier steps, so one exchange a step serves all stages.
//
// Rows also enter and leave through shared memory, so that lanes take consecutive elements of the arrays,
// whatever their alignment.
namespace skel::schedule {
namespace {

using fusion::ChainLayout;
using fusion::Store;

constexpr int fewest_lanes = 32;
constexpr int most_lanes = 128;
constexpr int narrowest_tile = 64;
/// The most work in a step that is unrolled.
constexpr int unrolled_work = 256;
/// The most work that leaves time to take every step twice while waiting on memory.
constexpr int light_work = 16;
/// What OpenCL promises.
constexpr int shared_bytes = 32 << 10;
/// About those of a large GPU, in 32-bit words.
constexpr int device_registers = 128 << 16;

int floor_div(int value, int divisor) { return (value < 0 ? value - divisor + 1 : value) / divisor; }

/// The columns that a lane has, and the lanes of a group.
struct StripShape {
  int columns;
  int lanes;

  int width() const { return columns * lanes; }
  /// In whole sectors of memory.
  int tile_width(const ChainLayout& layout) const { return (width() - layout.halo) / 8 * 8; }
};

StripShape choose_shape(const Kernel& kernel, const ChainLayout& layout, const Context& context) {
  int widest = 1;
  int passed_bytes = 0;
  for (const auto& [array, window] : layout.windows) passed_bytes += size_of(window.type);
  for (const Stage& stage : kernel.chain->stages) {
    for (const Store& store : stage.kernel.stores) {
      const int size = size_of(stage.kernel[store.value].type);
      widest = std::max(widest, size);
      passed_bytes += stage.taps.empty() ? size : 0;
    }
    for (const Store& store : stage.written) passed_bytes += size_of(stage.kernel[store.value].type);
  }
  StripShape shape{widest > 4 ? 2 : 4, std::min(gpu_group_size(context.target), most_lanes)};
  while (shape.width() < layout.halo + narrowest_tile) shape.columns *= 2;
  const auto lanes_across = [&](StripShape trial) {
    return ceil_div(kernel.axes.back().extent, trial.tile_width(layout)) * trial.lanes;
  };
  while (shape.lanes > fewest_lanes && shape.width() / 2 >= layout.halo + narrowest_tile) {
    const StripShape half{shape.columns, shape.lanes / 2};
    const bool fits = passed_bytes * (shape.width() + 2 * layout.halo) <= shared_bytes;
    if (fits && !context.facts.prefers(less(9 * lanes_across(half), 8 * lanes_across(shape)))) break;
    shape = half;
  }
  return shape;
}

/// Most windows have three rows, and after three steps those are back in the same registers.
int affordable_steps(std::span<const Stage> stages) {
  int work = 0;
  for (const Stage& stage : stages) work += stage.kernel.work();
  return work <= unrolled_work ? 3 : 1;
}

/// The stage's interior, if its bounds can be tested for a whole tile.
Interior linear_interior(const Stage& stage) {
  const int axis = static_cast<int>(stage.kernel.axes.size()) - 1;
  Interior interior = find_interior(stage.kernel, axis);
  const auto is_linear = [&](const fusion::Bound& bound) {
    return axis == 0 || stride(bound.position, axis - 1);
  };
  return std::ranges::all_of(interior.bounds, is_linear) ? interior : Interior{stage.kernel};
}

/// A lane's part of a window.
struct Cell {
  int age;
  /// From the lane's first. It may be another lane's.
  int column;

  auto operator<=>(const Cell&) const = default;
};

/// One array's window, in the registers of all lanes.
class Window {
 public:
  Window(Emitter& emitter, ScalarType type, int columns)
      : emitter_(&emitter), type_(type), columns_(columns) {}

  void require(Cell cell) {
    oldest_[cell.column] = std::max(oldest_[cell.column], cell.age);
    if (is_own(cell.column)) return;
    exchange_age_ = std::min(exchange_age_, cell.age);
    passed_.insert(own_column(cell.column));
    margin_ = std::max(margin_, std::abs(floor_div(cell.column, columns_)));
  }

  /// After all that is required. Returns how much shared memory its exchange takes.
  std::int64_t declare() {
    for (const int column : passed_) require({exchange_age_, column});
    for (const auto& [column, oldest] : oldest_)
      for (int age = is_own(column) ? 1 : exchange_age_ + 1; age <= oldest; ++age)
        held_.emplace(Cell{age, column}, ir::Variable(emitter_->bits(type_, 0)));
    return std::ssize(passed_) * emitter_->group_size() + 2 * margin_;
  }

  void exchange_at(ir::MemoryId memory, std::int64_t start) {
    exchange_ = memory;
    start_ = start;
  }

  ScalarType type() const { return type_; }
  int registers() const { return static_cast<int>(held_.size()) * ((size_of(type_) + 3) / 4); }

  void make(int column, Value value) { current_[{0, column}] = value; }

  /// Between steps, the row that was made last has age 1.
  Value read(Cell cell) {
    const auto [entry, is_new] = current_.try_emplace(cell);
    if (!is_new) return entry->second;
    const auto held = held_.find(cell);
    return entry->second =
               held != held_.end() ? held->second.get() : emitter_->read(exchange_, place_of(cell.column));
  }

  /// Ends a step.
  void advance() {
    for (const auto& [cell, variable] : held_) read({cell.age - 1, cell.column});
    for (const auto& [cell, variable] : held_) variable.set(read({cell.age - 1, cell.column}));
    current_.clear();
  }

  Value held(Cell cell) const { return held_.at(cell).get(); }

  void publish() const {
    for (const int column : passed_)
      emitter_->write(exchange_, place_of(column), held({exchange_age_, column}));
  }

 private:
  bool is_own(int column) const { return 0 <= column && column < columns_; }
  int own_column(int column) const { return column - floor_div(column, columns_) * columns_; }

  Expr place_of(int column) const {
    const auto slot = std::distance(passed_.begin(), passed_.find(own_column(column)));
    return emitter_->lane() + start_ + margin_ + slot * emitter_->group_size() + floor_div(column, columns_);
  }

  Emitter* emitter_;
  ScalarType type_;
  int columns_;
  /// For each column, the greatest age at which it is read.
  std::map<int, int> oldest_;
  /// The lane's columns that others need, and the age at which they get them.
  std::set<int> passed_;
  int exchange_age_ = std::numeric_limits<int>::max();
  /// The first and last lanes read this far beyond the group.
  int margin_ = 0;
  ir::MemoryId exchange_{};
  std::int64_t start_ = 0;
  std::map<Cell, ir::Variable> held_;
  std::map<Cell, Value> current_;
};

/// A choice between loads, as of a block and its halos, is a load from a chosen address.
bool is_one_load(const Kernel& kernel, TermId id) {
  if (kernel[id].kind != fusion::TermKind::Choose) return kernel[id].kind == fusion::TermKind::Load;
  return std::ranges::all_of(kernel[id].operands, [&](TermId side) { return is_one_load(kernel, side); });
}

class StripWalk {
 public:
  StripWalk(const Kernel& kernel, const Context& context)
      : stages_(kernel.chain->stages),
        layout_(lay_out(stages_, 1)),
        shape_(choose_shape(kernel, layout_, context)),
        emitter_(context, shape_.lanes),
        tiling_(kernel, shape_.tile_width(layout_)) {
    std::ranges::transform(stages_, std::back_inserter(interiors_), linear_interior);
  }

  Schedule run() {
    declare_windows();
    declare_passages();
    const Expr height = choose_height();
    tiling_.locate(emitter_, height);
    const auto walk_tile = [&](bool is_interior, int copies) {
      walk(is_interior, copies);
      // Without this, PoCL sends all lanes the first one's way at the branches after the last barrier.
      emitter_.barrier();
    };
    if (const std::optional<Value> is_interior = test_interior())
      emitter_.branch(*is_interior, [&] { walk_tile(true, copies_); }, [&] { walk_tile(false, 1); });
    else
      walk(false, copies_);
    return {fmt::format("strips of {} columns, with {} a lane in registers", shape_.width(), shape_.columns),
            {emitter_.launch(tiling_.groups(height))}};
  }

 private:
  /// A load that is under way for one of the elements that a lane brings in.
  struct Fetched {
    std::size_t stage;
    int turn;
    TermId term;
    ir::Variable value;
  };

  /// A row is loaded in one trip of the loop, put in shared memory in the next, and used a step later.
  static int fetch_distance(int copies) { return copies + 1; }

  /// Takes the tile's steps in a loop with that many copies of one.
  void walk(bool is_interior, int copies) {
    std::vector<std::vector<Fetched>> fetched(copies);
    std::ranges::generate(fetched, [&] { return declare_fetches(); });
    const int ahead = fetch_distance(copies);
    const Expr end = tiling_.own_height() + layout_.steps.high;
    emitter_.count(layout_.steps.low - ahead, end, copies, [&](Expr step) {
      for (const std::vector<Fetched>& loads : fetched) {
        compute(step, is_interior);
        emitter_.barrier();
        for (std::size_t k = 0; k < stages_.size(); ++k)
          if (stages_[k].taps.empty()) bring_in(k, step + 1, emitter_.lesser(step + ahead, end - 1), loads);
        for (const auto& [array, window] : windows_) window.publish();
        for (const auto& [array, row] : exits_) send_out(array, row);
        emitter_.barrier();
        for (std::size_t k = 0; k < stages_.size(); ++k) write_row(k, step + layout_.places[k].lead);
        step += 1;
      }
    });
  }

  void declare_windows() {
    for (const Stage& stage : stages_)
      for (const Store& store : stage.kernel.stores)
        windows_.try_emplace(store.array, emitter_, stage.kernel[store.value].type, shape_.columns);
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      for (int column = 0; column < shape_.columns; ++column) {
        for (const Store& store : stages_[k].written) windows_.at(store.array).require({1, column});
        for (const fusion::Tap& tap : stages_[k].taps) {
          const fusion::Interval rows = tap.row.reach();
          const fusion::Interval columns = tap.column.reach();
          for (int distance = columns.low; distance <= columns.high; ++distance)
            for (const int row : {rows.low, rows.high})
              windows_.at(tap.array).require(cell_of(k, tap.array, row, column + distance));
        }
      }
    }
    // Each memory would take a register for its address, so the windows of a type share one.
    std::map<ScalarType, std::int64_t> lengths;
    std::map<NodeId, std::int64_t> starts;
    for (auto& [array, window] : windows_) {
      starts[array] = lengths[window.type()];
      lengths[window.type()] += window.declare();
    }
    for (const auto& [type, length] : lengths) {
      if (length == 0) continue;
      const ir::MemoryId memory = emitter_.shared(type, length);
      for (auto& [array, window] : windows_)
        if (window.type() == type) window.exchange_at(memory, starts[array]);
    }
  }

  Cell cell_of(std::size_t reader, NodeId array, int row, int column) const {
    return {layout_.age(reader, array, row), layout_.offset(reader, array, column)};
  }

  void declare_passages() {
    for (const Stage& stage : stages_) {
      const auto row_for = [&](const Store& store) {
        return emitter_.shared(stage.kernel[store.value].type, shape_.width());
      };
      for (const Store& store : stage.written) exits_[store.array] = row_for(store);
      if (stage.taps.empty())
        for (const Store& store : stage.kernel.stores) entrances_[store.array] = row_for(store);
    }
  }

  std::vector<Fetched> declare_fetches() {
    std::vector<Fetched> loads;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      if (!stages_[k].taps.empty()) continue;
      const Kernel& kernel = stages_[k].kernel;
      for (const TermId id : body_terms(kernel, fusion::Reach::Always))
        for (int turn = 0; turn < shape_.columns && is_one_load(kernel, id); ++turn)
          loads.push_back({k, turn, id, ir::Variable(emitter_.bits(kernel[id].type, 0))});
    }
    return loads;
  }

  /// Each tile repeats the steps that fill its windows, so tiles are as high as still occupies the device.
  /// Light work has time for that, and takes low tiles, which find their neighbours' rows still in the cache.
  Expr choose_height() const {
    int registers = 40;
    for (const auto& [array, window] : windows_) registers += window.registers();
    const int resident_groups = device_registers / (registers * shape_.lanes);
    const int filling = layout_.steps.high - layout_.steps.low + fetch_distance(copies_);
    const int highest = work_of(stages_) <= light_work ? filling : 8 * filling;
    const int whole_trips = (highest + filling + copies_ - 1) / copies_ * copies_ - filling;
    return min(max(ceil_div(tiling_.total_rows(), resident_groups), 4), whole_trips);
  }

  /// Where the stage works at that step and place in the strip.
  Coordinates position(std::size_t k, Expr step, Expr place) const {
    return tiling_.at(step + layout_.places[k].lead, place - layout_.places[k].indent);
  }

  /// The nearest position within the stage's array, if it would load from beyond.
  Coordinates safe_position(std::size_t k, Expr step, Expr place) {
    Coordinates here = position(k, step, place);
    for (std::size_t axis = 0; axis < here.size() && has_loads(stages_[k]); ++axis) {
      if (stages_[k].is_periodic(axis)) continue;
      const Value last = emitter_.lower(stages_[k].kernel.axes[axis].extent - 1);
      here[axis] = emitter_.bind(max(min(emitter_.lower(here[axis]), last), 0));
    }
    return here;
  }

  /// Whether all that the group computes is clear of borders. It gives nothing if there are none.
  std::optional<Value> test_interior() {
    const Expr first_step = layout_.steps.low - fetch_distance(copies_);
    const Expr last_step = tiling_.own_height() + layout_.steps.high + copies_;
    symbolic::Algebra& algebra = emitter_.context().algebra;
    std::set<fusion::Bound> tests;
    bool has_borders = false;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      if (stages_[k].taps.empty()) continue;
      std::vector<fusion::Bound> bounds = regular_bounds(stages_[k], algebra);
      bounds.insert(bounds.end(), interiors_[k].bounds.begin(), interiors_[k].bounds.end());
      has_borders |= !bounds.empty();
      for (int axis = 0; axis < std::ssize(stages_[k].kernel.axes) && has_loads(stages_[k]); ++axis)
        bounds.push_back({algebra.variable(axis), stages_[k].kernel.axes[axis].extent});
      // The positions are linear, so the corners speak for all.
      for (const Expr step : {first_step, last_step}) {
        for (const int place : {0, shape_.width() - 1}) {
          auto at = symbolic::Substitution::of_variables(position(k, step, place));
          for (const auto& [position, limit] : bounds) tests.insert({at(position), limit});
        }
      }
    }
    if (!has_borders) return std::nullopt;
    Value inside = emitter_.constant(ScalarType::Bool, true);
    for (const auto& [position, limit] : outermost(tests)) inside = inside & emitter_.within(position, limit);
    return inside;
  }

  void compute(Expr step, bool is_interior) {
    const Expr first = emitter_.lane() * shape_.columns;
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      const Stage& stage = stages_[k];
      if (stage.taps.empty()) {
        for (const Store& store : stage.kernel.stores) receive(store.array);
        continue;
      }
      for (int column = 0; column < shape_.columns; ++column) {
        const Expr place = first + column;
        const Coordinates here = is_interior ? position(k, step, place) : safe_position(k, step, place);
        Point point(emitter_, is_interior ? interiors_[k].kernel : stage.kernel, here);
        provide_taps(point, stage, here, is_interior, [&](std::size_t tap, int rows, int columns) {
          const NodeId array = stage.taps[tap].array;
          return windows_.at(array).read(cell_of(k, array, rows, column + columns));
        });
        for (const Store& store : stage.kernel.stores)
          windows_.at(store.array).make(column, point.value(store.value));
      }
    }
    for (auto& [array, window] : windows_) window.advance();
  }

  /// Makes the next row of a stage that taps nothing, and starts the loads for a later one.
  void bring_in(std::size_t k, Expr step, Expr later_step, std::span<const Fetched> loads) {
    const Kernel& kernel = stages_[k].kernel;
    for (int turn = 0; turn < shape_.columns; ++turn) {
      const Expr place = emitter_.lane() + turn * shape_.lanes;
      Point now(emitter_, kernel, safe_position(k, step, place));
      Point later(emitter_, kernel, safe_position(k, later_step, place));
      for (const Fetched& load : loads)
        if (load.stage == k && load.turn == turn) now.provide(load.term, load.value.get());
      for (const Store& store : kernel.stores)
        emitter_.write(entrances_.at(store.array), place, now.value(store.value));
      for (const Fetched& load : loads)
        if (load.stage == k && load.turn == turn) load.value.set(later.value(load.term));
    }
  }

  /// A vector access takes at most 16 bytes.
  int vector_width(ir::MemoryId row) const {
    return std::min(shape_.columns, 16 / size_of(emitter_.function()[row].type));
  }

  void receive(NodeId array) {
    const ir::MemoryId row = entrances_.at(array);
    const Value first = emitter_.lower(emitter_.lane() * shape_.columns);
    for (int column = 0; column < shape_.columns;)
      for (const Value value : emitter_.load_vector(row, first, column, vector_width(row)))
        windows_.at(array).make(column++, value);
  }

  void send_out(NodeId array, ir::MemoryId row) {
    const Value first = emitter_.lower(emitter_.lane() * shape_.columns);
    for (int column = 0; column < shape_.columns; column += vector_width(row)) {
      std::vector<Value> values(vector_width(row));
      for (int i = 0; i < std::ssize(values); ++i) values[i] = windows_.at(array).held({1, column + i});
      emitter_.store_vector(row, first, column, values);
    }
  }

  void write_row(std::size_t k, Expr row) {
    const Stage& stage = stages_[k];
    if (stage.written.empty()) return;
    const Coordinates corner = tiling_.at(row, 0);
    Value has_row = emitter_.within(row, tiling_.own_height());
    if (const auto axis = std::ssize(corner) - 2; axis >= 0)
      has_row = has_row & emitter_.below(corner[axis], stage.kernel.axes[axis].extent);
    const Expr width = emitter_.lesser(tiling_.width(), stage.kernel.axes.back().extent - corner.back());
    emitter_.when(has_row, [&] {
      for (const Store& store : stage.written) {
        const Expr index =
            symbolic::Substitution::of_variables(tiling_.at(row, emitter_.lane()))(store.index);
        emitter_.address(index);  // Outside the branches, all can share it.
        for (int column = 0; column < tiling_.width(); column += shape_.lanes) {
          emitter_.when(emitter_.below(emitter_.lane() + column, width), [&] {
            const Expr place = emitter_.lane() + column + layout_.places[k].indent;
            emitter_.write(emitter_.output(store.array), index + column,
                           emitter_.read(exits_.at(store.array), place));
          });
        }
      }
    });
  }

  std::span<const Stage> stages_;
  ChainLayout layout_;
  StripShape shape_;
  Emitter emitter_;
  Tiling tiling_;
  int copies_ = affordable_steps(stages_);
  std::vector<Interior> interiors_;
  std::map<NodeId, Window> windows_;
  /// The rows of shared memory through which arrays come and go.
  std::map<NodeId, ir::MemoryId> entrances_;
  std::map<NodeId, ir::MemoryId> exits_;
};

}  // namespace

Schedule gpu_chain(const Kernel& kernel, const Context& context) { return StripWalk(kernel, context).run(); }

}  // namespace skel::schedule
