#pragma once

#include "compiler/graph/node.hpp"

namespace skel::graph {

/// Lives while a loop's body or a combiner is traced, and makes the variables that it is called with.
///
/// A scope is known by how deeply it is nested, so that equal functions record equal graphs.
class Scope {
 public:
  /// Throws `Error` beyond 16 levels on one thread.
  Scope();
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  std::uint8_t level() const { return level_; }
  Handle variable(ScalarType type, int number, runtime::Device& device) const;

  /// Whether all the variables that the node depends on belong to scopes that are still open.
  static bool is_in_reach(const Node& node);

 private:
  std::uint8_t level_;
};

}  // namespace skel::graph
