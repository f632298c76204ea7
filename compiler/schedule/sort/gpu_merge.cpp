#include <fmt/core.h>

#include <array>

#include "compiler/schedule/bundle.hpp"
#include "compiler/schedule/sort/methods.hpp"
#include "compiler/schedule/sort/radix_pass.hpp"

// Rows that fit on chip. Each lane sorts a few neighbours in registers, and then a row's team merges runs in
// shared memory, sharing each merge evenly as in Odeh and others, "Merge Path" (2012). The team's size is an
// argument, so a row is padded by less than one lane's share.
namespace skel::schedule {
namespace {

/// A lane's share. An odd one keeps lanes in different banks, and these leave room above each power of two.
constexpr std::array shares{3, 5, 9, 17};
constexpr int usual_share = 9;
constexpr ScalarType origin_type = ScalarType::U16;

/// Registers have no fewer bits than this.
ScalarType held_type(ScalarType key_type) { return size_of(key_type) < 4 ? ScalarType::I32 : key_type; }

int largest_share(const Sorting& sorting) {
  const runtime::Target& target = sorting.context().target;
  const int item_bytes =
      size_of(held_type(sorting.key_type())) + (sorting.gives_positions() ? size_of(origin_type) : 0);
  const bool fits = (gpu_group_size(target) * shares.back() + 1) * item_bytes <= gpu_shared_bytes(target);
  return fits ? shares.back() : usual_share;
}

int choose_share(const Sorting& sorting) {
  symbolic::Facts& facts = sorting.context().facts;
  for (const int share : shares) {
    const int team = share < usual_share ? 1 : gpu_group_size(sorting.context().target);
    if (share == largest_share(sorting) || facts.holds(less(sorting.length(), team * share + 1)))
      return share;
  }
  return shares.back();
}

class Lane {
 public:
  Lane(Emitter& emitter, const Sorting& sorting, int share)
      : emitter_(emitter),
        sorting_(sorting),
        share_(share),
        team_(share < usual_share ? 1 : ceil_div(sorting.length(), share)),
        teams_(max(emitter.group_size() / team_, 1)),
        // A merge reads one item ahead.
        shared_(emitter, emitter.group_size() * share + 1, held_type(sorting.key_type()),
                sorting.gives_positions() ? std::optional(origin_type) : std::nullopt),
        is_active_(emitter.below(emitter.lane(), teams_ * team_)) {}

  Expr groups() const { return ceil_div(sorting_.rows(), teams_); }

  void run() {
    load();
    emitter_.barrier();
    for (int k = 0; k < share_; ++k) held_.emplace_back(blank());
    emitter_.when(is_active_, [&] {
      for (int k = 0; k < share_; ++k) held_[k].set(shared_.read(own_slot(k)));
      sort_held();
      put_back();
    });
    emitter_.barrier();
    const ir::Variable width(emitter_.lower(1));
    emitter_.loop([&] { return width.get() < emitter_.lower(team_); },
                  [&] {
                    emitter_.when(is_active_, [&] { merge(width.get()); });
                    emitter_.barrier();
                    emitter_.when(is_active_, [&] { put_back(); });
                    emitter_.barrier();
                    width.set(width.get() * 2);
                  });
    store();
  }

 private:
  /// An element of one of the group's rows, padding included.
  struct Place {
    Expr row;
    Expr position;
    Expr slot;
    Value has_slot;
    Value is_real;
  };

  Expr pitch() const { return team_ * share_; }
  Expr own_slot(int k) const { return emitter_.lane() * share_ + k; }

  Item item_of(Value key, Expr position) const {
    if (!sorting_.gives_positions()) return {key};
    return {key, convert(origin_type, emitter_.lower(position))};
  }
  Item blank() const { return item_of(emitter_.constant(held_type(sorting_.key_type()), 0), 0); }

  static Item pick(Value condition, const Item& a, const Item& b) {
    Item item{select(condition, a.key, b.key)};
    if (a.origin && b.origin) item.origin = select(condition, *a.origin, *b.origin);
    return item;
  }

  Value precedes(const Item& a, const Item& b) const {
    if (!is_float(a.key.type())) return a.key < b.key;
    // A device that flushes denormals would let them tie.
    if (!emitter_.context().target.has_exact_float) return ordinal(a.key) < ordinal(b.key);
    return ~(b.key <= a.key) & equal(a.key, a.key);
  }

  /// Neighbouring lanes take neighbours in memory.
  Place place_at(Expr step) const {
    const Expr number = emitter_.bind(emitter_.lower(step * emitter_.group_size() + emitter_.lane()));
    const Expr team = sorting_.is_across() ? number % teams_ : number / pitch();
    const Expr position = sorting_.is_across() ? number / teams_ : number % pitch();
    Place place{.row = emitter_.bind(emitter_.lower(emitter_.group() * teams_ + team)),
                .position = emitter_.bind(emitter_.lower(position)),
                .slot = team * pitch() + position,
                .has_slot = emitter_.below(number, teams_ * pitch())};
    place.is_real = place.has_slot & emitter_.below(place.row, sorting_.rows()) &
                    emitter_.below(place.position, sorting_.length());
    return place;
  }

