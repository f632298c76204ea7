#pragma once

#include <span>
#include <vector>

#include "compiler/skelc/driver.hpp"

// The sizes at which a function is traced. Each that no earlier plan serves gets a plan of its own.
namespace skel::skelc {

struct Examples {
  /// The first is accepted by the function, and is the one that `--emit` shows.
  std::vector<Example> required;
  /// Ordinary sizes, for speed.
  std::vector<Example> common;
  /// Many more, of all proportions. Some may be refused.
  std::vector<Example> further;
  /// Whether the function's values depend on the plan, and not only its speed.
  bool depend_on_order = false;
  /// Sets of positions in an example that have to be equal, or 1.
  std::vector<std::vector<std::size_t>> classes;
};

/// Throws `Reported` if the function refuses one of `wanted`, or every size that is tried.
Examples choose_examples(const Driver& driver, const Export& function, std::span<const Shapes> wanted);

/// As "x {3, 4} and y {4}".
std::string describe(const Export& function, const Example& example);

}  // namespace skel::skelc
