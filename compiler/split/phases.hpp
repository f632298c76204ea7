#pragma once

#include <span>
#include <vector>

#include "compiler/split/members.hpp"

namespace skel::split {

/// An array whose parts the caller wants as nodes on the members, still pending, so that its own work on them
/// fuses with theirs.
struct Loan {
  /// Chooses among partitions, given that in which the first array of the loan would be stored.
  using Choice = std::function<Partition(const Partition& natural)>;

  Partition partition;
  /// For each member, a node for each array. There are none if it has no part, or is on another rank.
  Graphs nodes;
  bool is_fallible = false;
};

/// A private copy of a group's pending graph, which is evaluated without the graph's lock.
///
/// It runs in *phases*. In each, members first fetch what they lack of stored arrays, and then each evaluates
/// an ordinary graph of its own, which fuses as usual. What is decided depends on the graph and its shapes
/// alone, so all ranks decide alike.
class Job {
 public:
  /// Needs the graph's lock. `nodes` comes from a `Walk`. The `lent` arrays agree on the axis that is split.
  Job(std::span<graph::Node* const> nodes, std::span<graph::Node* const> outputs,
      std::span<graph::Node* const> lent = {});

  struct Result {
    std::vector<SharedParts> outputs;
    Loan loan;
  };
  Result run(Members& members, const Loan::Choice& choose = {}) const;

  std::span<const Handle> nodes() const { return nodes_; }
  /// Their positions among the nodes.
  std::span<const std::uint32_t> outputs() const { return outputs_; }

 private:
  std::vector<Handle> nodes_;
  std::vector<std::uint32_t> outputs_;
  std::vector<std::uint32_t> lent_;
};

}  // namespace skel::split
