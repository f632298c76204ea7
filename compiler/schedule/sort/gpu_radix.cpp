#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/sort/methods.hpp"
#include "compiler/schedule/sort/radix_pass.hpp"

// Long rows. Each pass counts the digits in every tile, and then sorts each tile on chip and moves its runs
// to their places, as in Satish, Harris and Garland, "Designing Efficient Sorting Algorithms for Manycore
// GPUs" (2009). No group waits for another. A digit has as many values as a group has lanes, so each lane
// keeps the books for one. Keys are read again rather than held in registers, which lets the loops stay
// rolled: the driver's time to compile them would otherwise be that of many sorts.
namespace skel::schedule {
namespace {

using ir::MemoryId;
using ir::Opcode;
using ir::Space;

constexpr int most_steps = 64;
/// How many keys a lane reads at once where it does little with them.
constexpr int loads_in_flight = 4;
/// Enough groups to fill a large GPU twice.
constexpr int wanted_chunks = 2048;
constexpr int chunks_per_section = 64;

bool has_votes(const Context& context) { return context.target.backend == runtime::Backend::Cuda; }
int warp_lanes(int lanes) { return std::min(lanes, ir::warp_size); }

/// A row is cut into sections of chunks of tiles. In a step, each lane takes one key of a tile.
struct Tiling {
  explicit Tiling(const RadixPass& pass) : lanes(gpu_group_size(pass.sorting().context().target)) {
    const Sorting& sorting = pass.sorting();
    const int warp_tables = lanes / warp_lanes(lanes) * (has_votes(sorting.context()) ? 1 : 2);
    // A lane has a word in each warp's tables, and at most 16 bytes for its displacement and sums.
    const int room = gpu_shared_bytes(sorting.context().target) / lanes - 4 * warp_tables - 16;
    steps = std::min(room / SharedItems::item_bytes(pass), most_steps);
    if (steps > 2 * loads_in_flight) steps -= steps % loads_in_flight;
    tiles = ceil_div(sorting.length(), tile_length());
    tiles_per_chunk = min(ceil_div(sorting.rows() * tiles, wanted_chunks), tiles);
    chunks = ceil_div(tiles, tiles_per_chunk);
    sections = ceil_div(chunks, chunks_per_section);
  }

  int tile_length() const { return steps * lanes; }

  int lanes;
  int steps;
  /// In each row.
  Expr tiles;
  Expr chunks;
  Expr sections;
  Expr tiles_per_chunk;
};

/// Where a tile's keys with some digit go is a sum of three entries: the start of that digit's run for the
/// section, the count in the section's earlier chunks, and that in the chunk's earlier tiles. Each chunk adds
/// its counts to all the entries that they affect, so no launch is needed to scan them.
struct Books {
  Expr tile_entry(Expr row, Expr tile) const { return (row * tiling.tiles + tile) * tiling.lanes; }
  // The others are in `totals`.
  Expr section_entry(Expr row, Expr section) const {
    return (row * (tiling.sections + tiling.chunks) + section) * tiling.lanes;
  }
  Expr chunk_entry(Expr row, Expr chunk) const { return section_entry(row, tiling.sections + chunk); }
  /// One more than the digit that all the tile's keys have, or zero if they differ.
  Expr sole_digit_entry(Expr row, Expr tile) const {
    return section_entry(rows, 0) + row * tiling.tiles + tile;
  }