  void load() {
    const ScalarType type = sorting_.key_type();
    const int batch = !sorting_.has_cheap_keys() ? 1 : share_ > usual_share ? 6 : share_;
    emitter_.count(0, share_, batch, [&](Expr step) {
      std::vector<Place> places(batch);
      std::vector<Value> keys(batch);
      for (int k = 0; k < batch; ++k) {
        const Place& place = places[k] = place_at(step + k);
        keys[k] = emitter_.choose(
            place.is_real, type, [&] { return sorting_.key(emitter_, place.row, place.position); },
            [&] { return last_key(emitter_, type); });
      }
      for (int k = 0; k < batch; ++k)
        emitter_.when(places[k].has_slot, [&] {
          shared_.write(places[k].slot, item_of(convert(held_type(type), keys[k]), places[k].position));
        });
    });
  }

  /// By odd-even transposition, which is stable because it exchanges only neighbours.
  void sort_held() {
    emitter_.count(0, share_, 2, [&](Expr) {
      for (const int first : {0, 1}) {
        for (int k = first; k + 1 < share_; k += 2) {
          const Item left = held_[k].get();
          const Item right = held_[k + 1].get();
          const Value exchanges = precedes(right, left);
          held_[k].set(pick(exchanges, right, left));
          held_[k + 1].set(pick(exchanges, left, right));
        }
      }
    });
  }

  void put_back() const {
    for (int k = 0; k < share_; ++k) shared_.write(own_slot(k), held_[k].get());
  }

  Item read(Value slot) const { return shared_.read(emitter_.bind(slot)); }

  /// Takes this lane's share of the merge of two runs that `width` lanes each have made.
  void merge(Value width) {
    const Value own = emitter_.lower(own_slot(0));
    const Expr member = emitter_.lane() % team_;
    const Value row_end = emitter_.lower((emitter_.lane() - member) * share_ + pitch());
    const Value skipped = (emitter_.lower(member) & (2 * width - 1)) * share_;
    const Value begin = own - skipped;
    const Value middle = min(begin + width * share_, row_end);
    const Value end = min(middle + width * share_, row_end);

    // Earlier lanes take all before `left` in the first run, and all before `mirror - left` in the second.
    const Value mirror = own + middle;
    const ir::Variable low(max(begin, mirror - end));
    const ir::Variable high(min(own, middle));
    emitter_.loop([&] { return low.get() < high.get(); },
                  [&] {
                    const Value left = (low.get() + high.get()) >> 1;
                    const Value is_too_far = precedes(read(mirror - left - 1), read(left));
                    high.set(select(is_too_far, left, high.get()));
                    low.set(select(is_too_far, low.get(), left + 1));
                  });

    Value left = low.get();
    Value right = mirror - left;
    Item left_item = read(left);
    Item right_item = read(right);
    for (const ItemVariable& held : held_) {
      const Value takes_right = (right < end) & ((left >= middle) | precedes(right_item, left_item));
      held.set(pick(takes_right, right_item, left_item));
      const Value next = select(takes_right, right, left) + 1;
      const Item next_item = read(next);
      left = select(takes_right, left, next);
      right = select(takes_right, next, right);
      left_item = pick(takes_right, left_item, next_item);
      right_item = pick(takes_right, next_item, right_item);
    }
  }

  void store() {
    emitter_.count(0, share_, 1, [&](Expr step) {
      const Place place = place_at(step);
      emitter_.when(place.is_real, [&] {
        const Item item = shared_.read(place.slot);
        sorting_.store(emitter_, place.row, place.position, item.origin.value_or(item.key));
      });
    });
  }

  Emitter& emitter_;
  const Sorting& sorting_;
  int share_;
  /// The lanes for each row, and the rows of a group.
  Expr team_;
  Expr teams_;
  SharedItems shared_;
  Value is_active_;
  std::vector<ItemVariable> held_;
};

}  // namespace

int gpu_merge_capacity(const Sorting& sorting) {
  return gpu_group_size(sorting.context().target) * largest_share(sorting);
}

void add_gpu_merge_sort(Schedule& schedule, const Sorting& sorting) {
  const int share = choose_share(sorting);
  Emitter emitter(sorting.context(), gpu_group_size(sorting.context().target));
  Lane lane(emitter, sorting, share);
  lane.run();
  schedule.launches.push_back(emitter.launch(lane.groups()));
  schedule.description += fmt::format("a merge sort on chip, with {} keys to a lane", share);
}

}  // namespace skel::schedule
