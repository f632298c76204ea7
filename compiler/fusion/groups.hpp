#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/fusion/cuts.hpp"
#include "compiler/fusion/kernel.hpp"

namespace skel::fusion {

/// Why a sink cannot join a kernel.
enum class Refusal : std::uint8_t {
  ReductionMustFinish,
  RowsTooLong,
  RowsLeaveCache,
  ArrayMustBeComplete,
  BaseMustBeStored,
  ScanOfScan,
  DifferentForm,
  ReadAtOtherPositions,
  RecomputeCostsMore,
  DifferentShape,
  DifferentReducedAxes,
  TooLarge,
};

/// Why a kernel that reads another's result at other positions is not in a chain with it.
enum class Split : std::uint8_t {
  NotElementWise,
  FarReads,
  WrapBorder,
  OuterAxis,
  ChainIsFull,
  TooNarrow,
  UnknownOffsets,
};

/// The reason that a group exists: its first sink could not join an earlier one.
struct Boundary {
  Refusal refusal;
  std::size_t group;
  /// The node of that group that the reason is about.
  NodeId node;
  std::optional<Split> split;
};

/// The sinks of one kernel.
struct Group {
  struct Member {
    NodeId node;
    /// The pass over a row in which it can be computed.
    int phase = 0;
  };

  Form form = Form::Map;
  /// The extents that the kernel runs over, none of them 1, and those of its axes that it reduces.
  std::vector<Expr> domain;
  program::AxisSet reduced = 0;
  /// Computed at every point: collective nodes, and arrays of the domain's shape.
  std::vector<Member> body;
  /// Computed from the reductions' results.
  std::vector<NodeId> epilogue;
  Load load;
  /// Whether any of its sinks is.
  bool is_transposed = false;
  std::optional<Boundary> boundary;
};

/// Gathers sinks into as few kernels as is legal, in an order in which they can run. A sink joins the kernel
/// that it last reads from if it can, and otherwise any later one over the same domain.
std::vector<Group> form_groups(const Program& program, std::span<const Sink> sinks, Load limit, bool is_gpu,
                               symbolic::Facts& facts);

}  // namespace skel::fusion
