#pragma once

#include "compiler/schedule/scratch.hpp"
#include "compiler/schedule/sort/sorting.hpp"

namespace skel::schedule {

/// A key on the move, with the position where it began if the sort gives those.
struct Item {
  Value key;
  std::optional<Value> origin;
};

class ItemVariable {
 public:
  explicit ItemVariable(const Item& item) : key_(item.key) {
    if (item.origin) origin_.emplace(*item.origin);
  }
  Item get() const { return {key_.get(), origin_ ? std::optional(origin_->get()) : std::nullopt}; }
  void set(const Item& item) const {
    key_.set(item.key);
    if (origin_ && item.origin) origin_->set(*item.origin);
  }

 private:
  ir::Variable key_;
  std::optional<ir::Variable> origin_;
};

/// One pass of a radix sort through memory, which moves the items stably into the order of one digit.
///
/// Passes differ only in their arguments wherever they can, so that they are compiled once. That is why the
/// first stores computed keys as it counts them, rather than computing them again to move them.
class RadixPass {
 public:
  /// The passes, from the lowest digit. They take turns between the result and buffers added to `schedule`.
  static std::vector<RadixPass> plan(Schedule& schedule, const Sorting& sorting, int digit_bits);

  const Sorting& sorting() const { return *sorting_; }
  /// Holds any position in a row, and the row's length.
  ScalarType position_type() const { return position_type_; }
  /// As an `i32`.
  Value digit(Emitter& emitter, Value key) const;

  /// Whether counting runs the kernel's body, and whether moving runs its store.
  bool computes_keys() const { return computes_keys_; }
  bool stores_result() const { return !to_.keys && !to_.origins; }

  /// Counting takes each key once, and then keeps it.
  Value take_key(Emitter& emitter, Expr row, Expr position) const;
  void keep_key(Emitter& emitter, Expr row, Expr position, Value key) const;

  Value read_key(Emitter& emitter, Expr row, Expr position) const;
  std::optional<Value> read_origin(Emitter& emitter, Expr row, Expr position) const;
  Item read(Emitter& emitter, Expr row, Expr position) const {
    return {read_key(emitter, row, position), read_origin(emitter, row, position)};
  }
  void write(Emitter& emitter, Expr row, Expr position, const Item& item) const;
  /// CPU only: prepares for a `write`. The position is the same in every lane, and may be beyond the row.
  void prefetch(Emitter& emitter, Expr row, Expr position) const;

 private:
  /// Each holds one row after another.
  struct Buffers {
    std::optional<BufferName> keys;
    std::optional<BufferName> origins;
  };

  Expr index(Expr row, Expr position) const { return row * sorting_->length() + position; }

  const Sorting* sorting_ = nullptr;
  ScalarType position_type_{};
  int digit_bits_ = 0;
  Expr shift_;
  bool computes_keys_ = false;
  Buffers from_;
  Buffers to_;
};

/// A group's items, in shared memory.
class SharedItems {
 public:
  SharedItems(Emitter& emitter, int length, ScalarType key_type, std::optional<ScalarType> origin_type);
  SharedItems(Emitter& emitter, int length, const RadixPass& pass);

  static int item_bytes(const RadixPass& pass);

  Item read(Expr slot) const;
  void write(Expr slot, const Item& item) const;

 private:
  Emitter& emitter_;
  ir::MemoryId keys_;
  std::optional<ir::MemoryId> origins_;
};

}  // namespace skel::schedule
