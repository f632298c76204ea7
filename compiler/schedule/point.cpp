#include "compiler/schedule/point.hpp"

#include "compiler/math/expand.hpp"

namespace skel::schedule {

using fusion::Term;
using fusion::TermKind;

Coordinates join(Coordinates outer, const Coordinates& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

Point::Point(Emitter& emitter, const Kernel& kernel, Coordinates coordinates)
    : emitter_(&emitter),
      kernel_(&kernel),
      substitution_(symbolic::Substitution::of_variables(std::move(coordinates))),
      values_(kernel.terms.size()) {}

Value Point::value(TermId id) {
  std::optional<Value>& known = values_[index_of(id)];
  if (!known || !emitter_->is_visible(*known)) known = build((*kernel_)[id]);
  return *known;
}

Value Point::build(const Term& term) {
  switch (term.kind) {
    case TermKind::Load: return emitter_->read(emitter_->input(term.array), at(term.index));
    case TermKind::Scalar: return emitter_->scalar(term.type, term.index);
    case TermKind::Index: return convert(term.type, emitter_->lower(at(term.index)));
    case TermKind::Choose:
    case TermKind::Replace: return build_choice(term);
    case TermKind::Result:
      throw CompileError("internal error: a reduction's result is used before it is known");
    case TermKind::Apply: break;
  }
  std::vector<Value> operands;
  operands.reserve(term.operands.size());
  for (const TermId operand : term.operands) operands.push_back(value(operand));
  const bool is_gpu = emitter_->context().target.backend != runtime::Backend::Cpu;
  return math::expand(term.op, term.type, operands, {term.math, is_gpu});
}

Value Point::build_choice(const Term& term) {
  if (term.bounds.empty()) return value(term.operands[0]);
  Value inside = emitter_->constant(ScalarType::Bool, true);
  for (const auto& [position, limit] : term.bounds) inside = inside & emitter_->within(at(position), limit);
  const auto side = [&](int k) { return [this, id = term.operands[k]] { return value(id); }; };
  if (term.kind == TermKind::Choose) return emitter_->choose(inside, term.type, side(0), side(1));
  // Outside the branch, later terms can share it. Inside, a chain of updates would double at every step.
  const Value base = value(term.operands[1]);
  if ((*kernel_)[term.operands[0]].kind == TermKind::Scalar)
    return select(inside, value(term.operands[0]), base);
  const ir::Variable result(base);
  emitter_->when(inside, [&] { result.set(value(term.operands[0])); });
  return result.get();
}

void Point::compute(std::span<const fusion::Store> stores) {
  for (const fusion::Store& store : stores) value(store.value);
}

void Point::store(std::span<const fusion::Store> stores, ir::Hint hint) {
  compute(stores);
  for (const fusion::Store& store : stores)
    emitter_->write(emitter_->output(store.array), at(store.index), value(store.value), hint);
}

}  // namespace skel::schedule
