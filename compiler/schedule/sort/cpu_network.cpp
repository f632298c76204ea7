#include <fmt/core.h>

#include <algorithm>

#include "compiler/schedule/sort/methods.hpp"

// Short rows, one to a lane. A sorting network compares the same places whatever the keys, so all lanes move
// together and no branch is mispredicted. It is Batcher's merge exchange, which serves any length: Algorithm
// 5.2.2M in Knuth, "The Art of Computer Programming", volume 3.
namespace skel::schedule {
namespace {

using ir::MemoryId;

/// From about here, a radix sort does less work.
constexpr int longest_row = 520;
/// A group is worth some microseconds.
constexpr int keys_per_group = 8192;

int choose_lanes(const Sorting& sorting) {
  return std::max(sorting.context().target.vector_bytes / size_of(ordinal_type(sorting.key_type())), 4);
}

/// Integers that tie are the same, so their order cannot be seen.
bool needs_origins(const Sorting& sorting) {
  return sorting.gives_positions() || is_float(sorting.key_type());
}

class Network {
 public:
  Network(Emitter& emitter, const Sorting& sorting)
      : emitter_(emitter), sorting_(sorting), length_(sorting.length()) {
    const int slots = cpu_network_capacity(sorting) * emitter.group_size();
    const ScalarType type = ordinal_type(sorting.key_type());
    ordinals_ = emitter.shared(type, slots);
    if (needs_origins(sorting)) origins_ = emitter.shared(ScalarType::I32, slots);
    if (needs_origins(sorting) && !sorting.gives_positions())
      keys_ = emitter.shared(sorting.key_type(), slots);
  }

  void sort(Expr first_row) {
    const Expr row = first_row + emitter_.lane();
    const Value has_row = emitter_.below(row, sorting_.rows());
    emitter_.when(has_row,
                  [&] { emitter_.count(0, length_, 1, [&](Expr position) { load(row, position); }); });
    for_each_pair([&](Expr left, Expr right) { order(slot(left), slot(right)); });
    emitter_.when(has_row, [&] {
      emitter_.count(0, length_, 1, [&](Expr position) {
        sorting_.store(emitter_, row, position, result_in(slot(position)));
      });
    });
  }

  /// Gives lanes that never have a row something to compare.
  void clear() {
    emitter_.count(0, length_, 1, [&](Expr position) {
      emitter_.write(ordinals_, slot(position), emitter_.constant(ordinal_type(sorting_.key_type()), 0));
      if (origins_) emitter_.write(*origins_, slot(position), emitter_.constant(ScalarType::I32, 0));
    });
  }

 private:
  Expr slot(Expr position) const { return position * emitter_.group_size() + emitter_.lane(); }

  void load(Expr row, Expr position) const {
    const Value key = sorting_.key(emitter_, row, position);
    emitter_.write(ordinals_, slot(position), ordinal(key));
    if (origins_)
      emitter_.write(*origins_, slot(position), convert(ScalarType::I32, emitter_.lower(position)));
    if (keys_) emitter_.write(*keys_, slot(position), key);
  }

  Value result_in(Expr place) const {
    if (!origins_) {
      const Value number = emitter_.read(ordinals_, place);
      return number - ordinal(emitter_.constant(sorting_.key_type(), 0));
    }
    const Value origin = emitter_.read(*origins_, place);
    return keys_ ? emitter_.read(*keys_, slot(emitter_.as_index(origin))) : origin;
  }

  void order(Expr left, Expr right) const {
    const Value a = emitter_.read(ordinals_, left);
    const Value b = emitter_.read(ordinals_, right);
    emitter_.write(ordinals_, left, min(a, b));
    emitter_.write(ordinals_, right, max(a, b));
    if (!origins_) return;
    const Value from_a = emitter_.read(*origins_, left);
    const Value from_b = emitter_.read(*origins_, right);
    const Value exchanges = (b < a) | (equal(a, b) & (from_b < from_a));
    emitter_.write(*origins_, left, select(exchanges, from_b, from_a));
    emitter_.write(*origins_, right, select(exchanges, from_a, from_b));
  }

  /// The names are Knuth's.
  void for_each_pair(const std::function<void(Expr, Expr)>& visit) const {
    const Value length = emitter_.lower(length_);
    const Value half = (1 << emitter_.lower(apply(symbolic::AtomKind::CeilLog2, length_, 0))) >> 1;
    for_halves(half, half.like(1), [&](Value p) {
      for_halves(2 * half, 2 * p, [&](Value q) {
        const Value is_first = q > half;
        const Value d = select(is_first, p, q - p);
        const Value r = select(is_first, p.like(0), p);
        const ir::Variable count(p.like(0));
        Value i;
        emitter_.loop([&] { return (i = count.get() + (count.get() & -p) + r) < length - d; },
                      [&] {
                        visit(emitter_.bind(i), emitter_.bind(i + d));
                        count.set(count.get() + 1);
                      });
      });
    });
  }

  void for_halves(Value first, Value last, const std::function<void(Value)>& body) const {
    const ir::Variable current(first);
    emitter_.loop([&] { return current.get() >= last; },
                  [&] {
                    body(current.get());
                    current.set(current.get() >> 1);
                  });
  }

  Emitter& emitter_;
  const Sorting& sorting_;
  Expr length_;
  MemoryId ordinals_{};
  std::optional<MemoryId> origins_;
  /// In their first order, since a float's ordinal does not give its bits back.
  std::optional<MemoryId> keys_;
};

}  // namespace

int cpu_network_capacity(const Sorting& sorting) {
  const int item_bytes = 2 * size_of(ordinal_type(sorting.key_type())) + size_of(ScalarType::I32);
  return std::min(cpu_stack_bytes / (item_bytes * choose_lanes(sorting)), longest_row);
}

void add_cpu_network_sort(Schedule& schedule, const Sorting& sorting) {
  const int lanes = choose_lanes(sorting);
  const Expr rows_per_group = ceil_div(keys_per_group / lanes, max(sorting.length(), 1)) * lanes;
  Emitter emitter(sorting.context(), lanes);
  Network network(emitter, sorting);
  network.clear();
  const Expr first = emitter.group() * rows_per_group;
  emitter.count(first, emitter.lesser(first + rows_per_group, sorting.rows()), lanes,
                [&](Expr row) { network.sort(row); });
  schedule.launches.push_back(emitter.launch(ceil_div(sorting.rows(), rows_per_group)));
  schedule.description += fmt::format("a sorting network, on {} rows at once", lanes);
}

}  // namespace skel::schedule
