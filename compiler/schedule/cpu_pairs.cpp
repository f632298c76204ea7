#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/cpu_access.hpp"
#include "compiler/schedule/loops.hpp"
#include "compiler/schedule/splitting.hpp"
#include "compiler/schedule/strategies.hpp"

// The lanes take a strip across the last axis of the results, and walk along the other, several positions at
// a time. The strip's side of each fold is copied first, so that the lanes read it consecutively.
namespace skel::schedule {
namespace {

constexpr int lanes = 16;
/// Of the copy of one term.
constexpr int copied_elements = 1 << 15;
constexpr int longest_fold = copied_elements / (2 * lanes);
constexpr int work_per_group = 1 << 16;
/// Enough that copying the strip is a small share of the work.
constexpr int shortest_walk = 256;
/// What a lane adds up plainly before it compensates.
constexpr int part_length = 64;
constexpr int most_groups = 256;

/// The pairs that are held in registers.
struct Patch {
  /// Across the strip.
  int vectors;
  /// The positions that are taken at a time.
  int stride;

  int width() const { return vectors * lanes; }
};

/// The folds' parts fill half of the registers.
Patch choose_patch(const Kernel& kernel, std::span<const PairFold> folds, int across, int walked,
                   const Context& context) {
  const int register_bytes = context.target.vector_bytes * (context.target.vector_bytes == 64 ? 32 : 16);
  int bytes = 0;
  int work = work_outside_folds(kernel);
  Expr has_room = less(16 * lanes - 1, kernel.axes[across].extent);
  for (const PairFold& pairs : folds) {
    work += pairs.work;
    has_room *= less(pairs.fold->length, longest_fold / 2 + 1);
    for (const TermId value : pairs.fold->reduction.values)
      bytes += lanes * std::max(size_of(kernel[value].type), 4);
  }
  const int most = context.facts.prefers(less(kernel.axes[walked].extent, 32)) ? 4 : 16;
  const auto parts = static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(std::min(register_bytes / 2 / bytes, 256 / work), 2, most)));
  // Each position costs a broadcast at every step, which a wider strip shares among more pairs.
  const int vectors = parts == 16 && context.facts.holds(has_room) ? 4 : 2;
  return {vectors, parts / vectors};
}

class Strip {
 public:
  /// `corner` is the strip's first point. Its axis is `across`, which is one of the last two.
  Strip(Emitter& emitter, const Kernel& kernel, std::span<const PairFold> folds, Patch patch, int across,
        Coordinates corner)
      : emitter_(emitter),
        kernel_(kernel),
        folds_(folds),
        patch_(patch),
        across_(across),
        side_(across + 2 - static_cast<int>(corner.size())),
        walked_(side_ == 0 ? across + 1 : across - 1),
        corner_(std::move(corner)) {
    for (const PairFold& pairs : folds) copies_.push_back(copy(pairs));
  }

