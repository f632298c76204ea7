#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/sort/methods.hpp"
#include "compiler/schedule/sort/radix_pass.hpp"

// Radix sorts by bytes, from the lowest. A group's lanes share the work on whole stretches of keys, such as
// finding digits and copying. Counting and placing go one key at a time, with all lanes doing the same.
namespace skel::schedule {
namespace {

using ir::MemoryId;
using ir::Space;

constexpr int digit_bits = 8;
constexpr int radix = 1 << digit_bits;
/// Successive keys are counted in different tables, so that equal digits do not wait for each other.
constexpr int tallies = 4;
constexpr int table_bytes = 12 << 10;
constexpr int most_chunks = 256;
constexpr ScalarType cached_origin_type = ScalarType::U16;

int choose_lanes(const Context& context) { return std::max(context.target.vector_bytes / 4, 4); }

/// Shares [0, `length`) among the lanes. `prepare` comes before each vector, and is given its start.
void sweep(Emitter& emitter, Expr length, const std::function<void(Expr)>& body,
           const std::function<void(Expr)>& prepare = nullptr) {
  const auto narrow = [&](Expr number) { return convert(ScalarType::I32, emitter.lower(number)); };
  emitter.barrier();
  emitter.count(0, length, emitter.group_size(), [&](Expr first) {
    if (prepare) prepare(first);
    const Expr own = first + emitter.lane();
    if (length.is_constant() && length.constant_term() % emitter.group_size() == 0)
      body(own);
    else
      emitter.when(narrow(emitter.lane()) < narrow(length - first), [&] { body(own); });
  });
  emitter.barrier();
}

/// A counting sort of as many items as stay in the cache.
class Tile {
 public:
  Tile(Emitter& emitter, int capacity)
      : emitter_(emitter),
        digits_(emitter.shared(ScalarType::U8, capacity)),
        counts_(emitter.shared(ScalarType::I32, tallies * radix)) {}

  void set_digit(Expr place, Value digit) const {
    emitter_.write(digits_, place, convert(ScalarType::U8, digit));
  }
  Expr digit(Expr place) const { return emitter_.as_index(emitter_.read(digits_, place)); }

  void count(Expr length) const {
    sweep(emitter_, tallies * radix,
          [&](Expr entry) { emitter_.write(counts_, entry, emitter_.constant(ScalarType::I32, 0)); });
    in_order(length, [&](Expr place, int k) { take_one(k * radix + digit(place)); });
    sweep(emitter_, radix, [&](Expr digit) {
      Value total = count_of(digit);
      for (int k = 1; k < tallies; ++k) total = total + emitter_.read(counts_, k * radix + digit);
      set_count(digit, total);
    });
  }
  Value count_of(Expr digit) const { return emitter_.read(counts_, digit); }
  void set_count(Expr digit, Value count) const { emitter_.write(counts_, digit, count); }
  Value has_one_digit(Expr length) const {
    return equal(count_of(digit(0)), convert(ScalarType::I32, emitter_.lower(length)));
  }

  /// Calls `move` with each place and its slot in the new order. The counts become the ends of the runs.
  void place(Expr length, const std::function<void(Expr place, Expr slot)>& move) const {
    const ir::Variable start(emitter_.constant(ScalarType::I32, 0));
    emitter_.count(0, radix, 1, [&](Expr digit) {
      const Value end = start.get() + count_of(digit);
      set_count(digit, start.get());
      start.set(end);
    });
    in_order(length, [&](Expr place, int) { move(place, emitter_.as_index(take_one(digit(place)))); });
  }

 private:
  Value take_one(Expr entry) const {
    const Value old = emitter_.read(counts_, entry);
    emitter_.write(counts_, entry, old + 1);
    return old;
  }

  void in_order(Expr length, const std::function<void(Expr place, int tally)>& body) const {
    const Expr whole = emitter_.bind(emitter_.lower(length) & -tallies);
    emitter_.count(0, whole, tallies, [&](Expr first) {
      for (int k = 0; k < tallies; ++k) body(first + k, k);
    });
    emitter_.count(whole, length, 1, [&](Expr place) { body(place, 0); });
  }

