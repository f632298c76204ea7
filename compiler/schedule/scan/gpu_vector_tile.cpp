#include <algorithm>
#include <array>
#include <bit>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/scan/gpu_tile.hpp"

namespace skel::schedule {
namespace {

/// An odd number, which spreads the lanes' runs over all banks of shared memory.
constexpr int vectors_in_run = 5;
constexpr int staging_bytes = 20 << 10;

/// What must hold for vectors to pass the ends of rows: the kernel then knows its position only as the place
/// of its accesses in the flat range.
Expr flatness_condition(const Kernel& kernel, symbolic::Algebra& algebra, int width) {
  const Expr position = flat_position(kernel, algebra);
  const auto is_in_place = [&](Expr index) {
    return (index - position).varies() ? 0 : equal((index - position) % width, 0);
  };
  Expr condition = 1;
  for (const fusion::Term& term : kernel.terms) {
    if (!term.bounds.empty()) return 0;
    if (term.index.varies()) condition *= term.kind == fusion::TermKind::Load ? is_in_place(term.index) : 0;
  }
  for (const fusion::Store& store : kernel.stores) condition *= is_in_place(store.index);
  return condition;
}

/// A tile whose every access is a vector. Its parts wait in shared memory, each scanned within its run, and
/// meet what comes before that run on their way out.
class VectorTile final : public ScanTile {
 public:
  VectorTile(const ScanGroup& group, Expr begin, Expr end)
      : group_(group),
        emitter_(group.emitter),
        scanner_(group.scanner),
        layout_(group.layout),
        begin_(begin),
        end_(end),
        stage_(emitter_, scanner_.monoid().identity(), ir::Space::Shared, layout_.tile()),
        befores_(emitter_, scanner_.identity(), ir::Space::Shared, layout_.lanes) {
    fill_stage();
    emitter_.barrier();
    sums_ = group.scan_team(scan_run());
  }

  const Tuple& aggregate() const override { return sums_.aggregate; }

  void prepare() override {
    befores_.set(sums_.before, emitter_.lane());
    emitter_.barrier();
  }

  void deliver(const Tuple& total) override {
    const Expr end = emitter_.lesser(end_ - begin_ - layout_.vector + 1, layout_.tile());
    emitter_.count(emitter_.lane() * layout_.vector, end, layout_.lanes * layout_.vector, [&](Expr slot) {
      Bundle bundle = bundle_at(begin_ + slot);
      provide(bundle.points(), slot, total);
      bundle.store();
    });
    for_each_left_over([&](Point& point, Expr slot) {
      provide({&point, 1}, slot, total);
      point.store(group_.kernel.stores);
    });
  }

 private:
  Expr end_of_vectors() const { return layout_.positions / layout_.vector * layout_.vector; }

  Bundle bundle_at(Expr position) const {
    return {emitter_, group_.kernel, group_.coordinates(position),
            static_cast<int>(group_.kernel.axes.size()) - 1, layout_.vector};
  }

  /// The points after the last whole vector go to the lane that would have had the next.
  void for_each_left_over(const std::function<void(Point&, Expr)>& visit) const {
    if (emitter_.context().facts.holds(equal(layout_.positions % layout_.vector, 0))) return;
    const Expr first = end_of_vectors() - begin_;
    const Value is_owner = equal(emitter_.lower(first) & (layout_.lanes * layout_.vector - 1),
                                 emitter_.lower(emitter_.lane() * layout_.vector));
    emitter_.when(is_owner & emitter_.below(first, layout_.tile()), [&] {
      emitter_.count(first, end_ - begin_, 1, [&](Expr slot) {
        Point point(emitter_, group_.kernel, group_.coordinates(begin_ + slot));
        visit(point, slot);
      });
    });
  }

  /// Vectors beyond the end repeat the last, so that no load waits behind a branch.
  void fill_stage() const {
    const auto slot_of = [&](int k) { return (emitter_.lane() + k * layout_.lanes) * layout_.vector; };
    std::array<std::vector<Tuple>, vectors_in_run> vectors;
    for (int k = 0; k < vectors_in_run; ++k) {
      Bundle bundle = bundle_at(emitter_.lesser(begin_ + slot_of(k), end_of_vectors() - layout_.vector));
      for (Point& point : bundle.points()) vectors[k].push_back(scanner_.monoid().lift(point));
    }
    for (int k = 0; k < vectors_in_run; ++k) stage_.set_vector(vectors[k], slot_of(k));
    for_each_left_over([&](Point& point, Expr slot) { stage_.set(scanner_.monoid().lift(point), slot); });
  }

