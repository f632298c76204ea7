#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/cpu_tiles.hpp"
#include "compiler/schedule/mailboxes.hpp"
#include "compiler/schedule/scan/cpu_scan.hpp"
#include "compiler/schedule/scan/scanner.hpp"
#include "compiler/schedule/scatters.hpp"

namespace skel::schedule {
namespace {

/// What a group keeps on its stack.
constexpr int scan_buffer_bytes = 64 << 10;
/// What is added up plainly before a compensation.
constexpr int longest_part = 1024;
/// A group takes up to so many chunks, as long as that leaves `many_groups`.
constexpr int most_chunks = 16;
constexpr int many_groups = 128;

/// Makes the stores and scatters of a part whose scans are known.
class ScanSinks {
 public:
  ScanSinks(Emitter& emitter, const Kernel& kernel) : emitter_(emitter), kernel_(kernel) {
    if (!is_stored_in_order(kernel, emitter.context().algebra)) return;
    stores_.emplace(emitter, kernel);
    // Rows end within lines, so their elements are collected first.
    if (!stores_->skew() || kernel.axes.size() == 1) return;
    for (const fusion::Store& store : kernel.stores)
      buffers_.push_back(emitter.shared(kernel[store.value].type, longest_part));
  }

  std::optional<Expr> skew() const { return stores_ && buffers_.empty() ? stores_->skew() : std::nullopt; }
  std::string_view description() const { return stores_ ? stores_->description() : ""; }

  /// `begin` is the position at which the part starts.
  void make(Point& point, const Sweep::Step& step, Expr begin) const {
    for (std::size_t k = 0; k < buffers_.size(); ++k)
      emitter_.write(buffers_[k], step.position - begin, point.value(kernel_.stores[k].value));
    if (!stores_)
      point.store(step.kernel.stores);
    else if (buffers_.empty())
      stores_->make(point, step);
    for (const fusion::Scatter& scatter : step.kernel.scatters) scatter_directly(point, scatter);
  }

  void finish(Expr begin, Expr end) const {
    if (!buffers_.empty()) emitter_.barrier();
    for (std::size_t k = 0; k < buffers_.size(); ++k) {
      stores_->expect_boundary(kernel_.stores[k].array, end + longest_part);
      stores_->copy(buffers_[k], 0, kernel_.stores[k].array, begin, end - begin);
    }
  }

 private:
  Emitter& emitter_;
  const Kernel& kernel_;
  std::optional<Stores> stores_;
  std::vector<ir::MemoryId> buffers_;
};

/// A range of the flat positions, with the rows one after another. It is scanned into a buffer that stays in
/// the cache, and delivered once the total before it is known.
class Chunk {
 public:
  Chunk(Emitter& emitter, const Kernel& kernel, const Scanner& scanner, int capacity, Expr length)
      : emitter_(emitter),
        kernel_(kernel),
        scanner_(scanner),
        in_row_(emitter, kernel, false),
        sweep_(emitter, kernel, 0, static_cast<int>(kernel.axes.size())),
        buffer_(emitter, in_row_.identity(), ir::Space::Shared, capacity),
        length_(length) {}

  /// Scans each part of chunk `number` by itself.
  void scan(Expr number) const {
    for_each_part(number, [&](const Part& part) { scan(part); });
  }

  Tuple aggregate(Expr number) const {
    const TupleArray total = TupleArray::variable(emitter_, scanner_.empty_total());
    for_each_part(number, [&](const Part& part) { advance(total, part); });
    return scanner_.settle(total.get());
  }

  /// Chunk `next` is fetched meanwhile.
  void deliver(Expr number, Expr next, const Tuple& initial, const ScanSinks& sinks) const {
    const Expr ahead = emitter_.bind(emitter_.lower((next - number) * length_));
    const TupleArray total = TupleArray::variable(emitter_, initial);
    for_each_part(number, [&](const Part& part) { deliver(part, ahead, total, sinks); });
  }

  /// For a chunk that starts a row. Taking turns part by part lets reading overlap with writing.
  void scan_and_deliver(Expr number, const ScanSinks& sinks) const {
    const TupleArray total = TupleArray::variable(emitter_, scanner_.empty_total());
    for_each_part(number, [&](Part part) {
      part.origin = part.begin;
      scan(part);
      deliver(part, longest_part, total, sinks);
    });
  }

 private:
  struct Part {
    Expr begin;
    Expr end;
    /// The position at the start of the buffer.
    Expr origin;
  };

  void for_each_part(Expr number, const std::function<void(const Part&)>& body) const {
    const Expr origin = emitter_.bind(emitter_.lower(number * length_));
    const Expr end = emitter_.lesser(origin + length_, product(kernel_.extents()));
    emitter_.count(origin, end, longest_part,
                   [&](Expr begin) { body({begin, emitter_.lesser(begin + longest_part, end), origin}); });
  }

