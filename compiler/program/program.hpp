#pragma once

#include <string>
#include <vector>

#include "compiler/graph/kinds.hpp"
#include "compiler/symbolic/expr.hpp"

// The graph as the compiler sees it: one operation a node, with symbolic extents, and no tie to the arrays
// that it was recorded from.
namespace skel::program {

using graph::AxisSet;
using graph::Border;
using graph::Kind;
using graph::Reducer;

enum class NodeId : std::uint32_t {};

/// As `graph::AxisMap`.
struct AxisMap {
  int axis = graph::no_axis;
  Expr offset = 0;
  Expr step = 1;
  /// Whether the two axes correspond element for element.
  bool is_whole = false;

  auto operator<=>(const AxisMap&) const = default;
};

/// The kinds mean what they do in the recorded graph, but that a map has a single operation.
struct Node {
  Kind kind;
  ScalarType type;
  std::vector<Expr> shape;
  std::vector<NodeId> operands;
  Op op = Op::Array;
  Math math = Math::precise;
  /// The number of a stored input, the bits of a constant, or the first value of an iota.
  Expr value = 0;
  std::vector<AxisMap> axes;
  Border border = Border::None;
  int axis = 0;
  Reducer reducer = Reducer::Sum;
  AxisSet reduced = 0;
  bool is_serial = false;
  bool is_sequential = false;
  const graph::Callee* callee = nullptr;
  /// Whether it only looks for bad indices, which `explain` should not show as the user's own work.
  bool checks_indices = false;
  int component = 0;
  int scope = 0;
  /// Kept by `append_node`.
  graph::ScopeSet free_scopes = 0;
  /// Whether an input comes with a status, until `track_faults` makes that an input too.
  bool has_status = false;

  Expr size() const { return symbolic::product(shape); }
  Expr bytes() const { return size() * size_of(type); }
  auto operator<=>(const Node&) const = default;
};

struct Program {
  /// Operands come before their readers.
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;
  std::vector<NodeId> outputs;
  /// The numbers of the outputs that need a status, until `track_faults` makes those outputs too.
  std::vector<std::size_t> fallible_outputs;

  const Node& operator[](NodeId id) const { return nodes[index_of(id)]; }
};

NodeId append_node(Program& program, Node node);

/// What the nodes' shapes broadcast to.
std::vector<Expr> broadcast_shape(const Program& program, std::span<const NodeId> ids);

/// How many values a reduction, a scan or a loop takes in together, or a call gives.
std::size_t tuple_size(const Node& node);

/// Whether the node is a call that is given the operand as a whole array.
bool takes_whole(const Node& node, std::size_t operand);

/// The array that the node updates, if it is a scatter with one.
std::optional<NodeId> scatter_base(const Node& node);

/// Applies `change` to every expression of the program.
void transform_expressions(Program& program, const std::function<Expr(Expr)>& change);

/// The shape without its axes of extent 1.
std::vector<Expr> squeeze(std::span<const Expr> shape);

/// What is wrong with the program, if a pass has broken it.
std::optional<std::string> find_defect(const Program& program);

/// The name that a user would know the node's operation by.
std::string_view operation_name(const Node& node);
std::string_view name_of(Reducer reducer);
std::string to_string(const Program& program);

}  // namespace skel::program

namespace skel::vocabulary {
using program::NodeId;
using program::Program;
}  // namespace skel::vocabulary
