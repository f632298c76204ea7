#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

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

int knob(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : usual;
}

const int most_steps = knob("SORT_STEPS", 32);
/// How many steps are straight-line code, where keys are counted and where they are ranked.
const int counted_steps = knob("SORT_COUNTED", 8);
const int ranked_steps = knob("SORT_RANKED", 2);
/// Enough groups to fill a large GPU twice.
const int wanted_chunks = knob("SORT_CHUNKS", 2048);
constexpr int chunks_per_section = 64;

bool has_votes(const Context& context) {
  return context.target.backend == runtime::Backend::Cuda && knob("SORT_VOTES", 1);
}
int warp_lanes(int lanes) { return std::min(lanes, ir::warp_size); }

/// A row is cut into sections of chunks of tiles. In a step, each lane takes one key of a tile.
struct Tiling {
  explicit Tiling(const RadixPass& pass) : lanes(gpu_group_size(pass.sorting().context().target)) {
    const Sorting& sorting = pass.sorting();
    const int warp_tables = lanes / warp_lanes(lanes) * (has_votes(sorting.context()) ? 1 : 2);
    const int room = gpu_shared_bytes(sorting.context().target) / lanes - 4 * warp_tables - 16;
    steps = std::min(room / SharedItems::item_bytes(pass), most_steps);
    batch = steps < 2 * counted_steps ? std::min<int>(std::bit_floor<unsigned>(steps), 4) : counted_steps;
    steps -= steps % batch;
    tiles = ceil_div(sorting.length(), tile_length());
    tiles_per_chunk = min(ceil_div(sorting.rows() * tiles, wanted_chunks), tiles);
    chunks = ceil_div(tiles, tiles_per_chunk);
    sections = ceil_div(chunks, chunks_per_section);
  }

  int tile_length() const { return steps * lanes; }

  int lanes;
  int steps;
  /// A row's last tile is padded to a multiple of this many steps.
  int batch;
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
  ScratchId totals{};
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

struct Tile {
  Tile(Emitter& emitter, const Tiling& tiling, Expr row_length, Expr number)
      : begin(number * tiling.tile_length()),
        length(emitter.lesser(row_length - begin, tiling.tile_length())),
        steps(emitter.bind(emitter.lower(ceil_div(length, tiling.batch * tiling.lanes) * tiling.batch))) {}

  /// Whether the tile has key number `first + offset`.
  Value has(Emitter& emitter, Expr first, int offset) const { return emitter.lower(length - first) > offset; }

