#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/vocabulary.hpp"
#include "skel/detail/handle.hpp"
#include "skel/detail/ops.hpp"
#include "skel/math_mode.hpp"
#include "skel/shape.hpp"

namespace skel::vocabulary {
using detail::Handle;
using detail::Op;
using detail::TapeEntry;
}  // namespace skel::vocabulary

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
};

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
enum class Reducer : std::uint8_t { Sum, Prod, Min, Max, ArgMin, ArgMax, Custom, Place };

/// Bit k stands for the scope at level k.
using ScopeSet = std::uint16_t;

/// How much of a stored array a bad index has spoiled: the first byte of `Node::status`.
enum class Spoiled : std::uint8_t { Nothing, SomeElements, Everything };

inline constexpr int no_axis = -1;

/// The index along one axis of an operand: `offset + step * i`, where i runs along the result's `axis`.
/// With `no_axis` it is just `offset`.
struct AxisMap {
  int axis = no_axis;
  Extent offset = 0;
  Extent step = 1;
};

/// Bit k stands for axis k.
using AxisSet = std::uint8_t;
constexpr bool contains(AxisSet axes, int axis) { return (axes >> axis & 1) != 0; }

/// The element-wise operations of one statement. Equal tapes are one object, which is never freed.
struct Tape {
  std::vector<TapeEntry> entries;
  int operation_count = 0;
};

/// One recorded operation. Its value, type, shape and device never change. The rest changes, under the
/// graph's lock, when it is evaluated.
struct Node {
  std::atomic<std::uint32_t> references;
  Kind kind;
  ScalarType type;
  Math math;
  Border border;
  Reducer reducer;
  AxisSet reduced;
  std::uint8_t axis;
  std::uint8_t component;
  std::uint8_t scope;
  /// The scopes whose variables it depends on. Unless there are none, it cannot be computed on its own.
  ScopeSet free_scopes;
  /// Whether a `Reduce` takes its elements one after another, within whatever kernel needs the result.
  bool is_serial;
  /// How it was recorded. Unlike `kind`, these can be read without the lock.
  bool is_borrowed;
  bool is_view;

  /// How many earlier evaluations computed this node without storing it. It stops counting at a few.
  std::uint8_t times_computed;
  /// Whether some thread is computing this node in order to store it.
  bool in_flight;
  /// Whether a bad index may reach it, as of the walk that last reached it.
  bool is_fallible;
  /// Upper bounds on the longest chain of pending operations, and on the arrays that they keep alive.
  std::atomic<std::uint16_t> depth;
  std::atomic<std::uint16_t> pins;
  /// How many of its references are from other nodes. Threads may lose each other's counts, so it is a hint.
  std::atomic<std::int32_t> readers;
  /// Its position in the walk that last reached it.
  std::uint32_t position;
  /// Links nodes that are dead or free.
  Node* next;

  runtime::Device* device;
  const Tape* tape;
  runtime::Buffer buffer;
  /// For a stored node that a bad index may have spoiled. Otherwise it is empty.
  runtime::Buffer status;
  // Nodes are recycled with the capacity of these vectors, so recording does not allocate.
  std::vector<Handle> operands;
  std::vector<Bits> scalars;
  std::vector<AxisMap> axes;
  Shape shape;
};
static_assert(sizeof(Node) <= 296, "every statement records a Node: keep it small");

/// A node with one reference, no operands and this thread's math mode.
Handle make_node(Kind kind, ScalarType type, const Shape& shape, runtime::Device& device);

/// Another reference to a node that is known to be alive.
inline Handle share(Node& node) {
  node.references.fetch_add(1, std::memory_order_relaxed);
  return Handle::adopt(&node);
}

inline void count_reader(Node& node, int change) {
  node.readers.store(node.readers.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

/// The present number of elements, which makes no traced plan depend on it.
std::int64_t element_count(const Node& node);

/// Guards all that changes in nodes.
std::mutex& graph_mutex();

/// Makes the node `Kind::Stored` and lets go of its operands. Needs the graph's lock.
void store(Node& node, runtime::Buffer buffer, runtime::Buffer status);

}  // namespace skel::graph
