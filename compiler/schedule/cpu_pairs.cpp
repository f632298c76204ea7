#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/splitting.hpp"
#include "compiler/schedule/strategies.hpp"

// The lanes take a strip across the last axis of the results, and walk along the other, several positions at
// a time. The strip's side of each fold is copied first, so that the lanes read it consecutively.
namespace skel::schedule {
namespace {

constexpr int lanes = 16;
constexpr int vectors_in_strip = 2;
constexpr int strip_width = vectors_in_strip * lanes;
constexpr int longest_fold = 1024;
constexpr int work_per_group = 1 << 16;
/// Enough that copying the strip is a small share of the work.
constexpr int shortest_walk = 256;
/// What a lane adds up plainly before it compensates.
constexpr int part_length = 64;
constexpr int most_groups = 256;

/// How many positions to take at a time, so that the folds' parts fill half of the registers.
int choose_stride(const Kernel& kernel, std::span<const PairFold> folds, int walked_axis,
                  const Context& context) {
  const int register_bytes = context.target.vector_bytes * (context.target.vector_bytes == 64 ? 32 : 16);
  int bytes = 0;
  int work = work_outside_folds(kernel);
  for (const PairFold& pairs : folds) {
    work += pairs.work;
    for (const TermId value : pairs.fold->reduction.values)
      bytes += strip_width * std::max(size_of(kernel[value].type), 4);
  }
  const int most = context.facts.prefers(less(kernel.axes[walked_axis].extent, 32)) ? 2 : 8;
  return static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(std::min(register_bytes / 2 / bytes, 128 / work), 1, most)));
}

class Strip {
 public:
  /// `corner` is the strip's first point. Its axis is `across`, which is one of the last two.
  Strip(Emitter& emitter, const Kernel& kernel, std::span<const PairFold> folds, int across,
        Coordinates corner)
      : emitter_(emitter),
        kernel_(kernel),
        folds_(folds),
        across_(across),
        side_(across + 2 - static_cast<int>(corner.size())),
        walked_(side_ == 0 ? across + 1 : across - 1),
        corner_(std::move(corner)) {
    for (const PairFold& pairs : folds) copies_.push_back(copy(pairs));
  }

  /// Visits the points at positions [begin, end), in order, with the folds' results provided.
  void walk(Expr begin, Expr end, int stride, const std::function<void(int vector, Point&)>& visit) const {
    emitter_.count(begin, end, stride, [&](Expr first) {
      std::vector<Point> points;
      points.reserve(stride * vectors_in_strip);
      for (int i = 0; i < stride * vectors_in_strip; ++i)
        points.push_back(
            point_at(clamped(i % vectors_in_strip), emitter_.lesser(first + i / vectors_in_strip, end - 1)));
      std::vector<std::vector<Tuple>> results(folds_.size());
      for (std::size_t f = 0; f < folds_.size(); ++f) results[f] = compute(folds_[f], copies_[f], points);
      for (int i = 0; i < std::ssize(points); ++i) {
        const int vector = i % vectors_in_strip;
        const Expr along = first + i / vectors_in_strip;
        const auto finish = [&](Point point) {
          for (std::size_t f = 0; f < folds_.size(); ++f) point.provide(folds_[f].term, results[f][i]);
          visit(vector, point);
        };
        emitter_.when(emitter_.below(along, end), [&] {
          // Only stores need a mask: what lanes beyond the edge reduce is dropped.
          if (kernel_.stores.empty())
            finish(points[i]);
          else
            emitter_.when(is_real(vector), [&] { finish(point_at(position(vector), along)); });
        });
      }
    });
  }

  Expr position(int vector) const { return corner_[across_] + vector * lanes + emitter_.lane(); }
  Value is_real(int vector) const { return emitter_.below(position(vector), kernel_.axes[across_].extent); }

 private:
  /// Lanes beyond the edge repeat it, so that the fold needs no masks.
  Expr clamped(int vector) const {
    return emitter_.lesser(position(vector), kernel_.axes[across_].extent - 1);
  }

  Point point_at(Expr across, Expr along) const {
    Coordinates here = corner_;
    here[across_] = across;
    here[walked_] = along;
    return {emitter_, kernel_, here};
  }

  Expr slot(Expr step, int vector) const { return step * strip_width + vector * lanes + emitter_.lane(); }

  std::vector<ir::MemoryId> copy(const PairFold& pairs) const {
    std::vector<ir::MemoryId> memories;
    for (const TermId id : pairs.sides[side_])
      memories.push_back(emitter_.shared(kernel_[id].type, longest_fold * strip_width));
    emitter_.count(0, pairs.fold->length, 1, [&](Expr step) {
      for (int vector = 0; vector < vectors_in_strip; ++vector) {
        const auto copy_from = [&](Expr across) {
          Point point = point_at(across, 0);
          point.bind({&pairs.fold->counter, 1}, {emitter_.lower(step)});
          for (std::size_t t = 0; t < memories.size(); ++t)
            emitter_.write(memories[t], slot(step, vector), point.value(pairs.sides[side_][t]));
        };
        emitter_.when(is_real(vector), [&] { copy_from(position(vector)); });
        // What lies on the stack might be a slow denormal, or no valid `bool`. On zeros, a loop might not
        // end.
        emitter_.when(~is_real(vector), [&] {
          if (!std::ranges::all_of(kernel_.terms, fusion::is_total))
            return copy_from(kernel_.axes[across_].extent - 1);
          for (const ir::MemoryId memory : memories)
            emitter_.write(memory, slot(step, vector),
                           emitter_.constant(emitter_.function()[memory].type, 0));
        });
      }
    });
    return memories;
  }

