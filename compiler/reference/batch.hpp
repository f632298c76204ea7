#pragma once

#include <array>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/reference/elementwise.hpp"
#include "compiler/reference/outline.hpp"

namespace skel::reference {

/// What all the steps of one interpretation share.
struct Context {
  Outline outline;
  /// The arrays that have been computed, and that something will still read.
  std::unordered_map<const graph::Node*, Contents> arrays;
  MapInterpreter maps;
};

/// Enough points to spread the cost of finding a node's operands, and few enough to stay in the cache.
inline constexpr std::int64_t batch_size = 512;

/// Indices into one shape.
struct Points {
  std::size_t count = 0;
  int rank = 0;
  std::array<std::vector<std::int64_t>, max_rank> along;
};

/// Lists the indices of a shape in row-major order, but with some axes moved to the end.
class PointWalk {
 public:
  PointWalk(const Shape& shape, graph::AxisSet last);

  bool is_done() const { return left_ == 0; }
  /// At most `batch_size`.
  Points next();

 private:
  Layout layout_;
  /// Which of the shape's axes each of the layout's is.
  Coordinates axes_;
  Coordinates index_{};
  std::int64_t left_;
};

/// Computes element-wise nodes (maps, checks, gathers, loops and calls) at some points of a shape that they
/// broadcast to.
class Batch {
 public:
  Batch(Context& context, Points points) : context_(&context), points_(std::move(points)) {}

  /// Computes each node and its siblings in turn. Variables among them take their values from `arguments`.
  void compute(std::span<const graph::Node* const> nodes, std::span<const Column> arguments = {});
  /// The node is an array, or has been computed.
  const Column& column(const graph::Node& node);
  std::vector<Column> columns(std::span<const Handle> nodes);

 private:
  Column read(const Contents& array) const;
  void map(const graph::Node& node);
  void check(const graph::Node& node);
  void gather(const graph::Node& node);
  void loop(const graph::Node& node);
  void call(const graph::Node& node);
  /// Drops every other point.
  void keep(std::span<const std::size_t> kept);

  Context* context_;
  Points points_;
  std::unordered_map<const graph::Node*, Column> columns_;
};

}  // namespace skel::reference