  const Tiling& tiling;
  Expr rows;
  ScratchId tile_counts{};
  /// Must be zeros at first. Passes use two in turn, and each clears the one for the next.
  ScratchId totals{};
  std::optional<ScratchId> next_totals;
};

/// The group's row, and which of its `parts`. With `is_across`, groups that run together take the same part
/// of neighbouring rows, and so share what they have in the cache.
std::pair<Expr, Expr> find_part(Emitter& emitter, Expr rows, Expr parts, bool is_across) {
  std::vector<Expr> place =
      unflatten(emitter.group(), is_across ? std::vector{parts, rows} : std::vector{rows, parts});
  for (Expr& coordinate : place) coordinate = emitter.bind(emitter.lower(coordinate));
  return is_across ? std::pair(place[1], place[0]) : std::pair(place[0], place[1]);
}

/// The sum of `count` over the group's earlier lanes.
Value sum_before(Emitter& emitter, Value count) {
  const int lanes = emitter.group_size();
  const MemoryId sums = emitter.shared(count.type(), 2 * lanes);
  const Value lane = emitter.lower(emitter.lane());
  const ir::Variable sum(count);
  const ir::Variable distance(lane.like(1));
  // A round adds four sums. Rounds use the halves in turn, so that one barrier is enough.
  const ir::Variable half(lane.like(0));
  emitter.loop([&] { return distance.get() < lanes; },
               [&] {
                 const Value own = half.get() + lane;
                 emitter.store(sums, own, sum.get());
                 emitter.barrier();
                 for (int k = 1; k < 4; ++k) {
                   const Value back = k * distance.get();
                   emitter.when(back <= lane, [&] { sum.set(sum.get() + emitter.load(sums, own - back)); });
                 }
                 distance.set(4 * distance.get());
                 half.set(lanes - half.get());
               });
  return sum.get() - count;
}

/// A range of positions in a row.
struct Stretch {
  Expr begin;
  Expr end;
};

Stretch tile_of(Emitter& emitter, const Tiling& tiling, Expr row_length, Expr number) {
  const Expr begin = number * tiling.tile_length();
  return {begin, emitter.lesser(begin + tiling.tile_length(), row_length)};
}

/// Takes every `spacing`th position of `stretch`, reading `batch` of them before it uses any.
void read_in_batches(Emitter& emitter, Stretch stretch, int spacing, int batch,
                     const std::function<Item(Expr)>& read,
                     const std::function<void(Expr, const Item&)>& use) {
  const ir::Variable next(emitter.lower(stretch.begin));
  const auto take = [&](int count) {
    emitter.loop([&] { return next.get() < emitter.lower(stretch.end - (count - 1) * spacing); },
                 [&] {
                   const Expr first = emitter.bind(next.get());
                   std::vector<Item> items(count);
                   for (int k = 0; k < count; ++k) items[k] = read(first + k * spacing);
                   for (int k = 0; k < count; ++k) use(first + k * spacing, items[k]);
                   next.set(emitter.lower(first + count * spacing));
                 });
  };
  if (batch > 1) take(batch);
  take(1);
}

void count_one(Emitter& emitter, MemoryId counts, Value index) {
  emitter.atomic(Opcode::AtomicAdd, counts, index, emitter.constant(ScalarType::I32, 1));
}

/// A group counts the digits of one chunk.
class Counter {
 public:
  Counter(Emitter& emitter, const RadixPass& pass, const Books& books)
      : emitter_(emitter),
        pass_(pass),
        books_(books),
        tiling_(books.tiling),
        counts_(emitter.shared(ScalarType::I32, tiling_.lanes)),
        totals_(emitter.buffer(books.totals, Space::Exchange, pass.position_type())) {
    std::tie(row_, chunk_) =
        find_part(emitter, books.rows, tiling_.chunks, pass.computes_keys() && pass.sorting().is_across());
  }

  void run() {
    const Expr digit = emitter_.lane();
    const MemoryId tile_counts = emitter_.buffer(books_.tile_counts, Space::Output, ScalarType::I32);
    const ir::Variable count(emitter_.constant(ScalarType::I32, 0));
    emitter_.write(counts_, digit, count.get());
    const Expr first = chunk_ * tiling_.tiles_per_chunk;
    emitter_.count(first, emitter_.lesser(first + tiling_.tiles_per_chunk, tiling_.tiles), 1,
                   [&](Expr number) {
                     const Value before = count.get();
                     emitter_.write(tile_counts, books_.tile_entry(row_, number) + digit, before);
                     const Stretch tile = tile_of(emitter_, tiling_, pass_.sorting().length(), number);
                     emitter_.barrier();
                     count_tile(tile);
                     emitter_.barrier();
                     count.set(emitter_.read(counts_, digit));
                     const Value all = convert(ScalarType::I32, emitter_.lower(tile.end - tile.begin));
                     emitter_.when(equal(count.get() - before, all), [&] {
                       emitter_.write(totals_, books_.sole_digit_entry(row_, number),
                                      as_total(emitter_.lower(digit + 1)));
                     });
                   });
    publish(count.get());
  }