  Emitter& emitter_;
  MemoryId digits_;
  MemoryId counts_;
};

/// A long row is cut into chunks, one for each group, and those into tiles. A tile is sorted in the cache and
/// leaves it in runs: key by key, the 256 streams could all fall in one set of the cache.
class Chunks {
 public:
  Chunks(Schedule& schedule, const RadixPass& pass)
      : sorting_(pass.sorting()),
        tile_length_((cpu_stack_bytes - table_bytes) / (SharedItems::item_bytes(pass) + 1) / radix * radix),
        tiles_(ceil_div(sorting_.length(), tile_length_)),
        tiles_per_chunk_(min(ceil_div(sorting_.rows() * tiles_, most_chunks), tiles_)),
        chunks_(ceil_div(tiles_, tiles_per_chunk_)),
        tile_counts_(add_scratch(schedule, sorting_.rows() * tiles_ * radix * size_of(ScalarType::I32))),
        chunk_counts_(add_scratch(schedule, groups() * radix * size_of(pass.position_type()))) {}

  int tile_length() const { return tile_length_; }

  Launch count(const RadixPass& pass) const {
    Emitter emitter(sorting_.context(), choose_lanes(sorting_.context()));
    const Tile tile(emitter, tile_length_);
    const ScalarType type = pass.position_type();
    const MemoryId totals = emitter.shared(type, radix);
    sweep(emitter, radix, [&](Expr digit) { emitter.write(totals, digit, emitter.constant(type, 0)); });
    for_each_tile(emitter, [&](Expr row, Expr begin, Expr length, Expr entry) {
      sweep(emitter, length, [&](Expr place) {
        const Value key = pass.take_key(emitter, row, begin + place);
        pass.keep_key(emitter, row, begin + place, key);
        tile.set_digit(place, pass.digit(emitter, key));
      });
      tile.count(length);
      sweep(emitter, radix, [&](Expr digit) {
        const Value count = tile.count_of(digit);
        emitter.write(emitter.buffer(tile_counts_, Space::Output, ScalarType::I32), entry + digit, count);
        emitter.write(totals, digit, emitter.read(totals, digit) + convert(type, count));
      });
    });
    sweep(emitter, radix, [&](Expr digit) {
      emitter.write(emitter.buffer(chunk_counts_, Space::Output, type), emitter.group() * radix + digit,
                    emitter.read(totals, digit));
    });
    return emitter.launch(groups());
  }

  Launch move(const RadixPass& pass) const {
    Emitter emitter(sorting_.context(), choose_lanes(sorting_.context()));
    const Tile tile(emitter, tile_length_);
    const SharedItems sorted(emitter, tile_length_, pass);
    const MemoryId cursors = find_starts(emitter, pass.position_type());
    const auto take_room = [&](Expr digit, Expr length) {
      const Value start = emitter.read(cursors, digit);
      emitter.write(cursors, digit, start + convert(start.type(), emitter.lower(length)));
      return emitter.as_index(start);
    };
    for_each_tile(emitter, [&](Expr row, Expr begin, Expr length, Expr entry) {
      sweep(emitter, radix, [&](Expr digit) {
        tile.set_count(
            digit, emitter.read(emitter.buffer(tile_counts_, Space::Input, ScalarType::I32), entry + digit));
      });
      const auto find_digit = [&](Expr place) {
        tile.set_digit(place, pass.digit(emitter, pass.read_key(emitter, row, begin + place)));
      };
      const auto copy = [&] {
        const Expr start = take_room(tile.digit(0), length);
        sweep(emitter, length, [&](Expr place) {
          pass.write(emitter, row, start + place, pass.read(emitter, row, begin + place));
        });
      };
      const auto sort = [&] {
        sweep(emitter, length, find_digit);
        tile.place(length, [&](Expr place, Expr slot) {
          sorted.write(slot, pass.read(emitter, row, begin + place));
        });
        const ir::Variable next_slot(emitter.lower(0));
        emitter.count(0, radix, 1, [&](Expr digit) {
          const Expr slot = emitter.bind(next_slot.get());
          const Expr run = emitter.as_index(tile.count_of(digit)) - slot;
          const Expr start = take_room(digit, run);
          // The next tile's run will follow this one, and is probably as long.
          sweep(
              emitter, run, [&](Expr k) { pass.write(emitter, row, start + k, sorted.read(slot + k)); },
              [&](Expr k) { pass.prefetch(emitter, row, start + run + k + emitter.group_size()); });
          next_slot.set(emitter.lower(slot + run));
        });
      };
      find_digit(0);
      emitter.branch(tile.has_one_digit(length), copy, sort);
    });
    return emitter.launch(groups());
  }

 private:
  Expr groups() const { return sorting_.rows() * chunks_; }
  /// The group's row and chunk.
  std::vector<Expr> place_of(const Emitter& emitter) const {
    return unflatten(emitter.group(), std::vector{sorting_.rows(), chunks_});
  }

