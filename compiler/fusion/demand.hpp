#pragma once

#include <limits>
#include <optional>
#include <set>
#include <vector>

#include "compiler/fusion/cuts.hpp"

namespace skel::fusion {

/// Where a node is computed: under that shift, or else at the kernel's own position.
using Place = std::optional<NodeId>;

/// How a node's readers use it.
struct Demand {
  /// How many elements would be computed if no reader shared any with another at a different position.
  Expr elements = 0;
  /// Those of the readers that read it in place. Two that lie under different shifts share none of it.
  std::set<Place> places;
  /// Those of the views that read it.
  std::set<Place> shifts;
  /// Whether a loop gathers from it, and so may read it any number of times.
  bool is_read_in_loop = false;
  /// The readers' kernels, as the number of reductions that each must wait for.
  int first_stage = std::numeric_limits<int>::max();
  int last_stage = 0;
  int readers = 0;
  /// Those that wrap or mirror their index.
  int periodic_readers = 0;
  /// How often its code would be copied for readers at other positions.
  int copies = 0;
};

/// For each node, given the cuts that any plan must have.
std::vector<Demand> find_demands(const Program& program, const std::vector<Cut>& cuts);

/// Whether it is a loop, or a call of a function with one.
bool may_loop(const program::Node& node);

}  // namespace skel::fusion
