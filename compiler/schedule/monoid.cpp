#include "compiler/schedule/monoid.hpp"

#include <algorithm>
#include <limits>

#include "compiler/graph/bins.hpp"
#include "compiler/schedule/binned.hpp"

namespace skel::schedule {
namespace {

using program::Reducer;

/// Extremes of floats are found among integer keys, which takes one quick instruction an element, and
/// orders zeros and NaN as the language does. CUDA has such an instruction for `float` itself.
ScalarType combining_type(Reducer reducer, ScalarType element, runtime::Backend backend) {
  if (backend == runtime::Backend::Cuda && element == ScalarType::F32 &&
      (reducer == Reducer::Min || reducer == Reducer::Max))
    return element;
  if (reducer == Reducer::Sum || reducer == Reducer::Prod || reducer == Reducer::Custom) return element;
  if (element == ScalarType::Bool) return ScalarType::U8;
  return is_float(element) ? scalar_type(TypeClass::Signed, size_of(element)) : element;
}

void extend(Tuple& tuple, const Tuple& more) { tuple.insert(tuple.end(), more.begin(), more.end()); }

Value extreme(ir::Builder& builder, ScalarType type, bool highest) {
  return with_type(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
      return builder.constant(type, highest ? Limits::infinity() : -Limits::infinity());
    else
      return builder.constant(type, highest ? Limits::max() : Limits::lowest());
  });
}

/// Turns a float's bits into an integer of the same order, and back.
Value flip_negative(Value bits) {
  const Value sign = bits >> (8 * size_of(bits.type()) - 1);
  return bits ^ (sign & extreme(bits.builder(), bits.type(), true));
}

/// How many keys of floats lie beyond that of an infinity, all of them NaN.
std::int64_t nan_keys(ScalarType key) { return (std::int64_t{1} << (size_of(key) == 4 ? 23 : 52)) - 1; }

/// Where no position is wanted, NaNs need not tie. The keys are then turned until those of both signs lie at
/// the winning end, which takes fewer instructions.
Value turned_key(Value bits, bool seeks_least) {
  const std::int64_t turn = seeks_least ? nan_keys(bits.type()) : -nan_keys(bits.type());
  return select(bits < 0, extreme(bits.builder(), bits.type(), true) + turn - bits, bits + turn);
}

Value plain_key(Value turned, bool seeks_least) {
  ir::Builder& builder = turned.builder();
  const std::int64_t turn = seeks_least ? nan_keys(turned.type()) : -nan_keys(turned.type());
  const Value winner = extreme(builder, turned.type(), !seeks_least);
  const Value infinity = winner + 2 * turn;
  return select(seeks_least ? turned < infinity : infinity < turned, winner, turned - turn);
}

}  // namespace

Tuple select(Value condition, Tuple a, const Tuple& b) {
  for (std::size_t k = 0; k < a.size(); ++k) a[k] = select(condition, a[k], b[k]);
  return a;
}

bool Monoid::Field::has_position() const { return reducer == Reducer::ArgMin || reducer == Reducer::ArgMax; }

bool Monoid::Field::seeks_least() const { return reducer == Reducer::Min || reducer == Reducer::ArgMin; }

Monoid::Monoid(Emitter& emitter, const Kernel& kernel, int phase) : emitter_(emitter), kernel_(kernel) {
  for (const fusion::Reduction& reduction : kernel.reductions)
    if (reduction.phase == phase) add_field(reduction);
}

Monoid::Monoid(Emitter& emitter, const Kernel& kernel, const fusion::Fold& fold)
    : emitter_(emitter), kernel_(kernel) {
  add_field(fold.reduction);
}

void Monoid::add_field(const fusion::Reduction& reduction) {
  const ScalarType element = kernel_[reduction.values.front()].type;
  fields_.push_back({&reduction, reduction.reducer, element,
                     combining_type(reduction.reducer, element, emitter_.context().target.backend), size_});
  Field& field = fields_.back();
  field.size = field.bins_floats() ? graph::bins::Format(element).words()
                                   : reduction.values.size() + (field.has_position() ? 1 : 0);
  size_ += field.size;
}

ScalarType Monoid::position_type() const {
  const Context& context = emitter_.context();
  return context.facts.holds(context.has_narrow_indices) ? ScalarType::I32 : ScalarType::I64;
}

Value Monoid::identity(const Field& field) const {
  if (field.reducer == Reducer::Sum) return emitter_.constant(field.type, 0);
  if (field.reducer == Reducer::Prod) return emitter_.constant(field.type, 1);
  return extreme(emitter_, field.type, field.seeks_least());
}