  /// `entry` is where the tile's counts begin.
  void for_each_tile(Emitter& emitter,
                     const std::function<void(Expr row, Expr begin, Expr length, Expr entry)>& body) const {
    const std::vector<Expr> place = place_of(emitter);
    const Expr row = emitter.bind(emitter.lower(place[0]));
    const Expr first = place[1] * tiles_per_chunk_;
    emitter.count(first, emitter.lesser(first + tiles_per_chunk_, tiles_), 1, [&](Expr tile) {
      const Expr begin = tile * tile_length_;
      body(row, begin, emitter.lesser(sorting_.length() - begin, tile_length_),
           (row * tiles_ + tile) * radix);
    });
  }

  /// For each digit, where the keys of the group's chunk begin.
  MemoryId find_starts(Emitter& emitter, ScalarType type) const {
    const std::vector<Expr> place = place_of(emitter);
    const MemoryId counts = emitter.buffer(chunk_counts_, Space::Input, type);
    const MemoryId starts = emitter.shared(type, radix);
    const MemoryId totals = emitter.shared(type, radix);
    sweep(emitter, radix, [&](Expr digit) {
      const ir::Variable sum(emitter.constant(type, 0));
      const auto add = [&](Expr chunk) {
        sum.set(sum.get() + emitter.read(counts, (place[0] * chunks_ + chunk) * radix + digit));
      };
      emitter.count(0, place[1], 1, add);
      emitter.write(starts, digit, sum.get());
      emitter.count(place[1], chunks_, 1, add);
      emitter.write(totals, digit, sum.get());
    });
    const ir::Variable lower(emitter.constant(type, 0));
    emitter.count(0, radix, 1, [&](Expr digit) {
      emitter.write(starts, digit, emitter.read(starts, digit) + lower.get());
      lower.set(lower.get() + emitter.read(totals, digit));
    });
    return starts;
  }

  const Sorting& sorting_;
  int tile_length_;
  /// In each row.
  Expr tiles_;
  Expr tiles_per_chunk_;
  Expr chunks_;
  ScratchId tile_counts_;
  ScratchId chunk_counts_;
};

}  // namespace

int cpu_cached_capacity(const Sorting& sorting) {
  const int item_bytes =
      size_of(sorting.key_type()) + (sorting.gives_positions() ? size_of(cached_origin_type) : 0);
  return (cpu_stack_bytes - table_bytes) / (2 * item_bytes + 1);
}

void add_cpu_cached_sort(Schedule& schedule, const Sorting& sorting) {
  Emitter emitter(sorting.context(), choose_lanes(sorting.context()));
  const int capacity = cpu_cached_capacity(sorting);
  const Expr row = emitter.group();
  const Expr length = sorting.length();
  const Tile tile(emitter, capacity);
  // The passes take turns between two halves.
  const SharedItems items(emitter, 2 * capacity, sorting.key_type(),
                          sorting.gives_positions() ? std::optional(cached_origin_type) : std::nullopt);
  const ir::Variable half(emitter.lower(0));
  sweep(emitter, length, [&](Expr place) {
    items.write(place, {sorting.key(emitter, row, place), convert(cached_origin_type, emitter.lower(place))});
  });
  emitter.count(0, ordinal_bits(sorting.key_type()), digit_bits, [&](Expr shift) {
    const Expr from = emitter.bind(half.get());
    sweep(emitter, length, [&](Expr place) {
      const Value number = ordinal(items.read(from + place).key);
      tile.set_digit(place, number >> convert(number.type(), emitter.lower(shift)));
    });
    tile.count(length);
    emitter.when(~tile.has_one_digit(length), [&] {
      const Expr to = capacity - from;
      tile.place(length, [&](Expr place, Expr slot) { items.write(to + slot, items.read(from + place)); });
      half.set(emitter.lower(to));
    });
  });
  const Expr sorted = emitter.bind(half.get());
  sweep(emitter, length, [&](Expr place) {
    const Item item = items.read(sorted + place);
    sorting.store(emitter, row, place, item.origin.value_or(item.key));
  });
  schedule.launches.push_back(emitter.launch(sorting.rows()));
  schedule.description += "a radix sort of each row in the cache";
}

void add_cpu_radix_sort(Schedule& schedule, const Sorting& sorting) {
  const std::vector<RadixPass> passes = RadixPass::plan(schedule, sorting, digit_bits);
  const Chunks chunks(schedule, passes.front());
  for (const RadixPass& pass : passes) {
    schedule.launches.push_back(chunks.count(pass));
    schedule.launches.push_back(chunks.move(pass));
  }
  schedule.description += fmt::format(
      "a radix sort in tiles of {}, which counts and moves the keys for each digit", chunks.tile_length());
}

}  // namespace skel::schedule
