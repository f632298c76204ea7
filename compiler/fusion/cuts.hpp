#pragma once

#include <vector>

#include "compiler/program/reads.hpp"
#include "compiler/symbolic/facts.hpp"

namespace skel::fusion {

/// Why a node is a sink of some kernel, rather than computed within each of its readers.
enum class Cut : std::uint8_t {
  None,
  Input,
  Output,
  Collective,
  /// A scatter updates it in memory.
  ScatterBase,
  /// Its readers would repeat more work than storing it costs.
  Repeated,
  /// Its cost is unknown, so it runs once, with all its values. It stays in registers if its readers can join
  /// it.
  Loop,
  /// With its readers it would pass the limits of one kernel.
  TooLarge,
};

/// What a kernel needs room for. Adding two overestimates what they need together.
struct Load {
  int work = 0;
  int arrays = 0;
  int arguments = 0;
  int reductions = 0;

  Load operator+(Load other) const {
    return {work + other.work, arrays + other.arrays, arguments + other.arguments,
            reductions + other.reductions};
  }
  bool fits(Load limit) const {
    return work <= limit.work && arrays <= limit.arrays && arguments <= limit.arguments &&
           reductions <= limit.reductions;
  }
};

/// A read of a cut node from within the expression of another.
struct Dependence {
  NodeId source;
  /// Over the reader's domain, if all such reads have the same.
  std::optional<program::Spread> spread;
};

struct Sink {
  NodeId node;
  Cut cut;
  Load load;
  std::vector<Dependence> dependences;
  /// Whether it reads some array across the order of its memory.
  bool is_transposed = false;
};

/// Chooses the nodes to cut the program at, in order. This is policy alone: once outputs, collective nodes
/// and scatters' bases are cut, any choice is legal. A node with several `shifted_reads` is taken to cost
/// little to store, since it may stay on chip.
std::vector<Sink> choose_cuts(const Program& program, Load limit, std::span<const int> shifted_reads,
                              symbolic::Facts& facts);

}  // namespace skel::fusion
