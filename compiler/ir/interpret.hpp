#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "compiler/ir/function.hpp"

namespace skel::ir {

/// Runs a function of one lane on the host: arithmetic, control flow, and private and table memory.
///
/// An `Approx` instruction flushes denormals but is otherwise as accurate as the host's library, and
/// `Hint::Contract` is ignored. The thread must have the default floating-point environment.
class Interpreter {
 public:
  /// The function's one argument must be an output of one element. Throws `std::invalid_argument` otherwise,
  /// and for instructions that need a device.
  explicit Interpreter(const Function& function);

  /// Runs the function on its `value_count` parameters and gives what it stored in the output.
  /// Throws `std::out_of_range` if it indexes outside a memory.
  Bits run(std::span<const Bits> parameters);

 private:
  /// A decoded instruction. All values and memories lie in one array of slots.
  struct Step {
    enum class Kind : std::uint8_t { Compute, Load, Store, Jump, JumpUnless };

    Kind kind = Kind::Compute;
    /// For `Load` and `Store`, this widens the index.
    Bits (*compute)(Bits, Bits, Bits) = nullptr;
    /// The slot of the result, or the step to jump to.
    std::uint32_t target = 0;
    std::array<std::uint32_t, 3> operands{};
    std::uint32_t memory_start = 0;
    std::uint32_t memory_length = 0;
    std::int64_t offset = 0;
  };

  void decode_control(const Instruction& instruction, Step step, std::vector<std::uint32_t>& open);
  Bits& element(const Step& step);

  std::vector<Step> steps_;
  std::vector<Bits> slots_;
  std::uint32_t first_parameter_ = 0;
  std::uint32_t parameter_count_ = 0;
  std::uint32_t output_ = 0;
};

}  // namespace skel::ir