  Expr begin;
  Expr length;
  Expr steps;
};

/// Padding comes last in its row and has the last key, so it stays last and can be counted like the rest.
Value key_or_padding(Emitter& emitter, const RadixPass& pass, Value is_real,
                     const std::function<Value()>& key) {
  const ScalarType type = pass.sorting().key_type();
  return emitter.choose(is_real, type, key, [&] { return last_key(emitter, type); });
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
                     const Tile tile(emitter_, tiling_, pass_.sorting().length(), number);
                     emitter_.barrier();
                     count_tile(tile);
                     emitter_.barrier();
                     count.set(emitter_.read(counts_, digit));
                     const Value all = convert(ScalarType::I32, emitter_.lower(tile.steps * tiling_.lanes));
                     emitter_.when(equal(count.get() - before, all), [&] {
                       emitter_.write(totals_, books_.sole_digit_entry(row_, number),
                                      as_total(emitter_.lower(digit + 1)));
                     });
                   });
    publish(count.get());
  }

 private:
  Value as_total(Value number) const { return convert(pass_.position_type(), number); }

  void count_tile(const Tile& tile) {
    const int lanes = tiling_.lanes;
    const int batch = pass_.computes_keys() && !pass_.sorting().has_cheap_keys() ? 1 : tiling_.batch;
    emitter_.count(0, tile.steps, batch, [&](Expr step) {
      const Expr first = step * lanes + emitter_.lane();
      const auto position = [&](int k) { return tile.begin + first + k * lanes; };
      std::vector<Value> keys(batch);
      for (int k = 0; k < batch; ++k)
        keys[k] = key_or_padding(emitter_, pass_, tile.has(emitter_, first, k * lanes),
                                 [&] { return pass_.take_key(emitter_, row_, position(k)); });
      for (int k = 0; k < batch; ++k) {
        count_one(emitter_, counts_, pass_.digit(emitter_, keys[k]));
        if (pass_.computes_keys())
          emitter_.when(tile.has(emitter_, first, k * lanes),
                        [&] { pass_.keep_key(emitter_, row_, position(k), keys[k]); });
      }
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
    const Tile tile(emitter_, books_.tiling, pass_.sorting().length(), number_);
    const Value sole_digit = emitter_.read(totals_, books_.sole_digit_entry(row_, number_)) - 1;
    emitter_.branch(
        sole_digit >= 0, [&] { copy(tile, as_index(destination(as_index(sole_digit)))); },
        [&] {
          const Value start = destination(emitter_.lane());
          count(tile);
          set_cursors(start);
          rank(tile);
          write_runs(tile);
          // Without this, PoCL makes every lane take the first one's way out of the arm.
          emitter_.barrier();
        });
  }

 private:
  Expr as_index(Value number) const { return emitter_.bind(convert(emitter_.index_type(), number)); }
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

  /// Reads the tile in batches of steps. This lane takes key `first`, and then every `spacing`th.
  void for_each_item(const Tile& tile, Expr first, int spacing, int batch,
                     const std::function<void(const Item& item, Expr place, Value is_real)>& take) {
    batch = std::min(batch, books_.tiling.batch);
    emitter_.count(0, tile.steps, batch, [&](Expr step) {
      const Expr place = emitter_.bind(emitter_.lower(first + step * spacing));
      std::vector<Item> items(batch);
      for (int k = 0; k < batch; ++k) {
        const Expr position = tile.begin + place + k * spacing;
        items[k].key = key_or_padding(emitter_, pass_, tile.has(emitter_, place, k * spacing),
                                      [&] { return pass_.read_key(emitter_, row_, position); });
        if (pass_.sorting().gives_positions())
          items[k].origin =
              pass_.read_origin(emitter_, row_, emitter_.lesser(position, pass_.sorting().length() - 1));
      }
      for (int k = 0; k < batch; ++k)
        take(items[k], place + k * spacing, tile.has(emitter_, place, k * spacing));
    });
  }

  void for_each_in_stretch(const Tile& tile, int batch, const std::function<void(const Item&)>& take) {
    for_each_item(tile, warp() * tile.steps * warp_lanes_ + member(), warp_lanes_, batch,
                  [&](const Item& item, Expr, Value) { take(item); });
  }

  void copy(const Tile& tile, Expr start) {
    for_each_item(tile, emitter_.lane(), lanes_, counted_steps,
                  [&](const Item& item, Expr place, Value is_real) {
                    emitter_.when(is_real, [&] { pass_.write(emitter_, row_, start + place, item); });
                  });
  }

  void count(const Tile& tile) {
    for (int warp = 0; warp < warps_; ++warp) {
      emitter_.write(cursors_, warp * lanes_ + emitter_.lane(), emitter_.constant(ScalarType::I32, 0));
      if (peers_)
        emitter_.write(*peers_, warp * lanes_ + emitter_.lane(), emitter_.constant(ScalarType::U32, 0));
    }
    emitter_.barrier();
    for_each_in_stretch(tile, counted_steps, [&](const Item& item) {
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

  void meet_warp() const {
    emitter_.context().target.backend == runtime::Backend::Cuda ? emitter_.warp_barrier()
                                                                : emitter_.barrier();
  }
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

  void rank(const Tile& tile) {
    for_each_in_stretch(tile, ranked_steps, [&](const Item& item) {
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
      sorted_.write(as_index(slot), item);
      meet_warp();
    });
    emitter_.barrier();
  }

  void write_runs(const Tile& tile) {
    emitter_.count(emitter_.lane(), tile.length, lanes_, [&](Expr slot) {
      const Item item = sorted_.read(slot);
      pass_.write(emitter_, row_,
                  slot + as_index(emitter_.load(displacements_, pass_.digit(emitter_, item.key))), item);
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
  for (const RadixPass& pass : passes) {
    books.totals =
        add_scratch(schedule, books.sole_digit_entry(books.rows, 0) * size_of(pass.position_type()));
    schedule.cleared.push_back(books.totals);
    Emitter counting(context, lanes);
    Counter(counting, pass, books).run();
    schedule.launches.push_back(counting.launch(books.rows * tiling.chunks));
    Emitter moving(context, lanes);
    Mover(moving, pass, books).run();
    schedule.launches.push_back(moving.launch(books.rows * tiling.tiles));
  }
  schedule.description += fmt::format(
      "a radix sort in tiles of {}, which counts and moves the keys for each digit", tiling.tile_length());
}

}  // namespace skel::schedule