 private:
  Value as_total(Value number) const { return convert(pass_.position_type(), number); }

  void count_tile(Stretch tile) {
    const int batch = pass_.computes_keys() && !pass_.sorting().has_cheap_keys() ? 1 : loads_in_flight;
    read_in_batches(
        emitter_, {tile.begin + emitter_.lane(), tile.end}, tiling_.lanes, batch,
        [&](Expr position) { return Item{pass_.take_key(emitter_, row_, position)}; },
        [&](Expr position, const Item& item) {
          count_one(emitter_, counts_, pass_.digit(emitter_, item.key));
          pass_.keep_key(emitter_, row_, position, item.key);
        });
  }

  void publish(Value count) {
    const auto add = [&](Expr entry, Value amount) {
      emitter_.atomic(Opcode::AtomicAdd, totals_, emitter_.lower(entry + emitter_.lane()), as_total(amount));
    };
    const Value lower = sum_before(emitter_, count);
    const Expr own = chunk_ / chunks_per_section;
    emitter_.count(0, tiling_.sections, 1, [&](Expr section) {
      add(books_.section_entry(row_, section), select(emitter_.below(own, section), lower + count, lower));
    });
    emitter_.count(chunk_ + 1, emitter_.lesser((own + 1) * chunks_per_section, tiling_.chunks), 1,
                   [&](Expr later) { add(books_.chunk_entry(row_, later), count); });
  }

  Emitter& emitter_;
  const RadixPass& pass_;
  const Books& books_;
  const Tiling& tiling_;
  MemoryId counts_;
  MemoryId totals_;
  Expr row_;
  Expr chunk_;
};

/// A group moves one tile. Each warp ranks its own stretch of it, by the votes of Ashkiani and others, "GPU
/// Multisplit" (2016). OpenCL has none, so there a warp's lanes meet in shared memory.
class Mover {
 public:
  Mover(Emitter& emitter, const RadixPass& pass, const Books& books)
      : emitter_(emitter),
        pass_(pass),
        books_(books),
        lanes_(books.tiling.lanes),
        warp_lanes_(warp_lanes(lanes_)),
        warps_(lanes_ / warp_lanes_),
        totals_(emitter.buffer(books.totals, Space::Input, pass.position_type())),
        sorted_(emitter, books.tiling.tile_length(), pass),
        cursors_(emitter.shared(ScalarType::I32, warps_ * lanes_)),
        displacements_(emitter.shared(pass.position_type(), lanes_)) {
    if (!has_votes(emitter.context())) peers_ = emitter.shared(ScalarType::U32, warps_ * lanes_);
    std::tie(row_, number_) = find_part(emitter, books.rows, books.tiling.tiles,
                                        pass.stores_result() && pass.sorting().is_across());
  }

  void run() {
    const Stretch tile = tile_of(emitter_, books_.tiling, pass_.sorting().length(), number_);
    const Value sole_digit = emitter_.read(totals_, books_.sole_digit_entry(row_, number_)) - 1;
    const Value start = destination(emitter_.as_index(
        select(sole_digit < 0, convert(sole_digit.type(), emitter_.lower(emitter_.lane())), sole_digit)));
    if (books_.next_totals) clear(*books_.next_totals);
    emitter_.branch(
        sole_digit >= 0, [&] { copy(tile, emitter_.as_index(start)); },
        [&] {
          const Expr steps = emitter_.bind(emitter_.lower(ceil_div(tile.end - tile.begin, lanes_)));
          const Expr begin = emitter_.bind(emitter_.lower(tile.begin + warp() * steps * warp_lanes_));
          const Stretch own{begin + member(), emitter_.lesser(begin + steps * warp_lanes_, tile.end)};
          count(own);
          set_cursors(start);
          rank(own, steps);
          write_runs(tile);
          // Without this, PoCL makes every lane take the first one's way out of the arm.
          emitter_.barrier();
        });
  }