  /// How far into a lane's run the first row starts.
  Value first_start(Expr member) const {
    return emitter_.lower(layout_.length - 1 -
                          (begin_ + member * layout_.run + layout_.length - 1) % layout_.length);
  }

  /// Scans the lane's own run where it lies, and gives its aggregate.
  Tuple scan_run() const {
    const ir::Variable next_start(first_start(emitter_.lane()));
    const TupleArray so_far = TupleArray::variable(emitter_, scanner_.identity());
    emitter_.count(0, layout_.run, layout_.vector, [&](Expr offset) {
      const Expr slot = emitter_.lane() * layout_.run + offset;
      std::vector<Tuple> parts = stage_.get_vector(slot, layout_.vector);
      Value start = next_start.get();
      Tuple reached = so_far.get();
      for (int k = 0; k < layout_.vector; ++k) {
        const Value starts_row = equal(start, k);
        start = select(starts_row, start + emitter_.lower(layout_.length), start);
        reached = scanner_.combine(reached, scanner_.flagged(parts[k], starts_row));
        std::copy_n(reached.begin(), parts[k].size(), parts[k].begin());
      }
      stage_.set_vector(parts, slot);
      next_start.set(start - layout_.vector);
      so_far.set(reached);
    });
    return so_far.get();
  }

  /// Gives their results to the points from `slot` on, which are in one run.
  void provide(std::span<Point> points, Expr slot, const Tuple& total) const {
    const Expr member = emitter_.bind(emitter_.lower(slot / layout_.run));
    const Tuple before = scanner_.combine(scanner_.settle(total), befores_.get(member));
    const Value start = first_start(member) - emitter_.lower(slot - member * layout_.run);
    const std::vector<Tuple> parts = stage_.get_vector(slot, static_cast<int>(points.size()));
    for (int k = 0; k < std::ssize(points); ++k)
      scanner_.provide(points[k], scanner_.combine(before, scanner_.flagged(parts[k], start <= k)));
  }

  const ScanGroup& group_;
  Emitter& emitter_;
  const Scanner& scanner_;
  const ScanLayout& layout_;
  Expr begin_;
  Expr end_;
  TupleArray stage_;
  /// What comes before each lane's run in the tile.
  TupleArray befores_;
  ScanGroup::Sums sums_;
};

}  // namespace

std::unique_ptr<ScanTile> vector_tile(const ScanGroup& group, Expr begin, Expr end) {
  return std::make_unique<VectorTile>(group, begin, end);
}

void take_vectors(ScanLayout& layout, const Kernel& kernel, const Context& context, Expr longest_span) {
  // Sinks would have to load again what they need.
  const bool sinks_load = std::ranges::any_of(
      terms_beneath(kernel, sink_terms(kernel), fusion::Reach::Ever),
      [&](TermId id) { return kernel[id].kind == fusion::TermKind::Load && kernel[id].index.varies(); });
  if (!layout.is_along || layout.counted || !kernel.scatters.empty() || sinks_load) return;
  const int axis = static_cast<int>(kernel.axes.size()) - 1;
  const int lanes = gpu_group_size(context.target);
  const int bytes = part_bytes(kernel, context);
  const int fitting = std::min(widest_access, staging_bytes / (lanes * vectors_in_run)) / bytes;
  const int width = std::min<int>(bundle_width(kernel, axis), std::bit_floor<unsigned>(fitting));
  const int run = vectors_in_run * width;
  if (width < 2 || bundle_count(kernel, 1, run) < run) return;

  symbolic::Facts& facts = context.facts;
  if (!facts.holds(less(lanes * run - 1, layout.positions))) return;
  const Expr rows_are_whole = layout.crosses_rows ? equal(layout.length % width, 0) : 1;
  if (!facts.holds(alignment_condition(kernel, axis, width) * rows_are_whole)) {
    const Expr may_cross =
        flatness_condition(kernel, context.algebra, width) * less(layout.length * width, longest_span);
    if (!layout.crosses_rows || !facts.holds(may_cross)) return;
    layout.rows_in_step = width;
  }
  layout.lanes = lanes;
  layout.vector = width;
  layout.run = run;
}

}  // namespace skel::schedule
