#pragma once

#include <array>
#include <cstdint>
#include <vector>

// A random program is plain data. Every operation adapts to any operands, so any change to that data gives
// another valid program, which is what shrinking relies on.
namespace skel::test {

struct Operation;

/// What becomes of a step's result, beyond being read by later steps.
enum class Fate : std::uint8_t {
  Dropped,    ///< Let go after its last reader, so it may fuse away or donate its memory.
  Evaluated,  ///< Stored at once, then as `Dropped`.
  Output,     ///< Computed along with the other outputs, and compared.
  Held,       ///< Kept while the outputs are computed, then compared.
};

/// How shrinking has simplified a step.
enum class Shortcut : std::uint8_t {
  None,
  FirstOperand,  ///< The result is the first operand.
  FreshData,     ///< The result is an input of the same type and shape.
};

struct Step {
  const Operation* operation;
  /// Earlier steps. The operation reads as many as it likes.
  std::array<int, 3> operands;
  /// Decides the axes, borders, types and element-wise operations.
  std::uint64_t seed;
  /// Bounds the nesting of an element-wise expression.
  int depth;
  Fate fate;
  bool is_reproducible;
  /// Whether, on a group, the result is given a distribution of its own.
  bool is_distributed;
  Shortcut shortcut = Shortcut::None;
};

/// What may differ between runs that share a cached plan.
struct Sizes {
  /// The inputs' shapes are made of these.
  std::vector<std::int64_t> extents;
  /// Decides the offsets, scalars and data.
  std::uint64_t seed;
};

/// Ahead of time, each run is one plan with every class unknown.
enum class Compilation : bool { JustInTime, AheadOfTime };

struct Program {
  std::vector<Step> steps;
  /// The steps run once for each.
  std::vector<Sizes> runs;
  /// Otherwise each output is computed as it is read.
  bool evaluates_outputs_together;
  /// The reference device takes long over `exp` and its kin, so large programs have none.
  bool has_costly_math;
  bool has_bad_indices;
  /// A loop cannot be split among kernels, so it may not fit a device that allows few arguments.
  bool has_loops = true;
  Compilation compilation = Compilation::JustInTime;
};

/// Large programs reach the tiled, multi-threaded and split schedules.
enum class Scale : bool { Small, Large };

Program make_program(std::uint64_t seed, Scale scale);

}  // namespace skel::test
