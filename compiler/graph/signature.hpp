#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/graph/node.hpp"

namespace skel::graph {

/// A pending graph, split into its structure and its numbers.
///
/// The words are both the key of the plan cache and the only thing that the compiler sees of the graph, so
/// no plan can depend on something that its key lacks. After the number of nodes, each has a `NodeCode`, its
/// operands' positions, and then a map's tape, a call's callee and `RoleCode`, a `RoleCode` alone, or an
/// `AxisCode` for each of `Node::axes`. `OutputCode`s follow.
struct Signature {
  struct NodeCode {
    Kind kind;
    ScalarType type;
    Math math;
    std::uint8_t rank;
    /// The axes of extent 1.
    AxisSet units;
    /// A `Border`, a `Reducer`, the axis of a concatenation, or whether a stored node has a status.
    std::uint8_t variety;
    AxisSet reduced;
    std::uint8_t operand_count;
  };

  /// For the nodes that have a scope or a reducer.
  struct alignas(8) RoleCode {
    std::uint16_t component;
    std::uint16_t scope;
    std::uint16_t is_serial;
    std::uint16_t is_sequential;
  };

  struct OutputCode {
    std::uint32_t position;
    std::uint32_t is_fallible;
  };

  struct alignas(8) AxisCode {
    std::int32_t axis;
    /// 1 or -1, or 0 if the step is a parameter.
    std::int16_t step;
    /// Whether the offset is a parameter. If not, it is 0.
    bool has_offset;
    /// Whether the two axes correspond element for element.
    bool is_whole;
  };

  /// How the words give a tape or a callee. Only addresses can be decoded, and only contents mean the same in
  /// another process.
  enum class Naming : bool { ByAddress, ByContents };

  /// `nodes` comes from a `Walk`.
  void describe(std::span<Node* const> nodes, std::span<Node* const> outputs,
                Naming naming = Naming::ByAddress);

  std::vector<std::uint64_t> words;
  /// Extents, offsets, steps and the bits of scalars, in the order that the words imply.
  std::vector<Extent> parameters;
};

}  // namespace skel::graph
