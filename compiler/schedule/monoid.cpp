#include "compiler/schedule/monoid.hpp"

#include <limits>

namespace skel::schedule {
namespace {

using program::Reducer;

/// Extremes of floats are found among integer keys, which takes one quick instruction an element, and
/// orders zeros and NaN as the language does.
ScalarType combining_type(Reducer reducer, ScalarType element) {
  if (reducer == Reducer::Sum || reducer == Reducer::Prod) return element;
  if (element == ScalarType::Bool) return ScalarType::U8;
  return is_float(element) ? scalar_type(TypeClass::Signed, size_of(element)) : element;
}

Value extreme(ir::Builder& builder, ScalarType type, bool highest) {
  return with_type(type, [&]<class T>(T) {
    return builder.constant(type, highest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest());
  });
}

/// Turns a float's bits into an integer of the same order, and back.
Value flip_negative(Value bits) {
  const Value sign = bits >> (8 * size_of(bits.type()) - 1);
  return bits ^ (sign & extreme(bits.builder(), bits.type(), true));
}

}  // namespace

bool Monoid::Field::has_position() const { return reducer == Reducer::ArgMin || reducer == Reducer::ArgMax; }

bool Monoid::Field::seeks_least() const { return reducer == Reducer::Min || reducer == Reducer::ArgMin; }

Monoid::Monoid(Emitter& emitter, const Kernel& kernel) : emitter_(emitter), kernel_(kernel) {
  for (const fusion::Reduction& reduction : kernel.reductions) {
    const ScalarType element = kernel[reduction.value].type;
    fields_.push_back({reduction.reducer, element, combining_type(reduction.reducer, element), size_});
    size_ += fields_.back().has_position() ? 2 : 1;
  }
}

Value Monoid::identity(const Field& field) const {
  if (field.reducer == Reducer::Sum) return emitter_.constant(field.type, 0);
  if (field.reducer == Reducer::Prod) return emitter_.constant(field.type, 1);
  return extreme(emitter_, field.type, field.seeks_least());
}

Tuple Monoid::identity() const {
  Tuple part;
  for (const Field& field : fields_) {
    part.push_back(identity(field));
    if (field.has_position()) part.push_back(extreme(emitter_, emitter_.index_type(), true));
  }
  return part;
}

Tuple Monoid::lift(Point& point) const {
  Tuple part;
  for (auto reduction = kernel_.reductions.begin(); const Field& field : fields_) {
    const Value element = point.value(reduction->value);
    if (is_float(field.element) && !is_float(field.type)) {
      // The most extreme key is the key of a NaN.
      const Value winner = extreme(emitter_, field.type, !field.seeks_least());
      part.push_back(
          select(not_equal(element, element), winner, flip_negative(bit_cast(field.type, element))));
    } else {
      part.push_back(convert(field.type, element));
    }
    if (field.has_position()) part.push_back(emitter_.lower(point.at(reduction->position)));
    ++reduction;
  }
  return part;
}

Tuple Monoid::combine(const Tuple& a, const Tuple& b) const {
  Tuple part;
  for (const Field& field : fields_) {
    const Value x = a[field.first];
    const Value y = b[field.first];
    if (field.has_position()) {
      const Value is_earlier = b[field.first + 1] < a[field.first + 1];
      const Value wins = (field.seeks_least() ? y < x : x < y) | (equal(x, y) & is_earlier);
      part.push_back(select(wins, y, x));
      part.push_back(select(wins, b[field.first + 1], a[field.first + 1]));
    } else if (field.reducer == Reducer::Sum || field.reducer == Reducer::Prod) {
      part.push_back(field.reducer == Reducer::Sum ? x + y : x * y);
    } else {
      part.push_back(field.seeks_least() ? min(x, y) : max(x, y));
    }
  }
  return part;
}

Tuple Monoid::empty_total() const {
  Tuple total = identity();
  for (const Field& field : fields_)
    if (field.is_compensated()) total.push_back(identity(field));
  return total;
}

Tuple Monoid::accumulate(const Tuple& total, const Tuple& part) const {
  Tuple result = combine(total, part);
  for (const Field& field : fields_) {
    if (!field.is_compensated()) continue;
    const Value addend = part[field.first] - total[result.size()];
    const Value sum = result[field.first] = total[field.first] + addend;
    const Value lost = (sum - total[field.first]) - addend;
    // An infinite sum must stay infinite rather than meet a NaN here.
    const Value is_finite = unary(ir::Opcode::Abs, lost) < std::numeric_limits<double>::infinity();
    result.push_back(select(is_finite, lost, lost.like(0)));
  }
  return result;
}

Tuple Monoid::settle(Tuple total) const {
  total.resize(size_);
  return total;
}

void Monoid::store_results(const Tuple& part, const Coordinates& kept) const {
  Point point(emitter_, kernel_, kept);
  for (std::size_t i = 0; i < kernel_.terms.size(); ++i) {
    const fusion::Term& term = kernel_.terms[i];
    if (term.kind != fusion::TermKind::Result) continue;
    const Field& field = fields_[term.index.constant_term()];
    const Value value = part[field.first + (field.has_position() ? 1 : 0)];
    const bool is_key = is_float(term.type) && !is_float(field.type);
    point.provide(static_cast<TermId>(i),
                  is_key ? bit_cast(term.type, flip_negative(value)) : convert(term.type, value));
  }
  point.store(kernel_.results);
}

TupleArray::TupleArray(Emitter& emitter, const Tuple& example, ir::Space space, std::int64_t length)
    : emitter_(&emitter) {
  for (const Value value : example) memories_.push_back(emitter.declare({space, value.type(), length}));
}

TupleArray TupleArray::variable(Emitter& emitter, const Tuple& initial) {
  TupleArray array(emitter, initial, ir::Space::Private, 1);
  array.set(initial);
  return array;
}

Tuple TupleArray::get(Expr index) const {
  Tuple tuple;
  for (const ir::MemoryId memory : memories_) tuple.push_back(emitter_->read(memory, index));
  return tuple;
}

void TupleArray::set(const Tuple& tuple, Expr index) const {
  for (auto value = tuple.begin(); const ir::MemoryId memory : memories_)
    emitter_->write(memory, index, *value++);
}

}  // namespace skel::schedule
