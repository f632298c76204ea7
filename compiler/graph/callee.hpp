#pragma once

#include <string>
#include <vector>

#include "runtime/vocabulary.hpp"

namespace skel::graph {

/// A node has at most this many operands, and a tuple this many elements.
inline constexpr std::size_t most_callee_parameters = 255;
inline constexpr std::size_t most_callee_results = 64;

/// A pure function that a front end has compiled. Equal callees are one object, which is never freed.
struct Callee {
  struct Parameter {
    ScalarType type;
    /// Whether it is a pointer to the first of a whole array's elements, rather than one element.
    bool is_array = false;
    bool is_used = true;
  };

  std::string name;
  /// Work-item code, as `codegen/work_item.hpp` describes it. It returns a struct of its results.
  std::string bitcode;
  /// Tells it from all other callees, in any process.
  std::string digest;
  std::vector<Parameter> parameters;
  std::vector<ScalarType> results;
  /// On the scale of `OpInfo::cost`. A loop's body counts once.
  int cost = 0;
  bool has_loops = false;
  /// Whether any arguments are safe: it has no loop, and no address depends on them.
  bool is_total = true;
  /// Whether it indexes variables of its own, which therefore stay in memory.
  bool has_private_arrays = false;
};

}  // namespace skel::graph
