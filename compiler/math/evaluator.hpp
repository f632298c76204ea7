#pragma once

#include <array>
#include <concepts>
#include <span>

#include "compiler/ir/interpret.hpp"
#include "compiler/math/expand.hpp"

namespace skel::math {

/// Computes one operation on the host by interpreting its expansion, so it has the bits of compiled code.
///
/// Making one costs far more than a call. It has state: give each thread its own copy.
///
/// It takes no 16-bit floats. A complex operand is given as its two parts, and for a complex result one more
/// operand says whether the imaginary part is wanted.
class Evaluator {
 public:
  /// For an operation on operands of `type`. `Cast` and `BitCast` need the other constructor.
  Evaluator(detail::Op op, ScalarType type, Options options = {});
  Evaluator(detail::Op op, ScalarType result, std::span<const ScalarType> operands, Options options = {});

  Bits operator()(std::span<const Bits> operands) { return interpreter_.run(operands); }
  Bits operator()(std::same_as<Bits> auto... operands) { return interpreter_.run(std::array{operands...}); }

 private:
  ir::Interpreter interpreter_;
};

}  // namespace skel::math