Tuple Monoid::identity() const {
  Tuple part;
  for (const Field& field : fields_) {
    if (field.reducer == Reducer::Custom)
      extend(part, Point(emitter_, kernel_, {}).values(field.source->combiner.identities));
    else if (field.reducer == Reducer::Binned)
      extend(part, binned::empty(emitter_, field.size));
    else
      part.push_back(identity(field));
    if (field.has_position()) part.push_back(extreme(emitter_, position_type(), true));
  }
  return part;
}

Value Monoid::key_of(const Field& field, Value element) const {
  if (!is_float(field.element) || is_float(field.type)) return convert(field.type, element);
  if (!field.has_position()) return turned_key(bit_cast(field.type, element), field.seeks_least());
  // The most extreme key is the key of a NaN.
  const Value winner = extreme(emitter_, field.type, !field.seeks_least());
  return select(not_equal(element, element), winner, flip_negative(bit_cast(field.type, element)));
}

Value Monoid::position_of(const Field& field, Point& point) const {
  return convert(position_type(), emitter_.lower(point.at(field.source->position)));
}

Tuple Monoid::lift(const Field& field, Point& point) const {
  Tuple elements = point.values(field.source->values);
  if (field.bins_floats()) return binned::add(binned::empty(emitter_, field.size), elements);
  elements[0] =
      field.reducer == Reducer::Binned ? convert(ScalarType::I32, elements[0]) : key_of(field, elements[0]);
  if (field.has_position()) elements.push_back(position_of(field, point));
  return elements;
}

Tuple Monoid::lift(Point& point) const {
  Tuple part;
  for (const Field& field : fields_) extend(part, lift(field, point));
  return part;
}

Tuple Monoid::lift_in_order(std::span<Point> points) const {
  Tuple part = lift(points.front());
  for (Point& point : points.subspan(1)) part = combine_in_order(part, lift(point));
  // Where floats have an extremum of their own, it is quicker to find that first, and then where it is.
  for (const Field& field : fields_) {
    if (!field.has_position() ||
        !is_float(combining_type(Reducer::Min, field.element, emitter_.context().target.backend)))
      continue;
    const TermId element = field.source->values.front();
    Value best = points.front().value(element);
    for (Point& point : points.subspan(1))
      best = field.seeks_least() ? min(best, point.value(element)) : max(best, point.value(element));
    Value position = position_of(field, points.back());
    for (auto point = points.rbegin() + 1; point != points.rend(); ++point) {
      const Value own = point->value(element);
      const Value is_best =
          equal(bit_cast(field.type, own), bit_cast(field.type, best)) | not_equal(own, own);
      position = select(is_best, position_of(field, *point), position);
    }
    part[field.first] = key_of(field, best);
    part[field.first + 1] = position;
  }
  return part;
}

void Monoid::Run::add(Point& point) {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const Field& field = monoid_->fields_[i];
    if (field.bins_floats())
      terms_[i].push_back(point.value(field.source->values.front()));
    else
      std::ranges::copy(monoid_->combine(field, field.of(part_), monoid_->lift(field, point)),
                        &part_[field.first]);
  }
}

Tuple Monoid::Run::part() const {
  Tuple part;
  for (std::size_t i = 0; i < terms_.size(); ++i)
    extend(part, binned::add(monoid_->fields_[i].of(part_), terms_[i]));
  return part;
}

bool Monoid::gains_from_runs() const { return std::ranges::any_of(fields_, &Field::bins_floats); }

Tuple Monoid::add(Tuple part, Point& point) const {
  Run run(*this, std::move(part));
  run.add(point);
  return run.part();
}

Tuple Monoid::combine(const Field& field, std::span<const Value> a, std::span<const Value> b) const {
  if (field.reducer == Reducer::Binned) return binned::merge(a, b);
  const Value x = a[0];
  const Value y = b[0];
  if (field.reducer == Reducer::Custom) {
    const fusion::Combiner& combiner = field.source->combiner;
    Point point(emitter_, kernel_, {});
    for (std::size_t k = 0; k < combiner.combined.size(); ++k) {
      point.provide(combiner.earlier[k], a[k]);
      point.provide(combiner.later[k], b[k]);
    }
    return point.values(combiner.combined);
  }
  if (field.has_position()) {
    const Value is_earlier = b[1] < a[1];
    const Value wins = (field.seeks_least() ? y < x : x < y) | (equal(x, y) & is_earlier);
    return {select(wins, y, x), select(wins, b[1], a[1])};
  }
  if (field.reducer == Reducer::Prod) return {x * y};
  if (field.reducer != Reducer::Sum) return {field.seeks_least() ? min(x, y) : max(x, y)};
  emitter_.allow_contraction(field.source->math == Math::fast);
  const Value sum = x + y;
  emitter_.allow_contraction(false);
  return {sum};
}

