#include "compiler/schedule/point.hpp"

#include <algorithm>

#include "compiler/math/expand.hpp"
#include "compiler/schedule/loops.hpp"

namespace skel::schedule {

using fusion::Term;
using fusion::TermKind;

Coordinates join(Coordinates outer, const Coordinates& inner) {
  outer.insert(outer.end(), inner.begin(), inner.end());
  return outer;
}

Expr flat_position(const Kernel& kernel, symbolic::Algebra& algebra) {
  Coordinates variables;
  while (variables.size() < kernel.axes.size()) variables.push_back(algebra.variable(std::ssize(variables)));
  return flatten(variables, kernel.extents());
}

Point::Point(Emitter& emitter, const Kernel& kernel, Coordinates coordinates)
    : emitter_(&emitter),
      kernel_(&kernel),
      coordinates_(coordinates),
      substitution_(symbolic::Substitution::of_variables(std::move(coordinates))),
      values_(kernel.terms.size()) {}

Expr Point::at(Expr expr) {
  if (!expr.is_indirect()) return substitution_(expr);
  // Nothing is kept, because a datum's value lasts only as long as its branch or loop.
  return symbolic::Substitution([this](const symbolic::Atom& atom, Expr a, Expr b) -> std::optional<Expr> {
    if (atom.kind == symbolic::AtomKind::Datum)
      return emitter_->bind(value(static_cast<TermId>(b.constant_term())));
    if (atom.kind != symbolic::AtomKind::Variable) return std::nullopt;
    // A datum may name axes that its value does not need, and that a point for results lacks.
    return a.constant_term() < std::ssize(coordinates_) ? coordinates_[a.constant_term()] : 0;
  })(expr);
}

Value Point::value(TermId id) {
  std::optional<Value>& known = values_[index_of(id)];
  if (!known || !emitter_->is_visible(*known)) known = build(id);
  return *known;
}

std::vector<Value> Point::values(std::span<const TermId> ids) {
  std::vector<Value> all;
  all.reserve(ids.size());
  for (const TermId id : ids) all.push_back(value(id));
  return all;
}

void Point::provide(TermId first, std::span<const Value> values) {
  std::ranges::copy(values, &values_[index_of(first)]);
}

void Point::bind(std::span<const TermId> variables, const std::vector<Value>& values) {
  const std::vector<bool> is_affected = terms_affected_by(*kernel_, variables);
  for (std::size_t i = 0; i < values_.size(); ++i)
    if (is_affected[i]) values_[i].reset();
  for (std::size_t k = 0; k < variables.size(); ++k) provide(variables[k], values[k]);
}

Value Point::build(TermId id) {
  const Term& term = (*kernel_)[id];
  switch (term.kind) {
    case TermKind::Load: return build_load(term);
    case TermKind::Scalar: return emitter_->scalar(term.type, term.index);
    case TermKind::Index: return convert(term.type, emitter_->lower(at(term.index)));
    case TermKind::Choose:
    case TermKind::Replace: return build_choice(term);
    case TermKind::Position: return build_position(term);
    case TermKind::Loop:
    case TermKind::Fold: {
      const Tuple tuple = (term.kind == TermKind::Loop ? emit_loop : emit_fold)(*this, term);
      provide(static_cast<TermId>(index_of(id) - term.component), tuple);
      return tuple[term.component];
    }
    case TermKind::Call: {
      const std::vector<Value> results = emitter_->call(
          *term.callee, values(term.operands), term.math == Math::fast ? ir::Hint::Contract : ir::Hint::None);
      provide(static_cast<TermId>(index_of(id) - term.component), results);
      return results[term.component];
    }
    case TermKind::Whole: return emitter_->base(emitter_->input(term.array));
    case TermKind::Result:
    case TermKind::Variable: throw CompileError("internal error: a value is used before it is known");
    case TermKind::Apply: break;
  }
  const std::vector<Value> operands = values(term.operands);
  const bool is_gpu = emitter_->context().target.backend != runtime::Backend::Cpu;
  return math::expand(term.op, term.type, operands, {term.math, is_gpu});
}

Value Point::build_load(const Term& term) {
  const Expr index = at(term.index);
  const auto read = [&](Expr where) { return emitter_->read(emitter_->input(term.array), where); };
  if (emitter_->context().target.backend != runtime::Backend::Cpu) return read(index);
  // Only the few lanes on which a border acts need a gather.
  const std::int64_t lane = atoms_of(emitter_->lane()).front()->a.constant_term();
  Value inside = emitter_->constant(ScalarType::Bool, true);
  const Expr plain =
      symbolic::Substitution([&](const symbolic::Atom& atom, Expr a, Expr b) -> std::optional<Expr> {
        const std::optional<Expr> step = atom.is_border() ? stride(a, lane) : std::nullopt;
        if (step != Expr(1) && step != Expr(-1)) return std::nullopt;
        inside = inside & emitter_->within(a, b);
        return a;
      })(index);
  const std::optional<Expr> step = plain == index ? std::nullopt : stride(plain, lane);
  if (step != Expr(1) && step != Expr(-1)) return read(index);
  return emitter_->choose(inside, term.type, [&] { return read(plain); }, [&] { return read(index); });
}

Value Point::build_position(const Term& term) {
  const Value wanted = value(term.operands[0]);
  const ScalarType index_type = emitter_->index_type();
  // As unsigned numbers, negative ones are too large.
  const ScalarType type =
      scalar_type(TypeClass::Unsigned, std::max(size_of(wanted.type()), size_of(index_type)));
  return convert(index_type, min(convert(type, wanted), convert(type, emitter_->lower(term.index - 1))));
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
