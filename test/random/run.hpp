#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "test/random/script.hpp"

namespace skel::test {

using Bytes = std::vector<std::byte>;

struct Result {
  std::string name;
  ScalarType type;
  Bytes elements;
  /// Empty unless the result is inexact, and from `reference`.
  Bytes magnitudes;
  /// Whether reading it threw `IndexError`.
  bool is_spoiled = false;
  bool may_throw_needlessly = false;
};

/// Records, evaluates and reads the program on the current device, as a user would.
std::vector<Result> run(const Program& program, Script& script);

/// The same results, from one plan that is compiled with every class unknown.
std::vector<Result> run_general_plan(const Program& program, const Sizes& sizes);

}  // namespace skel::test