  void scan(const Part& part) const {
    const TupleArray carry = TupleArray::variable(emitter_, in_row_.identity());
    sweep_.run({}, part.begin, part.end, std::nullopt, [&](const Sweep::Step& step) {
      const Expr place = step.coordinates.back();
      const Expr reach = sweep_.packs_rows() ? emitter_.lesser(place, emitter_.lane()) : emitter_.lane();
      Point point(emitter_, step.kernel, step.coordinates);
      const Tuple own = in_row_.scan_warp(in_row_.lift(point, place), 1, emitter_.group_size(), reach);
      const Expr lead = place - emitter_.lane();
      buffer_.set(continued(carry.get(), own, lead), step.position - part.origin);
      // If the last lane is idle, a row or the part ends here, and nothing uses the carry.
      const Value last = emitter_.lower(emitter_.group_size() - 1);
      carry.set(continued(carry.get(), shuffle_from(own, last),
                          emitter_.bind(shuffle_from(emitter_.lower(lead), last))));
    });
    emitter_.barrier();
  }

  void deliver(const Part& part, Expr ahead, const TupleArray& total, const ScanSinks& sinks) const {
    const int axis = static_cast<int>(kernel_.axes.size()) - 1;
    const std::vector<TermId> streams =
        sweep_.packs_rows() ? std::vector<TermId>() : streams_along(kernel_, regular_loads(kernel_), axis);
    const Tuple before = in_row_.settle(total.get());
    sweep_.run({}, part.begin, part.end, sinks.skew(), [&](const Sweep::Step& step) {
      Point point(emitter_, step.kernel, step.coordinates);
      const Tuple own = buffer_.get(step.position - part.origin);
      in_row_.provide(point, continued(before, own, step.coordinates.back() - (step.position - part.begin)));
      sinks.make(point, step, part.begin);
      // This runs on into later rows, where they follow one another in memory.
      Coordinates later = step.coordinates;
      later.back() += ahead - emitter_.lane();
      prefetch_loads(emitter_, kernel_, streams, axis, later);
    });
    sinks.finish(part.begin, part.end);
    advance(total, part);
  }

  /// `lead` is how many elements of the row come before those that `later` covers, if it is positive.
  Tuple continued(const Tuple& earlier, const Tuple& later, Expr lead) const {
    if (kernel_.axes.size() == 1) return in_row_.combine(earlier, later);
    return in_row_.combine(select(emitter_.below(0, lead), earlier, in_row_.identity()), later);
  }

  void advance(const TupleArray& total, const Part& part) const {
    const Expr last = part.end - 1;
    const Value starts_row = emitter_.below(last % kernel_.axes.back().extent, part.end - part.begin);
    total.set(
        scanner_.accumulate(total.get(), scanner_.flagged(buffer_.get(last - part.origin), starts_row)));
  }

  Emitter& emitter_;
  const Kernel& kernel_;
  const Scanner& scanner_;
  /// Vectors carry no flags, because their positions tell where rows start.
  Scanner in_row_;
  Sweep sweep_;
  TupleArray buffer_;
  Expr length_;
};

/// Chunks learn what precedes them as in Merrill and Garland, "Single-pass Parallel Prefix Scan with
/// Decoupled Look-back" (NVIDIA, 2016). Aggregates are added from left to right, so it does not matter which
/// total is found.
///
/// The system may suspend a thread at any time, so a group that waits long for an aggregate computes it.
class LookBack {
 public:
  LookBack(Emitter& emitter, Schedule& schedule, const Scanner& scanner, Expr chunks, std::int64_t patience)
      : emitter_(emitter),
        scanner_(scanner),
        patience_(patience),
        // The rest of its cache line stays empty.
        counter_(emitter, schedule, cache_line / size_of(ScalarType::U64)),
        aggregates_(emitter, schedule, scanner.identity(), chunks),
        totals_(emitter, schedule, scanner.empty_total(), chunks) {}

  /// The first chunk that no group has taken. Threads run groups in any order, but chunks must start in
  /// theirs.
  Expr take_chunk() const {
    const ir::MemoryId taken = emitter_.shared(emitter_.index_type(), 1);
    emitter_.when(emitter_.below(emitter_.lane(), 1), [&] {
      emitter_.write(taken, 0,
                     emitter_.atomic(ir::Opcode::AtomicAdd, counter_.memory, emitter_.lower(counter_.first),
                                     emitter_.lower(1)));
    });
    emitter_.barrier();
    return emitter_.bind(emitter_.read(taken, 0));
  }

