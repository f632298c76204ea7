#include "runtime/plan/formula.hpp"

#include <algorithm>
#include <bit>

#include "runtime/vocabulary.hpp"

namespace skel::runtime {
namespace {

__extension__ using Wide = unsigned __int128;

std::int64_t ceil_log2(std::int64_t a) {
  return a < 2 ? 0 : static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(a - 1)));
}

/// Follows Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (PLDI 1994).
/// Dividends leave their top bit clear, so the multiplier fits the width and needs no correction step.
std::int64_t reciprocal(std::int64_t divisor, std::int64_t width) {
  if (divisor < 1 || (width != 32 && width != 64)) return 0;
  const Wide power = Wide{1} << (width - 1 + ceil_log2(divisor));
  return static_cast<std::int64_t>((power - 1) / static_cast<std::uint64_t>(divisor) + 1);
}

}  // namespace

std::int64_t apply(FormulaOp op, std::int64_t a, std::int64_t b) {
  const auto wrapping_a = static_cast<std::uint64_t>(a);
  const auto wrapping_b = static_cast<std::uint64_t>(b);
  switch (op) {
    case FormulaOp::Add: return static_cast<std::int64_t>(wrapping_a + wrapping_b);
    case FormulaOp::Mul: return static_cast<std::int64_t>(wrapping_a * wrapping_b);
    case FormulaOp::Div: return b == 0 ? 0 : b == -1 ? static_cast<std::int64_t>(-wrapping_a) : a / b;
    case FormulaOp::Min: return std::min(a, b);
    case FormulaOp::Max: return std::max(a, b);
    case FormulaOp::Equal: return a == b;
    case FormulaOp::Less: return a < b;
    case FormulaOp::CeilLog2: return ceil_log2(a);
    case FormulaOp::Reciprocal: break;
  }
  return reciprocal(a, b);
}

// Every cached evaluation runs this loop, so `apply` is inlined into it.
[[gnu::flatten]] void Formulas::evaluate(std::span<std::int64_t> values) const {
  std::int64_t* next = std::ranges::copy(constants, values.data() + parameter_count).out;
  for (const auto [op, a, b] : code) *next++ = apply(op, values[index_of(a)], values[index_of(b)]);
}

}  // namespace skel::runtime