 private:
  Expr warp() const { return emitter_.lane() / warp_lanes_; }
  Expr member() const { return emitter_.lane() % warp_lanes_; }
  /// Of this warp, in `cursors_` and `peers_`.
  Value entry_for(Value digit) const {
    return convert(ScalarType::I32, emitter_.lower(warp() * lanes_)) + digit;
  }

  Value destination(Expr digit) const {
    const Expr chunk = number_ / books_.tiling.tiles_per_chunk;
    const Value in_chunk = emitter_.read(emitter_.buffer(books_.tile_counts, Space::Input, ScalarType::I32),
                                         books_.tile_entry(row_, number_) + digit);
    return emitter_.read(totals_, books_.section_entry(row_, chunk / chunks_per_section) + digit) +
           emitter_.read(totals_, books_.chunk_entry(row_, chunk) + digit) +
           convert(pass_.position_type(), in_chunk);
  }

  void clear(ScratchId scratch) {
    const MemoryId totals = emitter_.buffer(scratch, Space::Output, pass_.position_type());
    const Value zero = emitter_.constant(pass_.position_type(), 0);
    const Tiling& tiling = books_.tiling;
    emitter_.count(number_, tiling.sections + tiling.chunks, tiling.tiles, [&](Expr part) {
      emitter_.write(totals, books_.section_entry(row_, part) + emitter_.lane(), zero);
    });
    emitter_.when(emitter_.below(emitter_.lane(), 1),
                  [&] { emitter_.write(totals, books_.sole_digit_entry(row_, number_), zero); });
  }

  void copy(Stretch tile, Expr start) {
    read_in_batches(
        emitter_, {tile.begin + emitter_.lane(), tile.end}, lanes_, loads_in_flight,
        [&](Expr position) { return pass_.read(emitter_, row_, position); },
        [&](Expr position, const Item& item) {
          pass_.write(emitter_, row_, start + position - tile.begin, item);
        });
  }

  void count(Stretch own) {
    for (int warp = 0; warp < warps_; ++warp) {
      emitter_.write(cursors_, warp * lanes_ + emitter_.lane(), emitter_.constant(ScalarType::I32, 0));
      if (peers_)
        emitter_.write(*peers_, warp * lanes_ + emitter_.lane(), emitter_.constant(ScalarType::U32, 0));
    }
    emitter_.barrier();
    read_in_batches(
        emitter_, own, warp_lanes_, loads_in_flight,
        [&](Expr position) { return Item{pass_.read_key(emitter_, row_, position)}; },
        [&](Expr, const Item& item) {
          count_one(emitter_, cursors_, entry_for(pass_.digit(emitter_, item.key)));
        });
    emitter_.barrier();
  }

  /// Turns the counts into the slots where each warp's keys begin. Those with this lane's digit go to
  /// `start`.
  void set_cursors(Value start) {
    const Expr digit = emitter_.lane();
    std::vector<Value> before{emitter_.constant(ScalarType::I32, 0)};
    for (int warp = 0; warp < warps_; ++warp)
      before.push_back(before.back() + emitter_.read(cursors_, warp * lanes_ + digit));
    const Value slot = sum_before(emitter_, before.back());
    for (int warp = 0; warp < warps_; ++warp)
      emitter_.write(cursors_, warp * lanes_ + digit, slot + before[warp]);
    emitter_.write(displacements_, digit, start - convert(start.type(), slot));
    emitter_.barrier();
  }

  void meet_warp() const { peers_ ? emitter_.barrier() : emitter_.warp_barrier(); }
  Value own_bit() const { return 1 << convert(ScalarType::U32, emitter_.lower(member())); }

