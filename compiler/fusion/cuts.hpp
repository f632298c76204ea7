#pragma once

#include <vector>

#include "compiler/program/program.hpp"
#include "compiler/symbolic/facts.hpp"

namespace skel::fusion {

/// Why a node is a sink of some kernel, rather than computed within each of its readers.
enum class Cut : std::uint8_t {
  None,
  Input,
  Output,
  Reduction,
  /// Its readers would repeat more work than storing it costs.
  Repeated,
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
  /// Whether every such read is at the reader's own position.
  bool is_in_place;
};

struct Sink {
  NodeId node;
  Cut cut;
  Load load;
  std::vector<Dependence> dependences;
};

/// Chooses the nodes to cut the program at, in order. This is policy alone: once outputs and reductions are
/// cut, any choice is legal.
std::vector<Sink> choose_cuts(const Program& program, Load limit, symbolic::Facts& facts);

}  // namespace skel::fusion
