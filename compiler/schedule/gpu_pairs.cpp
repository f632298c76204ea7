#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/splitting.hpp"
#include "compiler/schedule/strategies.hpp"
#include "compiler/schedule/team.hpp"

// A group takes a tile of pairs, and each of its lanes a smaller one in registers. Both sides of a fold pass
// through shared memory, a few steps at a time.
namespace skel::schedule {
namespace {

/// The lanes along a tile's row.
constexpr int team_size = 16;
/// The steps of a fold that are staged at once.
constexpr int chunk = 16;
/// A lane's neighbouring values, which it reads from shared memory in one access.
constexpr int quad = 4;
constexpr int staging_bytes = 28 << 10;
/// The most work that a lane has as straight-line code.
constexpr int straight_line_work = 1024;
constexpr int shortest_split = 1024;
constexpr int most_groups = 1024;
/// A lane takes so many steps of a fold at once if each has no more than this work.
constexpr int steps_at_once = 2;
constexpr int light_step = 128;
/// Up to this many columns that are left over take narrow tiles of their own.
constexpr int widest_remainder = 2 * team_size;

/// Index 0 is for the rows, and 1 for the columns.
struct Shape {
  std::array<int, 2> lanes;
  std::array<int, 2> per_lane;
  /// Whether shared memory also holds a narrower tile.
  bool has_room_for_remainder = false;

  int length(int side) const { return lanes[side] * per_lane[side]; }
  /// Padded, so that neighbouring steps fall in different banks.
  int pitch(int side) const { return length(side) + quad; }
  int pairs_per_lane() const { return per_lane[0] * per_lane[1]; }
};

std::optional<Shape> choose_shape(const Kernel& kernel, std::span<const PairFold> folds,
                                  const Context& context) {
  symbolic::Facts& facts = context.facts;
  const int lanes = gpu_group_size(context.target);
  const Expr columns = kernel.axes.back().extent;
  Expr suits = less(team_size - 1, min(kernel.axes.end()[-2].extent, columns));
  Expr is_short = 1;
  for (const PairFold& pairs : folds) {
    suits *= less(quad - 1, pairs.fold->length);
    if (!pairs.fold->reduction.is_sequential) is_short *= less(pairs.fold->length, fold_part_length + 1);
  }
  if (lanes < team_size || !facts.holds(suits)) return std::nullopt;

  // A long fold has a total beside each part, and so needs more registers.
  Shape shape{{lanes / team_size, team_size},
              {quad, facts.prefers(is_short * less(quad * team_size, columns)) ? 2 * quad : quad}};
  const auto fits = [&] {
    int bytes = 0;
    int work = work_outside_folds(kernel);
    for (const PairFold& pairs : folds) {
      work += pairs.work;
      for (const int side : {0, 1})
        for (const TermId id : pairs.sides[side])
          bytes += chunk * shape.pitch(side) * size_of(kernel[id].type);
    }
    shape.has_room_for_remainder = 2 * bytes <= staging_bytes;
    return bytes <= staging_bytes && shape.pairs_per_lane() * work <= straight_line_work;
  };
  while (!fits()) {
    if (shape.pairs_per_lane() == 1) return std::nullopt;
    shape.per_lane[shape.per_lane[1] > shape.per_lane[0] ? 1 : 0] /= 2;
  }
  return shape;
}

/// One lane's pairs in a tile. Those beyond the edge repeat it, so that no load waits behind a branch.
class Tile {
 public:
  /// `corner` is the tile's first point.
  Tile(Emitter& emitter, const Kernel& kernel, const Shape& shape, const Team& team, Coordinates corner)
      : emitter_(emitter),
        kernel_(kernel),
        shape_(shape),
        place_{team.number(), team.member()},
        corner_(std::move(corner)) {
    for (int row = 0; row < shape.per_lane[0]; ++row)
      for (int column = 0; column < shape.per_lane[1]; ++column)
        points_.emplace_back(emitter, kernel, coordinates({offset(0, row), offset(1, column)}));
  }

  std::span<Point> row(std::size_t k) {
    return std::span(points_).subspan(k * shape_.per_lane[1], shape_.per_lane[1]);
  }
  Point& point(int k, int column) { return row(k)[column]; }
  Expr position(int side, int k) const { return corner_.end()[side - 2] + offset(side, k); }
  Value is_real(int side, int k) const { return emitter_.below(position(side, k), extent(side)); }

