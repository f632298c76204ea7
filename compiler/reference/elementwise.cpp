#include "compiler/reference/elementwise.hpp"

#include "compiler/reference/arithmetic.hpp"
#include "compiler/reference/conversions.hpp"

namespace skel::reference {
namespace {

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

/// The same for complex operands.
bool try_exact_complex(Op op, ScalarType type, Column& a, const Column& b) {
  const auto run = [&]<class T>(T) {
    const auto pack = [&](T x, T y) { return from_parts(to_bits(x), to_bits(y), type); };
    const auto part = [&](const Element& z, int k) { return from_bits<T>(part_of(z.bits, type, k)); };
    for (std::size_t i = 0; i < a.size(); ++i) {
      const T x = part(a[i], 0);
      const T y = part(a[i], 1);
      const T u = part(b[i], 0);
      const T v = part(b[i], 1);
      switch (op) {
        case Op::Add: a[i].bits = pack(x + u, y + v); break;
        case Op::Sub: a[i].bits = pack(x - u, y - v); break;
        case Op::Mul: a[i].bits = pack(x * u - y * v, x * v + y * u); break;
        case Op::Neg: a[i].bits = pack(-x, -y); break;
        case Op::Conj: a[i].bits = pack(x, -y); break;
        case Op::Real: a[i].bits = to_bits(x); break;
        case Op::Imag: a[i].bits = to_bits(y); break;
        case Op::Equal: a[i].bits = to_bits(x == u && y == v); break;
        default: return false;
      }
    }
    return true;
  };
  return type == ScalarType::C64 ? run(float{}) : run(double{});
}

/// A `double` that rounds to 16 bits as `a * b + c` does. The product is exact, and an inexact sum is made
/// odd so that it is no midpoint.
double narrow_fma(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double error = std::abs(product) < std::abs(c) ? product - (sum - c) : c - (sum - product);
  if (!std::isfinite(sum) || error == 0 || to_bits(sum) % 2 == 1) return sum;
  return std::nextafter(sum, error * std::numeric_limits<double>::infinity());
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
    case Op::MakeComplex:
      for (std::size_t i = 0; i < a.size(); ++i)
        a[i] = {from_parts(a[i].bits, b[i].bits, entry.type), a[i].is_spoiled || b[i].is_spoiled};
      break;
    case Op::Select:
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = choose(a[i], b[i], c[i]);
      break;
    default:
      if (type == ScalarType::Bool && (entry.op == Op::And || entry.op == Op::Or))
        for (std::size_t i = 0; i < a.size(); ++i)
          b[i].is_spoiled &= (a[i].bits != 0) == (entry.op == Op::And);
      if (is_narrow_float(type))
        apply_narrow(entry, operands);
      else if (is_complex(type) ? !try_exact_complex(entry.op, type, a, b)
                                : !try_exact(entry.op, type, a, b, c))
        approximate(entry.op, type, a, b);
      for (std::size_t i = 0; i < a.size(); ++i) a[i].is_spoiled |= b[i].is_spoiled || c[i].is_spoiled;
  }
}

void MapInterpreter::apply_narrow(TapeEntry entry, std::span<StackEntry> operands) {
  const ScalarType wide = entry.op == Op::Fma ? ScalarType::F64 : ScalarType::F32;
  for (StackEntry& operand : operands) cast(operand.column, std::exchange(operand.type, wide), wide);
  Column& result = operands.front().column;
  if (entry.op == Op::Fma) {
    for (std::size_t i = 0; i < result.size(); ++i) {
      const auto operand = [&](int k) { return from_bits<double>(operands[k].column[i].bits); };
      result[i].bits = to_bits(narrow_fma(operand(0), operand(1), operand(2)));
    }
  } else {
    apply({entry.op, working_type(entry.type)}, operands);
  }
  cast(result, result_type(entry.op, wide), entry.type);
}

void MapInterpreter::approximate(Op op, ScalarType type, Column& a, const Column& b) {
  math::Evaluator& evaluator = evaluators_.try_emplace({op, type}, op, type).first->second;
  std::vector<Bits> arguments;
  for (std::size_t i = 0; i < a.size(); ++i) {
    arguments.clear();
    for (int k = 0; k < info(op).arity; ++k) {
      const Word operand = k == 0 ? a[i].bits : b[i].bits;
      arguments.push_back(is_complex(type) ? part_of(operand, type, 0) : static_cast<Bits>(operand));
      if (is_complex(type)) arguments.push_back(part_of(operand, type, 1));
    }
    if (!is_complex(result_type(op, type))) {
      a[i].bits = evaluator(arguments);
      continue;
    }
    arguments.push_back(0);
    const Bits real = evaluator(arguments);
    arguments.back() = 1;
    a[i].bits = from_parts(real, evaluator(arguments), type);
  }
}

}  // namespace skel::reference
