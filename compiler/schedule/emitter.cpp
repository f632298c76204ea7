#include "compiler/schedule/emitter.hpp"

#include <algorithm>

#include "compiler/symbolic/analysis.hpp"

namespace skel::schedule {
namespace {

using ir::Opcode;
using symbolic::AtomKind;

/// On the CPU, 64-bit indices cost nothing, and let the vectoriser see which lanes are consecutive.
ScalarType choose_index_type(const Context& context) {
  const bool is_gpu = context.target.backend != runtime::Backend::Cpu;
  return is_gpu && context.facts.holds(context.has_narrow_indices) ? ScalarType::I32 : ScalarType::I64;
}

}  // namespace

Emitter::Emitter(const Context& context, int group_size)
    : context_(context), group_size_(group_size), index_type_(choose_index_type(context)) {
  group_ = bind(emit(Opcode::GroupId, index_type_));
  lane_ = bind(emit(Opcode::LaneId, index_type_));
}

Expr Emitter::bind(Value value) {
  if (const std::optional<Bits> bits = value.constant())
    return index_type_ == ScalarType::I32 ? from_bits<std::int32_t>(*bits) : from_bits<std::int64_t>(*bits);
  variables_.push_back(value);
  return context_.algebra.variable(std::ssize(variables_) - 1);
}

Value Emitter::argument(ScalarType type, Expr uniform) {
  if (uniform.is_constant()) return constant(type, uniform.constant_term());
  const auto number = std::ranges::find(values_, uniform) - values_.begin();
  if (number == std::ssize(values_)) values_.push_back(uniform);
  return emit(Opcode::Parameter, type, {}, number);
}

Value Emitter::scalar(ScalarType type, Expr bits) {
  if (bits.is_constant()) return this->bits(type, bits.constant_term());
  if (is_complex(type)) return make_complex(scalar(part_type(type), bits), constant(part_type(type), 0));
  return from_word(type, argument(unsigned_like(type), bits));
}

Value Emitter::lower(Expr expr) {
  const symbolic::Separated parts = symbolic::separate({expr.sum(), 0});
  Value total = argument(index_type_, parts.uniform);
  for (const symbolic::VaryingTerm& term : parts.terms) {
    Value value = argument(index_type_, term.coefficient);
    for (const symbolic::Atom* factor : term.factors) value = value * lower(*factor);
    total = total + value;
  }
  return total + expr.constant_term();
}

Value Emitter::lower(const symbolic::Atom& atom) {
  if (atom.kind == AtomKind::Variable) return variables_[atom.a.constant_term()];
  if (const auto found = atoms_.find(&atom); found != atoms_.end() && is_visible(found->second))
    return found->second;
  Value value = lower(atom.a);
  if (atom.kind == AtomKind::Div) {
    value = divide(value, atom.b);
  } else if (atom.kind == AtomKind::Clamp) {
    value = max(min(value, lower(atom.b - 1)), 0);
  } else if (atom.kind == AtomKind::Wrap) {
    // Complementing a negative position makes it count backward from the end.
    const Value sign = value >> (8 * size_of(index_type_) - 1);
    value = (remainder(value ^ sign, atom.b) ^ sign) + (lower(atom.b) & sign);
  } else {
    const Expr period = max(2 * atom.b - 2, 1);
    const Value phase = remainder(unary(Opcode::Abs, value), period);
    value = min(phase, lower(period) - phase);
  }
  return atoms_[&atom] = value;
}

/// Follows Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994). Dividends
/// have a spare bit, so the multiplier always fits, and the host computes it.
Value Emitter::divide(Value dividend, Expr divisor) {
  const ScalarType type =
      context_.facts.holds(context_.has_narrow_indices) ? ScalarType::U32 : ScalarType::U64;
  const Value word = convert(type, dividend);
  if (divisor.is_constant()) return convert(index_type_, word / std::max<std::int64_t>(divisor.hint(), 1));
  const Value multiplier = argument(type, apply(AtomKind::Reciprocal, divisor, 8 * size_of(type)));
  const Value shift = argument(type, apply(AtomKind::CeilLog2, divisor, 0));
  return convert(index_type_, binary(Opcode::MulHigh, word << 1, multiplier) >> shift);
}

Value Emitter::within(Expr position, Expr limit) {
  const ScalarType type = unsigned_like(index_type_);
  return convert(type, lower(position)) < convert(type, lower(limit));
}

void Emitter::count(Expr begin, Expr end, Expr step, const std::function<void(Expr)>& body) {
  for_range(lower(begin), lower(end), lower(step), [&](Value counter) { body(bind(counter)); });
}

ir::MemoryId Emitter::buffer(BufferName name, ir::Space space, ScalarType type) {
  const auto number = std::ranges::find(buffers_, name) - buffers_.begin();
  if (number == std::ssize(buffers_)) {
    buffers_.push_back(name);
    buffer_memories_.push_back(declare({space, type}));
  }
  return buffer_memories_[number];
}

ir::MemoryId Emitter::lane_slots(ScalarType type, std::size_t number) {
  const auto [position, is_new] = lane_slots_.try_emplace({type, number});
  if (is_new) position->second = shared(type, group_size_);
  return position->second;
}

Value Emitter::read(ir::MemoryId memory, Expr index) {
  const Address place = address(index);
  return load(memory, place.index, place.offset);
}

void Emitter::write(ir::MemoryId memory, Expr index, Value value, ir::Hint hint) {
  const Address place = address(index);
  store(memory, place.index, value, place.offset, hint);
}

Launch Emitter::launch(Expr groups) {
  ir::Function kernel = finish();
  kernel.group_size = group_size_;
  kernel.value_count = static_cast<int>(values_.size());
  return {std::move(kernel), groups, std::move(buffers_), std::move(values_)};
}

}  // namespace skel::schedule