  /// Gives every point the results of the fold.
  void compute(const PairFold& pairs) {
    const Monoid monoid(emitter_, kernel_, *pairs.fold);
    const bool is_unrolled = shape_.pairs_per_lane() * pairs.work <= light_step;
    const auto add_range = [&](Expr begin, Expr end, std::span<const TupleArray> parts) {
      emitter_.count(begin, end, chunk, [&](Expr first) {
        const std::array staged{stage(pairs, 0, first), stage(pairs, 1, first)};
        emitter_.barrier();
        const auto take_steps = [&](Expr from, Expr to, int count) {
          emitter_.count(from, to, count, [&](Expr step) {
            for (int k = 0; k < count; ++k, step += 1) {
              for (Point& point : points_)
                point.bind({&pairs.fold->counter, 1}, {emitter_.lower(first + step)});
              for (const int side : {0, 1}) provide(pairs.sides[side], staged[side], side, step);
              for (std::size_t i = 0; i < parts.size(); ++i)
                parts[i].set(monoid.add(parts[i].get(), points_[i]));
            }
          });
        };
        const Expr steps = emitter_.lesser(end - first, chunk);
        const Expr unrolled = is_unrolled ? steps - steps % steps_at_once : 0;
        if (is_unrolled) take_steps(0, unrolled, steps_at_once);
        take_steps(unrolled, steps, 1);
        emitter_.barrier();
      });
    };
    const std::vector<Tuple> results =
        fold_together(emitter_, monoid, *pairs.fold, points_.size(), add_range);
    for (std::size_t i = 0; i < results.size(); ++i) points_[i].provide(pairs.term, results[i]);
  }

  void store() {
    if (kernel_.stores.empty()) return;
    for (int row = 0; row < shape_.per_lane[0]; ++row)
      for (int column = 0; column < shape_.per_lane[1]; ++column)
        emitter_.when(is_real(0, row) & is_real(1, column),
                      [&] { point(row, column).store(kernel_.stores); });
  }

 private:
  Expr extent(int side) const { return kernel_.axes.end()[side - 2].extent; }

  /// Where the lane's row or column k lies in the tile.
  Expr offset(int side, int k) const {
    const int run = std::min(shape_.per_lane[side], quad);
    return (k / run * shape_.lanes[side] + place_[side]) * run + k % run;
  }

  Coordinates coordinates(std::array<Expr, 2> offsets) const {
    Coordinates here = corner_;
    for (const int side : {0, 1})
      here.end()[side - 2] = emitter_.lesser(here.end()[side - 2] + offsets[side], extent(side) - 1);
    return here;
  }

  /// Whether neighbours on that side are neighbours in memory. If not, successive steps probably are.
  bool is_consecutive(TermId id, int side) const {
    return std::ranges::any_of(terms_beneath(kernel_, {&id, 1}, fusion::Reach::Ever), [&](TermId part) {
      return kernel_[part].kind == fusion::TermKind::Load &&
             stride(kernel_[part].index, std::ssize(corner_) + side - 2) == Expr(1);
    });
  }

  std::vector<ir::MemoryId> stage(const PairFold& pairs, int side, Expr first_step) const {
    const int length = shape_.length(side);
    std::vector<ir::MemoryId> memories;
    for (const TermId id : pairs.sides[side]) {
      const ir::MemoryId memory =
          memories.emplace_back(emitter_.shared(kernel_[id].type, chunk * shape_.pitch(side)));
      const bool lanes_take_side = is_consecutive(id, side);
      const int inner = lanes_take_side ? length : chunk;
      const Expr near = emitter_.bind(emitter_.lower(emitter_.lane() % inner));
      const Expr far = emitter_.bind(emitter_.lower(emitter_.lane() / inner));
      std::vector<std::pair<Expr, Value>> values;
      for (int done = 0; done < chunk * length; done += emitter_.group_size()) {
        Expr step = near + done % inner;
        std::array<Expr, 2> offsets;
        offsets[side] = far + done / inner;
        if (lanes_take_side) std::swap(step, offsets[side]);
        Point point(emitter_, kernel_, coordinates(offsets));
        point.bind({&pairs.fold->counter, 1},
                   {emitter_.lower(emitter_.lesser(first_step + step, pairs.fold->length - 1))});
        values.emplace_back(step * shape_.pitch(side) + offsets[side], point.value(id));
      }
      for (const auto& [index, value] : values) emitter_.write(memory, index, value);
    }
    return memories;
  }

