#pragma once

#include <cstdint>

#include "runtime/vocabulary.hpp"
#include "skel/detail/ops.hpp"
#include "skel/math_mode.hpp"

namespace skel::vocabulary {
using detail::Op;
}

// What a node can be, in the recorded graph and in the compiler's program alike.
namespace skel::graph {

enum class Kind : std::uint8_t {
  Stored,    ///< Its values are in `buffer`. Any other node becomes this once it is evaluated.
  Constant,  ///< `scalars[0]` everywhere.
  Iota,      ///< Rank 0 or 1: `axes[0].offset` plus the position, converted to the element type.
  Map,       ///< `tape` over `operands`, which broadcast, and `scalars`.
  View,      ///< Reads `operands[0]` where `axes` (one for each of the operand's) and `border` say.
  Reshape,   ///< `operands[0]` in the same row-major order.
  Concat,    ///< Two operands, joined along `axis`.
  Overlay,   ///< `operands[0]`, but element j of `operands[1]` replaces the one at `offset + step * j`.
  Reduce,    ///< `reducer` over the `reduced` axes of `operands[0]`, which stay, with extent 1.
  Scan,      ///< As `Reduce`, but keeps the result up to and including each position on its one axis.
  Sort,      ///< `operands[0]` in order along its one `reduced` axis (`Min`), or their positions (`ArgMin`).
  Gather,    ///< Reads `operands[0]`. Each of its axes is an axis of the result, or else takes its index from
             ///< the next operand. Those broadcast, and one that is out of range reads some element.
  Scatter,   ///< `operands[2]`, with row j of `operands[1]` combined by `reducer` into row `operands[0][j]`.
             ///< A row whose index is out of range is dropped.
  Check,     ///< `operands[0]`, but spoiled by a bad index where `operands[1]`, which broadcasts, is true.
  Variable,  ///< Rank 0: argument number `component` of the traced function that `scope` is the level of.
  Loop,      ///< Element by element. The operands are n initial values, n next values and a condition, of
             ///< which the last two use variables 0 to n - 1. It gives final value number `component`.
  Call,      ///< Element by element, result number `component` of `callee`. The operands, of which there may
             ///< be none, broadcast. But those for its array parameters are stored, and are read anywhere.
};

struct Callee;

/// What a view reads where its index leaves the operand.
enum class Border : std::uint8_t { None, Clamp, Wrap, Mirror };

/// `Min` and `Max` of `bool` are all-of and any-of. `ArgMin` and `ArgMax` give the first position, counted
/// in row-major order over the reduced axes; NaN wins, and -0 is less than +0.
///
/// `Custom` reduces or scans tuples, and the node gives element `component` of the result. The operands are n
/// arrays of one shape, n identities and n combined values. The last are of rank 0, and element k of the
/// earlier and the later tuple are their variables 2k and 2k + 1.
///
/// `Place` is for a scatter whose indices differ. It has no third operand, and other rows are unspecified.
///
/// `Binned` only reduces. It gives word `component`, an `int64_t`, of the state that graph/bins.hpp
/// describes. The operands are one array of floats to add, or all the words of states to merge.
enum class Reducer : std::uint8_t { Sum, Prod, Min, Max, ArgMin, ArgMax, Custom, Place, Binned };

/// Bit k stands for the scope at level k.
using ScopeSet = std::uint16_t;

/// How much of a stored array a bad index has spoiled: the first byte of `Node::status`.
enum class Spoiled : std::uint8_t { Nothing, SomeElements, Everything };

inline constexpr int no_axis = -1;

/// Bit k stands for axis k.
using AxisSet = std::uint8_t;
constexpr bool contains(AxisSet axes, int axis) { return (axes >> axis & 1) != 0; }

}  // namespace skel::graph
