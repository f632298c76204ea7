#include "compiler/reference/elementwise.hpp"

#include <algorithm>

#include "compiler/reference/arithmetic.hpp"

namespace skel::reference {
namespace {

constexpr std::int64_t run_length = 256;

Layout broadcast(const Layout& operand, const Layout& result) {
  Layout layout{.rank = result.rank, .extents = result.extents, .origin = operand.origin};
  for (int axis = 0; axis < operand.rank; ++axis)
    if (operand.extents[axis] != 1) layout.strides[axis + result.rank - operand.rank] = operand.strides[axis];
  return layout;
}

void cast(std::span<Bits> elements, ScalarType from, ScalarType to) {
  with_type(from, [&]<class From>(From) {
    with_type(to, [&]<class To>(To) {
      for (Bits& bits : elements) bits = to_bits(convert<To>(from_bits<From>(bits)));
    });
  });
}

/// Puts the results in `a`. If the operation is not an exact one, changes nothing and returns false.
bool try_exact(Op op, ScalarType type, std::span<Bits> a, std::span<const Bits> b, std::span<const Bits> c) {
  return with_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < a.size(); ++i) {
      const auto result = compute_exact(op, from_bits<T>(a[i]), from_bits<T>(b[i]), from_bits<T>(c[i]));
      if (!result) return false;
      a[i] = *result;
    }
    return true;
  });
}

}  // namespace

Values MapInterpreter::run(const graph::Node& node, std::span<const Values* const> operands) {
  Values result = Values::allocate(node);
  std::vector<Reader> readers;
  readers.reserve(operands.size());
  for (const Values* operand : operands)
    readers.emplace_back(*operand, broadcast(operand->layout, result.layout));

  const std::int64_t size = result.layout.size();
  for (std::int64_t first = 0; first < size; first += run_length) {
    const std::int64_t count = std::min(run_length, size - first);
    auto reader = readers.begin();
    auto scalar = node.scalars.begin();
    std::size_t depth = 0;
    for (const TapeEntry entry : node.tape->entries) {
      const int arity = info(entry.op).arity;
      depth -= arity;
      if (depth == stack_.size()) stack_.emplace_back();
      Column& top = stack_[depth];
      if (entry.op == Op::Scalar) {
        top.elements.assign(count, *scalar++);
      } else if (entry.op == Op::Array) {
        top.elements.resize(count);
        for (Bits& bits : top.elements) bits = reader->next();
        ++reader;
      } else {
        apply(entry, std::span(stack_).subspan(depth, arity));
      }
      top.type = entry.type;
      ++depth;
    }
    for (std::int64_t i = 0; i < count; ++i) result.store(first + i, stack_.front().elements[i]);
  }
  return result;
}

void MapInterpreter::apply(TapeEntry entry, std::span<Column> operands) {
  const ScalarType type = operands.front().type;
  const std::span<Bits> a = operands.front().elements;
  const std::span<const Bits> b = operands[operands.size() / 2].elements;
  const std::span<const Bits> c = operands.back().elements;
  switch (entry.op) {
    case Op::BitCast: break;
    case Op::Cast: cast(a, type, entry.type); break;
    case Op::Select:
      for (std::size_t i = 0; i < a.size(); ++i) a[i] = a[i] != 0 ? b[i] : c[i];
      break;
    default:
      if (!try_exact(entry.op, type, a, b, c)) approximate(entry.op, operands);
  }
}

void MapInterpreter::approximate(Op op, std::span<Column> operands) {
  const ScalarType type = operands.front().type;
  math::Evaluator& evaluator = evaluators_.try_emplace({op, type}, op, type).first->second;
  const std::span<Bits> a = operands.front().elements;
  const std::span<const Bits> b = operands.back().elements;
  for (std::size_t i = 0; i < a.size(); ++i)
    a[i] = operands.size() == 1 ? evaluator(a[i]) : evaluator(a[i], b[i]);
}

}  // namespace skel::reference