  void provide(std::span<const TermId> terms, std::span<const ir::MemoryId> memories, int side, Expr step) {
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const int width =
          std::min({shape_.per_lane[side], quad, widest_access / size_of(kernel_[terms[t]].type)});
      for (int k = 0; k < shape_.per_lane[side]; k += width) {
        const auto [index, constant] = emitter_.address(step * shape_.pitch(side) + offset(side, k));
        const Tuple values = width == 1 ? Tuple{emitter_.load(memories[t], index, constant)}
                                        : emitter_.load_vector(memories[t], index, constant, width);
        for (int i = 0; i < width; ++i)
          for (int other = 0; other < shape_.per_lane[1 - side]; ++other)
            (side == 0 ? point(k + i, other) : point(other, k + i)).provide(terms[t], values[i]);
      }
    }
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  const Shape& shape_;
  std::array<Expr, 2> place_;
  Coordinates corner_;
  std::vector<Point> points_;
};

std::string describe(const Shape& shape) {
  return fmt::format("all pairs in tiles of {} x {}, of which a lane holds {} x {}", shape.length(0),
                     shape.length(1), shape.per_lane[0], shape.per_lane[1]);
}

Schedule map_tiles(const Kernel& kernel, std::span<const PairFold> folds, const Shape& shape,
                   const Context& context) {
  std::vector<Expr> grid = kernel.extents();
  for (const int side : {0, 1}) grid.end()[side - 2] = ceil_div(grid.end()[side - 2], shape.length(side));
  Emitter emitter(context, gpu_group_size(context.target));
  Coordinates corner = unflatten(emitter.group(), grid);
  for (const int side : {0, 1}) corner.end()[side - 2] *= shape.length(side);
  Tile tile(emitter, kernel, shape, Team(emitter, team_size, true), corner);
  for (const PairFold& pairs : folds) tile.compute(pairs);
  tile.store();
  return {describe(shape), {emitter.launch(product(grid))}};
}

void reduce_tiles(const ReductionGroup& group, std::span<const PairFold> folds, const Shape& shape) {
  Emitter& emitter = group.emitter;
  const Monoid& monoid = group.monoid;
  const Team team(emitter, team_size, true);
  // With more registers than this leaves, no group would compute while another waits for its loads.
  if (shape.per_lane[1] > quad) emitter.set_resident_groups(2);
  const int rows = shape.per_lane[0];
  const std::vector<TupleArray> totals = TupleArray::variables(emitter, monoid.empty_total(), rows);
  // Columns beyond the edge repeat the last, which changes no extreme.
  const bool ignores_repeats =
      std::ranges::all_of(group.kernel.reductions, [](const fusion::Reduction& reduction) {
        using enum program::Reducer;
        return reduction.reducer == Min || reduction.reducer == Max || reduction.reducer == ArgMin ||
               reduction.reducer == ArgMax;
      });
  const auto take_columns = [&](Expr begin, Expr end, const Shape& each) {
    emitter.count(begin, end, each.length(1), [&](Expr first_column) {
      Tile tile(emitter, group.kernel, each, team, {group.first_output, first_column});
      for (const PairFold& pairs : folds) tile.compute(pairs);
      for (int row = 0; row < rows; ++row) {
        Tuple part = monoid.lift_in_order(tile.row(row).first(ignores_repeats ? each.per_lane[1] : 1));
        if (!ignores_repeats) {
          part = select(tile.is_real(1, 0), part, monoid.identity());
          for (int column = 1; column < each.per_lane[1]; ++column)
            part = select(tile.is_real(1, column),
                          monoid.combine_in_order(part, monoid.lift(tile.point(row, column))), part);
        }
        totals[row].set(monoid.accumulate(totals[row].get(), part));
      }
      tile.store();
    });
  };
  const Expr columns = group.splitting.length;
  const Expr left_over = columns % shape.length(1);
  if (shape.has_room_for_remainder && shape.length(1) > widest_remainder &&
      emitter.context().facts.prefers(less(0, left_over) * less(left_over, widest_remainder + 1))) {
    const Expr end_of_whole = emitter.lesser(group.end, columns - left_over);
    take_columns(group.begin, end_of_whole, shape);
    take_columns(end_of_whole, group.end, {shape.lanes, {rows, 1}});
  } else {
    take_columns(group.begin, group.end, shape);
  }
  std::vector<Tuple> parts(rows);
  std::ranges::transform(totals, parts.begin(),
                         [&](const TupleArray& total) { return monoid.settle(total.get()); });
  parts = team.combine(monoid, std::move(parts));
  for (int row = 0; row < rows; ++row) {
    const Expr output = group.first_output + team.number() * rows + row;
    emitter.when(emitter.below(team.member(), 1) & emitter.below(output, group.end_output),
                 [&] { group.deliver(output, parts[row]); });
  }
}

}  // namespace

std::optional<Schedule> gpu_pairs(const Kernel& kernel, std::span<const PairFold> folds,
                                  const Context& context) {
  const std::optional<Shape> shape = choose_shape(kernel, folds, context);
  if (!shape) return std::nullopt;
  if (kernel.form == fusion::Form::Map) return map_tiles(kernel, folds, *shape, context);
  const Splitting splitting(kernel, shape->length(0), shortest_split, shape->length(1),
                            most_groups / ceil_div(kernel.axes.front().extent, shape->length(0)));
  const auto reduce = [&](const ReductionGroup& group) { reduce_tiles(group, folds, *shape); };
  return schedule_reduction(kernel, context, splitting,
                            {describe(*shape), gpu_group_size(context.target), reduce, merge_by_lane});
}

}  // namespace skel::schedule
