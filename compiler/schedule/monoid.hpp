#pragma once

#include <vector>

#include "compiler/schedule/point.hpp"

namespace skel::schedule {

using Tuple = std::vector<Value>;
class TupleArray;

Tuple select(Value condition, Tuple a, const Tuple& b);

/// Several reductions as one associative operation on a tuple. It is commutative too, but for a custom scan.
///
/// There are two levels. A *part* takes a short run of elements, at one operation each. A *total* takes any
/// number of parts: it is a part followed by a Kahan compensation for each float sum, so that the error
/// does not grow with the length.
class Monoid {
 public:
  /// The kernel's reductions of one phase.
  Monoid(Emitter& emitter, const Kernel& kernel, int phase = 0);
  Monoid(Emitter& emitter, const Kernel& kernel, const fusion::Fold& fold);

  Tuple identity() const;
  /// The part for the one element at `point`.
  Tuple lift(Point& point) const;
  /// `a` is the earlier.
  Tuple combine(const Tuple& a, const Tuple& b) const;
  /// The same where all of `b`'s elements come after `a`'s in the operand, which settles ties at no cost.
  Tuple combine_in_order(const Tuple& a, const Tuple& b) const;

  /// The part for the elements at `points`, which are in the operand's order.
  Tuple lift_in_order(std::span<Point> points) const;

  /// Adds elements to a part, in order, in straight-line code.
  class Run {
   public:
    Run(const Monoid& monoid, Tuple part)
        : monoid_(&monoid), part_(std::move(part)), terms_(monoid.fields_.size()) {}

    void add(Point& point);
    Tuple part() const;

   private:
    const Monoid* monoid_;
    Tuple part_;
    /// For each field, the terms of a binned sum, which are added all at once.
    std::vector<Tuple> terms_;
  };
  /// Whether a long run costs much less than as many short ones.
  bool gains_from_runs() const;
  /// A run of one.
  Tuple add(Tuple part, Point& point) const;

  Tuple empty_total() const;
  Tuple accumulate(const Tuple& total, const Tuple& part) const;
  Tuple settle(Tuple total) const;

  /// Adds positions [begin, end) to a part.
  using RangeAdder = std::function<void(Expr begin, Expr end, const TupleArray& part)>;
  /// The settled total of [begin, end), taken in parts of `span` positions.
  Tuple reduce_in_parts(Expr begin, Expr end, int span, const RangeAdder& add_range) const;

  /// The reductions' results, one after another, in their own types.
  Tuple finish(const Tuple& part) const;
  /// Gives the point the `Result` terms of these reductions.
  void provide_results(Point& point, const Tuple& part) const;
  /// Stores the kernel's results at a position on its other axes.
  void store_results(const Tuple& part, const Coordinates& kept) const;

 private:
  /// One reduction's elements of the tuple: a value, and for `ArgMin` and `ArgMax` then a position.
  /// A custom one has all its values, and a binned one all its words.
  struct Field {
    const fusion::Reduction* source;
    program::Reducer reducer;
    /// The type of the elements, and the one in which they are combined.
    ScalarType element;
    ScalarType type;
    std::size_t first;
    std::size_t size;

    std::span<const Value> of(const Tuple& part) const { return std::span(part).subspan(first, size); }
    bool bins_floats() const { return reducer == program::Reducer::Binned && is_float(element); }
    bool has_position() const;
    bool seeks_least() const;
    bool is_compensated() const { return reducer == program::Reducer::Sum && is_float(type); }
  };

  void add_field(const fusion::Reduction& reduction);
  ScalarType position_type() const;
  Value identity(const Field& field) const;
  Tuple lift(const Field& field, Point& point) const;
  Value key_of(const Field& field, Value element) const;
  Value position_of(const Field& field, Point& point) const;
  Tuple combine(const Field& field, std::span<const Value> a, std::span<const Value> b) const;
  Tuple finish(const Field& field, const Tuple& part) const;

  Emitter& emitter_;
  const Kernel& kernel_;
  std::vector<Field> fields_;
  std::size_t size_ = 0;
};

/// The size of a part of the kernel's reductions.
int part_bytes(const Kernel& kernel, const Context& context);

/// Tuples in memory, with an array for each of their elements.
class TupleArray {
 public:
  TupleArray(Emitter& emitter, std::vector<ir::MemoryId> memories)
      : emitter_(&emitter), memories_(std::move(memories)) {}
  /// In shared or private memory, for tuples with the types of `example`.
  TupleArray(Emitter& emitter, const Tuple& example, ir::Space space, std::int64_t length);
  /// A lane's own single tuple, which starts as `initial`.
  static TupleArray variable(Emitter& emitter, const Tuple& initial);
  static std::vector<TupleArray> variables(Emitter& emitter, const Tuple& initial, std::size_t count);

  Tuple get(Expr index = 0) const;
  void set(const Tuple& tuple, Expr index = 0) const;
  /// Consecutive tuples, in one aligned access for each of their elements.
  std::vector<Tuple> get_vector(Expr index, int width) const;
  void set_vector(std::span<const Tuple> tuples, Expr index) const;

 private:
  Emitter* emitter_;
  std::vector<ir::MemoryId> memories_;
};

}  // namespace skel::schedule