  /// Visits the points at positions [begin, end), in order, with the folds' results provided.
  void walk(Expr begin, Expr end, const std::function<void(int vector, Point&)>& visit) const {
    emitter_.count(begin, end, patch_.stride, [&](Expr first) {
      std::vector<Point> points;
      points.reserve(patch_.stride * patch_.vectors);
      for (int i = 0; i < patch_.stride * patch_.vectors; ++i)
        points.push_back(
            point_at(clamped(i % patch_.vectors), emitter_.lesser(first + i / patch_.vectors, end - 1)));
      std::vector<std::vector<Tuple>> results(folds_.size());
      for (std::size_t f = 0; f < folds_.size(); ++f) results[f] = compute(folds_[f], copies_[f], points);
      for (int i = 0; i < std::ssize(points); ++i) {
        const int vector = i % patch_.vectors;
        const Expr along = first + i / patch_.vectors;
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

  Expr position(Expr vector) const { return corner_[across_] + vector * lanes + emitter_.lane(); }
  Value is_real(Expr vector) const { return emitter_.below(position(vector), kernel_.axes[across_].extent); }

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

  Expr slot(Expr step, Expr vector) const { return step * patch_.width() + vector * lanes + emitter_.lane(); }

  /// Where a load lies at a position across the strip and a step, if nothing else decides that.
  std::optional<Expr> index_at(const PairFold& pairs, TermId id, Expr across, Expr step) const {
    const fusion::Term& load = kernel_[id];
    const std::vector<TermId> data = data_of(load);
    if (load.kind != fusion::TermKind::Load ||
        std::ranges::count(data, pairs.fold->counter) != std::ssize(data))
      return std::nullopt;
    Coordinates here = corner_;
    here[across_] = across;
    return symbolic::Substitution([&](const symbolic::Atom& atom, Expr a, Expr /*b*/) -> std::optional<Expr> {
      if (atom.kind == symbolic::AtomKind::Datum) return step;
      if (atom.kind != symbolic::AtomKind::Variable) return std::nullopt;
      return here[a.constant_term()];
    })(load.index);
  }

  /// Copies a vector's first steps by transposing them, if they are rows of an array, and fetches those of
  /// the next strip. Gives the number of steps that it took.
  Expr turn_rows(const PairFold& pairs, std::span<const ir::MemoryId> memories, Expr vector) const {
    if (memories.size() != 1) return 0;
    const TermId id = pairs.sides[side_].front();
    const Expr first = position(vector) - emitter_.lane();
    const std::optional<Expr> start = index_at(pairs, id, first, 0);
    if (!start || is_complex(kernel_[id].type)) return 0;
    const Expr pitch = *index_at(pairs, id, first + 1, 0) - *start;
    if (pitch.varies() || *index_at(pairs, id, first, vector) - *start != vector) return 0;

    const ir::MemoryId input = emitter_.input(kernel_[id].array);
    const int width = turned_width(emitter_, kernel_[id].type);
    const Value is_whole = emitter_.below(first + lanes - 1, kernel_.axes[across_].extent);
    const Expr steps = emitter_.bind(
        select(is_whole, emitter_.lower(pairs.fold->length / width * width), emitter_.lower(0)));
    emitter_.count(0, steps, width, [&](Expr step) {
      turn(emitter_, ir::Opcode::Deinterleave, width, {input, *start + step, pitch},
           {memories.front(), slot(step, vector) - emitter_.lane(), patch_.width()});
      prefetch(emitter_, input, *start + patch_.width() * pitch + step * lanes, width * lanes);
    });
    emitter_.barrier();
    return steps;
  }

  std::vector<ir::MemoryId> copy(const PairFold& pairs) const {
    std::vector<ir::MemoryId> memories;
    for (const TermId id : pairs.sides[side_])
      memories.push_back(emitter_.shared(kernel_[id].type, copied_elements));
    emitter_.count(0, patch_.vectors, 1, [&](Expr vector) {
      emitter_.count(turn_rows(pairs, memories, vector), pairs.fold->length, 1, [&](Expr step) {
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
      });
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
            point.provide(pairs.sides[side_][t], emitter_.read(copies[t], slot(step, i % patch_.vectors)));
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
  Patch patch_;
  int across_;
  int side_;
  int walked_;
  Coordinates corner_;
  /// For each fold, of each term on the strip's side.
  std::vector<std::vector<ir::MemoryId>> copies_;
};

std::string describe(Patch patch) {
  return fmt::format("all pairs, {} x {} at a time in registers", patch.stride, patch.width());
}

Schedule map_strips(const Kernel& kernel, std::span<const PairFold> folds, const Context& context) {
  const int across = static_cast<int>(kernel.axes.size()) - 1;
  const Patch patch = choose_patch(kernel, folds, across, across - 1, context);
  const Expr rows = kernel.axes[across - 1].extent;
  std::vector<Expr> grid = kernel.extents();
  grid[across - 1] = ceil_div(rows, shortest_walk);
  grid[across] = ceil_div(grid[across], patch.width());

  Emitter emitter(context, lanes);
  Coordinates corner = unflatten(emitter.group(), grid);
  corner[across - 1] *= shortest_walk;
  corner[across] *= patch.width();
  for (Expr& coordinate : corner) coordinate = emitter.bind(emitter.lower(coordinate));
  const Expr begin = corner[across - 1];
  Strip(emitter, kernel, folds, patch, across, corner)
      .walk(begin, emitter.lesser(begin + shortest_walk, rows),
            [&](int, Point& point) { point.store(kernel.stores); });
  return {describe(patch), {emitter.launch(product(grid))}};
}

void reduce_strips(const ReductionGroup& group, std::span<const PairFold> folds, Patch patch) {
  Emitter& emitter = group.emitter;
  const Monoid& monoid = group.monoid;
  emitter.count(group.first_output, group.end_output, patch.width(), [&](Expr first) {
    const Strip strip(emitter, group.kernel, folds, patch, 0, {first, 0});
    const std::vector totals = TupleArray::variables(emitter, monoid.empty_total(), patch.vectors);
    emitter.count(group.begin, group.end, part_length, [&](Expr begin) {
      const std::vector parts = TupleArray::variables(emitter, monoid.identity(), patch.vectors);
      strip.walk(begin, emitter.lesser(begin + part_length, group.end), [&](int vector, Point& point) {
        parts[vector].set(monoid.combine_in_order(parts[vector].get(), monoid.lift(point)));
        point.store(group.kernel.stores);
      });
      for (int vector = 0; vector < patch.vectors; ++vector)
        totals[vector].set(monoid.accumulate(totals[vector].get(), parts[vector].get()));
    });
    for (int vector = 0; vector < patch.vectors; ++vector)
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

  const Patch patch = choose_patch(kernel, folds, 0, 1, context);
  const Expr strip_work = patch.width() * kernel.axes.back().extent * folds.front().fold->length;
  const Expr tile = max(work_per_group / max(strip_work, 1), 1) * patch.width();
  const Splitting splitting(kernel, tile, 4 * shortest_walk, part_length,
                            most_groups / ceil_div(kernel.axes.front().extent, tile));
  const auto reduce = [&](const ReductionGroup& group) { reduce_strips(group, folds, patch); };
  return schedule_reduction(kernel, context, splitting, {describe(patch), lanes, reduce, merge_by_lane});
}

}  // namespace skel::schedule