  /// Leaves chunk `own_number` scanned, and gives the total before it.
  Tuple run(const Chunk& chunk, Expr own_number) const {
    const Value own = emitter_.lower(own_number);
    const ir::Variable wanted(own);
    const ir::Variable oldest(own);
    emitter_.loop(
        [&] { return wanted.get() >= 0; },
        [&] {
          const Value scanned = wanted.get();
          const Expr number = emitter_.bind(scanned);
          chunk.scan(number);
          aggregates_.post(number, chunk.aggregate(number));
          const Value is_missing = search(oldest);
          // Another's chunk has taken the buffer, so its own comes again last.
          wanted.set(select(is_missing, oldest.get() - 1, select(equal(scanned, own), own.like(-1), own)));
        });

    const Expr first = emitter_.bind(oldest.get());
    const TupleArray total = TupleArray::variable(emitter_, scanner_.empty_total());
    emitter_.when(emitter_.below(0, first), [&] { total.set(totals_.peek(first - 1).contents); });
    emitter_.count(first, own_number, 1, [&](Expr number) { total.set(with_chunk(total.get(), number)); });
    totals_.post(own_number, with_chunk(total.get(), own_number));
    return total.get();
  }

 private:
  /// Moves `oldest` back over chunks that have aggregates, until the one before it has a total or there is
  /// none. Gives true if it gave up before that.
  Value search(const ir::Variable& oldest) const {
    const ir::Variable tries(emitter_.lower(patience_));
    const ir::Variable is_open(oldest.get() > 0);
    emitter_.loop([&] { return is_open.get() & (tries.get() > 0); },
                  [&] {
                    emitter_.fence();
                    const Expr earlier = emitter_.bind(oldest.get() - 1);
                    const Value has_total = totals_.peek(earlier).has_arrived;
                    const Value moves = ~has_total & aggregates_.peek(earlier).has_arrived;
                    oldest.set(oldest.get() - convert(emitter_.index_type(), moves));
                    is_open.set(~has_total & (oldest.get() > 0));
                    tries.set(tries.get() - 1);
                  });
    emitter_.fence();
    return is_open.get();
  }

  Tuple with_chunk(const Tuple& total, Expr number) const {
    return scanner_.accumulate(total, aggregates_.peek(number).contents);
  }

  Emitter& emitter_;
  const Scanner& scanner_;
  std::int64_t patience_;
  ZeroedWords counter_;
  Mailboxes aggregates_;
  Mailboxes totals_;
};

}  // namespace

Schedule cpu_scan_along(const Kernel& kernel, const Context& context) {
  const auto capacity =
      static_cast<int>(std::bit_floor<unsigned>(scan_buffer_bytes / part_bytes(kernel, context)));
  const Expr row = max(kernel.axes.back().extent, 1);
  const Expr length = capacity - less(row, capacity) * (capacity % row);
  const bool takes_whole_rows = context.facts.holds(less(row, capacity + 1));
  const Expr chunks = ceil_div(product(kernel.extents()), length);
  const Expr share = takes_whole_rows ? 1 : max(min(chunks / many_groups, most_chunks), 1);

  Schedule schedule;
  Emitter emitter(context, tile_lanes(kernel));
  const Scanner scanner(emitter, kernel, kernel.axes.size() > 1);
  const ScanSinks sinks(emitter, kernel);
  const Chunk chunk(emitter, kernel, scanner, takes_whole_rows ? longest_part : capacity, length);
  if (takes_whole_rows) {
    chunk.scan_and_deliver(emitter.group(), sinks);
  } else {
    // A try takes a few cycles, so this is many times what a chunk takes.
    const LookBack look_back(emitter, schedule, scanner, chunks,
                             std::int64_t{capacity} * std::max(kernel.work(), 4));
    const ir::Variable taken(emitter.lower(look_back.take_chunk()));
    emitter.count(0, share, 1, [&](Expr turn) {
      const Expr number = emitter.bind(taken.get());
      emitter.when(emitter.below(number, chunks), [&] {
        const Tuple before = look_back.run(chunk, number);
        emitter.when(emitter.below(turn + 1, share),
                     [&] { taken.set(emitter.lower(look_back.take_chunk())); });
        chunk.deliver(number, emitter.bind(taken.get()), before, sinks);
      });
    });
  }
  schedule.description =
      fmt::format("{} lanes scan {}{}", emitter.group_size(),
                  takes_whole_rows ? "whole rows"
                                   : fmt::format("chunks of {}, which look back at earlier ones", capacity),
                  sinks.description());
  schedule.launches.push_back(emitter.launch(ceil_div(chunks, share)));
  return schedule;
}

}  // namespace skel::schedule
