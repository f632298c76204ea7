#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "compiler/math/evaluator.hpp"
#include "compiler/reference/values.hpp"

namespace skel::reference {

/// Runs tapes, each operation on a short run of elements before the next.
class MapInterpreter {
 public:
  Values run(const graph::Node& node, std::span<const Values* const> operands);

 private:
  /// One entry of the tape's stack, for each element of the run.
  struct Column {
    ScalarType type;
    std::vector<Bits> elements;
  };

  /// Leaves the result in the first of `operands`.
  void apply(TapeEntry entry, std::span<Column> operands);
  /// No standard fixes the bits of `exp` and its kin, so they come from the expansion that devices run.
  void approximate(Op op, std::span<Column> operands);

  std::vector<Column> stack_;
  std::map<std::pair<Op, ScalarType>, math::Evaluator> evaluators_;
};

}  // namespace skel::reference
