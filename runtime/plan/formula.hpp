#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace skel::runtime {

/// A 64-bit integer of a plan: first its parameters, then its constants, then its formulas' results.
enum class ValueId : std::uint32_t {};

/// Stored plans hold these values: only append. Every operation is total, so that formulas can be
/// evaluated before their guards are checked: arithmetic wraps, and dividing by zero gives zero.
enum class FormulaOp : std::uint8_t {
  Add,
  Mul,
  Div,  ///< Rounds toward zero.
  Min,
  Max,
  Equal,     ///< 1 or 0.
  Less,      ///< 1 or 0.
  CeilLog2,  ///< Of `a`, and 0 if it is under 2. Ignores `b`.
  /// ceil(2^(b - 1 + CeilLog2(a)) / a) for a width `b` of 32 or 64, and 0 if `a` is under 1. The high half of
  /// its product with 2n, shifted right by CeilLog2(a), is n / a for all n in [0, 2^(b - 1)).
  Reciprocal,
};

struct Formula {
  FormulaOp op;
  ValueId a;
  ValueId b;
};

std::int64_t apply(FormulaOp op, std::int64_t a, std::int64_t b);

/// The shape rules of a plan, as straight-line code.
struct Formulas {
  std::uint32_t parameter_count = 0;
  std::vector<std::int64_t> constants;
  std::vector<Formula> code;

  std::size_t value_count() const { return parameter_count + constants.size() + code.size(); }
  /// `values` has `value_count` entries and starts with the parameters; this fills in the rest.
  void evaluate(std::span<std::int64_t> values) const;
};

}  // namespace skel::runtime