  /// A bit for each lane of the warp that has this digit.
  Value find_peers(Value digit) const {
    if (peers_) {
      emitter_.atomic(Opcode::AtomicAdd, *peers_, entry_for(digit), own_bit());
      meet_warp();
      return emitter_.load(*peers_, entry_for(digit));
    }
    return emitter_.emit(Opcode::MatchAny, ScalarType::U32, {digit}, std::countr_zero<unsigned>(lanes_));
  }

  /// All lanes take every step. Those beyond the row's end come last, so they change no real key's slot.
  void rank(Stretch own, Expr steps) {
    const auto read = [&](Expr position) {
      return pass_.read(emitter_, row_, emitter_.lesser(position, pass_.sorting().length() - 1));
    };
    const ItemVariable next(read(own.begin));
    emitter_.count(0, steps, 1, [&](Expr step) {
      const Expr position = own.begin + step * warp_lanes_;
      const Item item = next.get();
      next.set(read(position + warp_lanes_));
      const Value digit = pass_.digit(emitter_, item.key);
      const Value peers = find_peers(digit);
      const Value earlier = peers & (own_bit() - 1);
      const Value slot = emitter_.load(cursors_, entry_for(digit)) +
                         convert(ScalarType::I32, unary(Opcode::Popcount, earlier));
      meet_warp();
      emitter_.when(equal(peers ^ earlier, own_bit()), [&] {
        emitter_.store(cursors_, entry_for(digit), slot + 1);
        if (peers_) emitter_.store(*peers_, entry_for(digit), peers.like(0));
      });
      emitter_.when(emitter_.below(position, own.end), [&] { sorted_.write(emitter_.as_index(slot), item); });
      meet_warp();
    });
    emitter_.barrier();
  }

  void write_runs(Stretch tile) {
    emitter_.count(emitter_.lane(), tile.end - tile.begin, lanes_, [&](Expr slot) {
      const Item item = sorted_.read(slot);
      pass_.write(emitter_, row_,
                  slot + emitter_.as_index(emitter_.load(displacements_, pass_.digit(emitter_, item.key))),
                  item);
    });
  }

  Emitter& emitter_;
  const RadixPass& pass_;
  const Books& books_;
  int lanes_;
  int warp_lanes_;
  int warps_;
  MemoryId totals_;
  SharedItems sorted_;
  /// For each warp and digit, the next slot of `sorted_`.
  MemoryId cursors_;
  /// For each digit, what leads from a slot to a position in the row.
  MemoryId displacements_;
  std::optional<MemoryId> peers_;
  Expr row_;
  Expr number_;
};

}  // namespace

void add_gpu_radix_sort(Schedule& schedule, const Sorting& sorting) {
  const Context& context = sorting.context();
  const int lanes = gpu_group_size(context.target);
  if (lanes == 1) throw DeviceError("sorting needs work-groups of several items; use another device");
  const std::vector<RadixPass> passes = RadixPass::plan(schedule, sorting, std::countr_zero<unsigned>(lanes));
  const Tiling tiling(passes.front());
  Books books{tiling, sorting.rows()};
  books.tile_counts = add_scratch(schedule, books.tile_entry(books.rows, 0) * size_of(ScalarType::I32));
  const Expr total_bytes = books.sole_digit_entry(books.rows, 0) * size_of(passes.front().position_type());
  books.totals = add_scratch(schedule, total_bytes);
  schedule.cleared.push_back(books.totals);
  if (passes.size() > 1) books.next_totals = add_scratch(schedule, total_bytes);
  for (const RadixPass& pass : passes) {
    Emitter counting(context, lanes);
    Counter(counting, pass, books).run();
    schedule.launches.push_back(counting.launch(books.rows * tiling.chunks));
    Emitter moving(context, lanes);
    Mover(moving, pass, books).run();
    schedule.launches.push_back(moving.launch(books.rows * tiling.tiles));
    if (books.next_totals) std::swap(books.totals, *books.next_totals);
  }
  schedule.description += fmt::format(
      "a radix sort in tiles of {}, which counts and moves the keys for each digit", tiling.tile_length());
}

}  // namespace skel::schedule
