#include "compiler/schedule/sort/sorting.hpp"

namespace skel::schedule {
namespace {

constexpr int most_cheap_work = 16;

Bits sign_bit(ScalarType type) { return Bits{1} << (8 * size_of(type) - 1); }

}  // namespace

Sorting::Sorting(const Kernel& kernel, const Context& context)
    : kernel_(&kernel), context_(&context), rows_(product(kernel.extents(false))) {}

Sorting Sorting::only_if(Expr condition) const {
  Sorting some = *this;
  some.rows_ *= condition;
  return some;
}

bool Sorting::has_cheap_keys() const { return kernel_->work() <= most_cheap_work; }

std::optional<NodeId> Sorting::dense_keys() const {
  const fusion::Term& term = (*kernel_)[key_term()];
  if (term.kind != fusion::TermKind::Load || !is_dense(term.index)) return std::nullopt;
  return term.array;
}

bool Sorting::is_dense(Expr index) const {
  Coordinates axes;
  while (axes.size() < kernel_->axes.size()) axes.push_back(context_->algebra.variable(std::ssize(axes)));
  const symbolic::Separated excess = separate(index - flatten(axes, kernel_->extents()));
  Expr vanishes = equal(excess.uniform, 0);
  for (const symbolic::VaryingTerm& term : excess.terms) vanishes *= equal(term.coefficient, 0);
  return context_->facts.holds(vanishes);
}

Point Sorting::point(Emitter& emitter, Expr row, Expr position) const {
  return {emitter, *kernel_, join(unflatten(row, kernel_->extents(false)), {position})};
}

Value Sorting::key(Emitter& emitter, Expr row, Expr position) const {
  return point(emitter, row, position).value(key_term());
}

void Sorting::store(Emitter& emitter, Expr row, Expr position, Value value) const {
  emitter.write(emitter.output(result()), point(emitter, row, position).at(kernel_->stores.front().index),
                convert(context_->program[result()].type, value));
}

int ordinal_bits(ScalarType key_type) { return key_type == ScalarType::Bool ? 1 : 8 * size_of(key_type); }

ScalarType ordinal_type(ScalarType key_type) {
  return size_of(key_type) == 8 ? ScalarType::U64 : ScalarType::U32;
}

Value ordinal(Value key) {
  const ScalarType type = ordinal_type(key.type());
  const Bits sign = sign_bit(key.type());
  if (!is_float(key.type())) return convert(type, key) + (is_signed(key.type()) ? sign : 0);
  const Value bits = bit_cast(type, key);
  return select(equal(key, key), select(bits < sign, bits ^ sign, -bits), bits.like(~Bits{0}));
}

Value last_key(ir::Builder& builder, ScalarType type) {
  if (type == ScalarType::Bool) return builder.constant(type, true);
  const Bits sign = sign_bit(type);
  return builder.bits(type, is_unsigned(type) ? sign | (sign - 1) : sign - 1);
}

}  // namespace skel::schedule
