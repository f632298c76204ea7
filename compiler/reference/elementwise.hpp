#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "compiler/math/evaluator.hpp"
#include "compiler/reference/values.hpp"

namespace skel::reference {

/// Runs tapes, each operation on a whole column before the next.
class MapInterpreter {
 public:
  /// The operands have one length.
  void run(const graph::Node& node, std::span<const Column* const> operands, Column& result);

 private:
  struct StackEntry {
    ScalarType type;
    Column column;
  };

  /// Leaves the result in the first of `operands`.
  void apply(TapeEntry entry, std::span<StackEntry> operands);
  /// The same for 16-bit floats: in a wider type, and then rounded.
  void apply_narrow(TapeEntry entry, std::span<StackEntry> operands);
  /// No standard fixes the bits of `exp` and its kin, so they come from the expansion that devices run.
  void approximate(Op op, ScalarType type, Column& a, const Column& b);

  std::vector<StackEntry> stack_;
  std::map<std::pair<Op, ScalarType>, math::Evaluator> evaluators_;
};

}  // namespace skel::reference
