#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "compiler/graph/walk.hpp"

namespace skel::jit {

enum class Purpose : std::uint8_t {
  Store,
  /// As `Store`, and every pending array beneath the roots that is still wanted is stored too.
  Flush,
  /// The one root goes to the caller's memory and stays pending, unless that would repeat work.
  CopyOut,
  /// The roots go to the caller as pending parts on a group's members, and stay pending likewise.
  Lend,
  /// As `Store`, after an attempt that ran out of memory. Nothing is stored just to save work.
  Retry,
};

/// Decides which nodes an evaluation computes: its roots, and those beneath them that are worth keeping.
///
/// An array is not stored just for being held, since most are never read again. It is stored once an
/// evaluation repeats work for it. All of this needs the graph's lock, and allocates nothing once warm.
class Selection {
 public:
  /// The roots are on one device.
  void choose(std::span<graph::Node* const> roots, Purpose purpose);

  /// Operands come before their readers, in both.
  std::span<graph::Node* const> nodes() const { return walk_.nodes(); }
  std::span<graph::Node* const> outputs() const { return outputs_; }
  /// Whether the last output goes to the caller's memory.
  bool has_foreign_output() const { return has_foreign_output_; }
  /// The outputs that become stored.
  std::span<graph::Node* const> kept_outputs() const {
    return outputs().first(outputs_.size() - (has_foreign_output_ ? 1 : 0));
  }
  /// Whether anything will refer to the node once those are stored.
  bool survives(const graph::Node& node) const { return states_[node.position].survives; }
  bool meets_node_in_flight() const { return meets_node_in_flight_; }

  /// Whether their device is too small to take all of this at once.
  bool must_stream() const;

  /// Notes on the nodes that this evaluation computes them.
  void commit() const;

 private:
  struct State {
    bool is_root;
    bool is_held;
    bool survives;
    /// How many earlier evaluations did work that storing this node would save.
    std::uint8_t repeats;
  };

  /// Returns the largest `graph::source_size`.
  std::int64_t look_up_from_inputs();

  graph::Walk walk_;
  std::vector<State> states_;
  std::vector<graph::Node*> outputs_;
  bool has_foreign_output_ = false;
  bool meets_node_in_flight_ = false;
};

/// Calls `visit` with the roots of each device in turn.
void for_each_device(std::span<graph::Node* const> roots,
                     const std::function<void(std::span<graph::Node* const>)>& visit);

}  // namespace skel::jit