  std::vector<Tuple> compute(const PairFold& pairs, std::span<const ir::MemoryId> copies,
                             std::span<Point> points) const {
    const Monoid monoid(emitter_, kernel_, *pairs.fold);
    const auto add_range = [&](Expr begin, Expr end, std::span<const TupleArray> parts) {
      emitter_.count(begin, end, 1, [&](Expr step) {
        for (int i = 0; Point & point : points) {
          point.bind({&pairs.fold->counter, 1}, {emitter_.lower(step)});
          for (std::size_t t = 0; t < copies.size(); ++t)
            point.provide(pairs.sides[side_][t], emitter_.read(copies[t], slot(step, i % vectors_in_strip)));
          parts[i].set(monoid.add(parts[i].get(), point));
          ++i;
        }
      });
    };
    return fold_together(emitter_, monoid, *pairs.fold, points.size(), add_range);
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  std::span<const PairFold> folds_;
  int across_;
  int side_;
  int walked_;
  Coordinates corner_;
  /// For each fold, of each term on the strip's side.
  std::vector<std::vector<ir::MemoryId>> copies_;
};

std::string describe(int stride) {
  return fmt::format("all pairs, {} x {} at a time in registers", stride, strip_width);
}

Schedule map_strips(const Kernel& kernel, std::span<const PairFold> folds, const Context& context) {
  const int across = static_cast<int>(kernel.axes.size()) - 1;
  const int stride = choose_stride(kernel, folds, across - 1, context);
  const Expr rows = kernel.axes[across - 1].extent;
  std::vector<Expr> grid = kernel.extents();
  grid[across - 1] = ceil_div(rows, shortest_walk);
  grid[across] = ceil_div(grid[across], strip_width);

  Emitter emitter(context, lanes);
  Coordinates corner = unflatten(emitter.group(), grid);
  corner[across - 1] *= shortest_walk;
  corner[across] *= strip_width;
  for (Expr& coordinate : corner) coordinate = emitter.bind(emitter.lower(coordinate));
  const Expr begin = corner[across - 1];
  Strip(emitter, kernel, folds, across, corner)
      .walk(begin, emitter.lesser(begin + shortest_walk, rows), stride,
            [&](int, Point& point) { point.store(kernel.stores); });
  return {describe(stride), {emitter.launch(product(grid))}};
}

void reduce_strips(const ReductionGroup& group, std::span<const PairFold> folds, int stride) {
  Emitter& emitter = group.emitter;
  const Monoid& monoid = group.monoid;
  emitter.count(group.first_output, group.end_output, strip_width, [&](Expr first) {
    const Strip strip(emitter, group.kernel, folds, 0, {first, 0});
    const std::vector totals = TupleArray::variables(emitter, monoid.empty_total(), vectors_in_strip);
    emitter.count(group.begin, group.end, part_length, [&](Expr begin) {
      const std::vector parts = TupleArray::variables(emitter, monoid.identity(), vectors_in_strip);
      strip.walk(begin, emitter.lesser(begin + part_length, group.end), stride,
                 [&](int vector, Point& point) {
                   parts[vector].set(monoid.combine_in_order(parts[vector].get(), monoid.lift(point)));
                   point.store(group.kernel.stores);
                 });
      for (int vector = 0; vector < vectors_in_strip; ++vector)
        totals[vector].set(monoid.accumulate(totals[vector].get(), parts[vector].get()));
    });
    for (int vector = 0; vector < vectors_in_strip; ++vector)
      emitter.when(strip.is_real(vector),
                   [&] { group.deliver(strip.position(vector), monoid.settle(totals[vector].get())); });
  });
}

}  // namespace

std::optional<Schedule> cpu_pairs(const Kernel& kernel, std::span<const PairFold> folds,
                                  const Context& context) {
  const bool is_map = kernel.form == fusion::Form::Map;
  Expr suits = less(lanes - 1, (is_map ? kernel.axes.back() : kernel.axes.front()).extent);
  for (const PairFold& pairs : folds) suits *= less(pairs.fold->length, longest_fold + 1);
  // Each fold's copies take up to half a megabyte of the stack.
  if (folds.size() > 2 || !context.facts.holds(suits)) return std::nullopt;
  if (is_map) return map_strips(kernel, folds, context);

  const int stride = choose_stride(kernel, folds, 1, context);
  const Expr strip_work = strip_width * kernel.axes.back().extent * folds.front().fold->length;
  const Expr tile = max(work_per_group / max(strip_work, 1), 1) * strip_width;
  const Splitting splitting(kernel, tile, 4 * shortest_walk, part_length,
                            most_groups / ceil_div(kernel.axes.front().extent, tile));
  const auto reduce = [&](const ReductionGroup& group) { reduce_strips(group, folds, stride); };
  return schedule_reduction(kernel, context, splitting, {describe(stride), lanes, reduce, merge_by_lane});
}

}  // namespace skel::schedule
