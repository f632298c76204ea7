#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "compiler/graph/kinds.hpp"
#include "runtime/memory/buffer.hpp"
#include "skel/detail/handle.hpp"
#include "skel/shape.hpp"

namespace skel::vocabulary {
using detail::Handle;
using detail::TapeEntry;
}  // namespace skel::vocabulary

namespace skel::split {
struct Parts;
}

namespace skel::graph {

/// The index along one axis of an operand: `offset + step * i`, where i runs along the result's `axis`.
/// With `no_axis` it is just `offset`.
struct AxisMap {
  int axis = no_axis;
  Extent offset = 0;
  Extent step = 1;
};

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
  /// Whether a serial reduction also starts from its identity just once, so that any combiner will do.
  bool is_sequential;
  /// The scopes whose variables it depends on. Unless there are none, it cannot be computed on its own.
  ScopeSet free_scopes;
  /// Whether a `Reduce` takes its elements one after another, within whatever kernel needs the result.
  bool is_serial;
  /// How it was recorded. Unlike `kind`, these can be read without the lock.
  bool is_borrowed;
  bool is_view;
  /// Unless it is 0, every element is a position below this, and needs no check as an index.
  std::uint32_t position_limit;

  /// How many earlier evaluations computed this node without storing it. It stops counting at a few.
  std::uint8_t times_computed;
  /// Whether some thread is computing this node in order to store it.
  bool in_flight;
  /// Whether a bad index may reach it, as of the walk that last reached it.
  bool is_fallible;
  /// Whether any of `parts` may have a status.
  bool has_fallible_parts;
  /// Whether a stored node's `buffer` is the host's memory, because its device had no room.
  bool is_on_host;
  /// An upper bound on the longest chain of pending operations.
  std::atomic<std::uint16_t> depth;
  /// `store_count` when it was recorded, or stored.
  std::uint32_t born;
  /// Its pending operations keep at most so many new arrays alive as `store_count` is beyond this.
  std::atomic<std::uint32_t> pins_from;
  /// How many of its references are from other nodes. Threads may lose each other's counts, so it is a hint.
  std::atomic<std::int32_t> readers;
  /// Its position in the walk that last reached it.
  std::uint32_t position;
  /// Links nodes that are dead or free.
  Node* next;

  runtime::Device* device;
  union {
    const Tape* tape;
    const Callee* callee;
  };
  runtime::Buffer buffer;
  /// For a stored node that a bad index may have spoiled. Otherwise it is empty.
  runtime::Buffer status;
  /// On a group, a stored node that is not empty has these in place of a buffer and a status.
  std::shared_ptr<const split::Parts> parts;
  // Nodes are recycled with the capacity of these vectors, so recording does not allocate.
  std::vector<Handle> operands;
  std::vector<Bits> scalars;
  std::vector<AxisMap> axes;
  Shape shape;
};
static_assert(sizeof(Node) <= 320, "every statement records a Node: keep it small");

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

/// Counts the arrays that have been stored. It wraps, so only differences mean anything.
inline std::atomic<std::uint32_t> store_count;

/// Guards all that changes in nodes.
std::mutex& graph_mutex();

/// Makes the node `Kind::Stored` and lets go of its operands. Needs the graph's lock.
void store(Node& node, runtime::Buffer buffer, runtime::Buffer status);

}  // namespace skel::graph
