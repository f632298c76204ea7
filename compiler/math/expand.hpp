#pragma once

#include <span>

#include "compiler/ir/builder.hpp"
#include "skel/detail/ops.hpp"
#include "skel/math_mode.hpp"

namespace skel::math {

struct Options {
  Math mode = Math::precise;
  /// Whether the target has the `Approx` instructions, which only `fast` uses.
  bool has_approximations = false;
};

/// Emits one operation of the language, giving a value of `type`, as IR instructions.
///
/// Vendors' math libraries differ from each other and stop vectorisation. These expansions use exactly
/// rounded instructions alone, so `precise` has the same bits everywhere. This sets the builder's
/// contraction as `options` allows, and leaves it off.
ir::Value expand(detail::Op op, ScalarType type, std::span<const ir::Value> operands, Options options);

/// Whether `pow` with this constant exponent expands to a few multiplications. They give the bits that the
/// general `pow` does.
bool is_cheap_exponent(ScalarType type, Bits exponent);

}  // namespace skel::math