Tuple Monoid::combine(const Tuple& a, const Tuple& b) const {
  Tuple part;
  for (const Field& field : fields_) extend(part, combine(field, field.of(a), field.of(b)));
  return part;
}

Tuple Monoid::combine_in_order(const Tuple& a, const Tuple& b) const {
  Tuple part;
  for (const Field& field : fields_) {
    // No float has the identity's key. An integer may equal the identity, and must then win by its position.
    if (!field.has_position() || !is_float(field.element)) {
      extend(part, combine(field, field.of(a), field.of(b)));
      continue;
    }
    const std::size_t k = field.first;
    extend(part, select(field.seeks_least() ? b[k] < a[k] : a[k] < b[k], Tuple{b[k], b[k + 1]},
                        Tuple{a[k], a[k + 1]}));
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

Tuple Monoid::reduce_in_parts(Expr begin, Expr end, int span, const RangeAdder& add_range) const {
  const TupleArray total = TupleArray::variable(emitter_, empty_total());
  emitter_.count(begin, end, span, [&](Expr first) {
    const TupleArray part = TupleArray::variable(emitter_, identity());
    add_range(first, emitter_.lesser(first + span, end), part);
    total.set(accumulate(total.get(), part.get()));
  });
  return settle(total.get());
}

Tuple Monoid::finish(const Field& field, const Tuple& part) const {
  const auto first = part.begin() + static_cast<std::ptrdiff_t>(field.first);
  if (field.reducer == Reducer::Custom) return {first, first + std::ssize(field.source->values)};
  if (field.reducer == Reducer::Binned) {
    Tuple words(first, first + static_cast<std::ptrdiff_t>(field.size));
    words[0] = convert(ScalarType::I64, words[0]);
    return words;
  }
  if (field.has_position()) return {convert(ScalarType::I64, first[1])};
  const bool is_key = is_float(field.element) && !is_float(field.type);
  return {is_key ? bit_cast(field.element, flip_negative(plain_key(*first, field.seeks_least())))
                 : convert(field.element, *first)};
}

Tuple Monoid::finish(const Tuple& part) const {
  Tuple results;
  for (const Field& field : fields_) extend(results, finish(field, part));
  return results;
}

void Monoid::provide_results(Point& point, const Tuple& part) const {
  for (std::size_t i = 0; i < kernel_.terms.size(); ++i) {
    const fusion::Term& term = kernel_.terms[i];
    if (term.kind != fusion::TermKind::Result) continue;
    const auto field =
        std::ranges::find(fields_, &kernel_.reductions[term.index.constant_term()], &Field::source);
    if (field != fields_.end()) point.provide(static_cast<TermId>(i), finish(*field, part)[term.component]);
  }
}

void Monoid::store_results(const Tuple& part, const Coordinates& kept) const {
  Point point(emitter_, kernel_, kept);
  provide_results(point, part);
  point.store(kernel_.results);
}

int part_bytes(const Kernel& kernel, const Context& context) {
  Emitter discarded(context, 1);
  int bytes = 0;
  for (const Value value : Monoid(discarded, kernel).identity()) bytes += size_of(value.type());
  return bytes;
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

std::vector<TupleArray> TupleArray::variables(Emitter& emitter, const Tuple& initial, std::size_t count) {
  std::vector<TupleArray> all;
  while (all.size() < count) all.push_back(variable(emitter, initial));
  return all;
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

std::vector<Tuple> TupleArray::get_vector(Expr index, int width) const {
  if (width == 1) return {get(index)};
  const auto [base, offset] = emitter_->address(index);
  std::vector<Tuple> tuples(width);
  for (const ir::MemoryId memory : memories_)
    for (auto tuple = tuples.begin(); const Value value : emitter_->load_vector(memory, base, offset, width))
      tuple++->push_back(value);
  return tuples;
}

void TupleArray::set_vector(std::span<const Tuple> tuples, Expr index) const {
  const auto [base, offset] = emitter_->address(index);
  for (std::size_t k = 0; k < memories_.size(); ++k) {
    std::vector<Value> values(tuples.size());
    std::ranges::transform(tuples, values.begin(), [&](const Tuple& tuple) { return tuple[k]; });
    emitter_->store_vector(memories_[k], base, offset, values);
  }
}

}  // namespace skel::schedule
