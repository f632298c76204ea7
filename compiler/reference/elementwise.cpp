#include "compiler/reference/elementwise.hpp"

#include "compiler/reference/arithmetic.hpp"

namespace skel::reference {
namespace {

void cast(Column& column, ScalarType from, ScalarType to) {
  with_type(from, [&]<class From>(From) {
    with_type(to, [&]<class To>(To) {
      for (Element& element : column) element.bits = to_bits(convert<To>(from_bits<From>(element.bits)));
    });
  });
}

/// The side that is not chosen spoils nothing.
Element choose(Element condition, Element if_true, Element if_false) {
  const Element chosen = condition.bits != 0 ? if_true : if_false;
  return {chosen.bits, chosen.is_spoiled || condition.is_spoiled};
}

/// Puts the results in `a`. If the operation is not an exact one, changes nothing and returns false.
bool try_exact(Op op, ScalarType type, Column& a, const Column& b, const Column& c) {
  return with_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      const auto result =
          compute_exact(op, from_bits<T>(a[i].bits), from_bits<T>(b[i].bits), from_bits<T>(c[i].bits));
      if (!result) return false;
      a[i].bits = *result;
    }
    return true;
  });
}

}  // namespace

void MapInterpreter::run(const graph::Node& node, std::span<const Column* const> operands, Column& result) {
  auto operand = operands.begin();
  auto scalar = node.scalars.begin();
  std::size_t depth = 0;
  for (const TapeEntry entry : node.tape->entries) {
    const int arity = info(entry.op).arity;
    depth -= arity;
    if (depth == stack_.size()) stack_.emplace_back();
    StackEntry& top = stack_[depth];
    if (entry.op == Op::Scalar) {
      top.column.assign(operands.front()->size(), {*scalar++});
    } else if (entry.op == Op::Array) {
      top.column = **operand++;
    } else {
      apply(entry, std::span(stack_).subspan(depth, arity));
    }
    top.type = entry.type;
    ++depth;
  }
  result.swap(stack_.front().column);
}

void MapInterpreter::apply(TapeEntry entry, std::span<StackEntry> operands) {
  const ScalarType type = operands.front().type;
  Column& a = operands.front().column;
  Column& b = operands[operands.size() / 2].column;
  const Column& c = operands.back().column;
  switch (entry.op) {
    case Op::BitCast: break;
    case Op::Cast: cast(a, type, entry.type); break;
    case Op::Select:
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = choose(a[i], b[i], c[i]);
      break;
    default:
      if (type == ScalarType::Bool && (entry.op == Op::And || entry.op == Op::Or))
        for (std::size_t i = 0; i < a.size(); ++i)
          b[i].is_spoiled &= (a[i].bits != 0) == (entry.op == Op::And);
      if (!try_exact(entry.op, type, a, b, c)) approximate(entry.op, type, a, b);
      for (std::size_t i = 0; i < a.size(); ++i) a[i].is_spoiled |= b[i].is_spoiled || c[i].is_spoiled;
  }
}

void MapInterpreter::approximate(Op op, ScalarType type, Column& a, const Column& b) {
  math::Evaluator& evaluator = evaluators_.try_emplace({op, type}, op, type).first->second;
  for (std::size_t i = 0; i < a.size(); ++i)
    a[i].bits = info(op).arity == 1 ? evaluator(a[i].bits) : evaluator(a[i].bits, b[i].bits);
}

}  // namespace skel::reference
