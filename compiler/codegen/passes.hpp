#pragma once

#include <cstdint>
#include <span>

namespace llvm {
class Function;
class TargetMachine;
}  // namespace llvm

namespace skel::codegen {

/// The few LLVM passes that kernels need. Schedules have already unrolled, tiled and chosen their vectors.
enum class Pass : std::uint8_t {
  /// Turns variables, and private arrays with constant indices, into registers.
  Promote,
  MergeDuplicates,
  /// Peephole rewrites.
  Combine,
  SimplifyBranches,
  /// Moves each loop's test to its end, and what does not change out of it.
  HoistFromLoops,
  /// Splits operations on vectors, but for loads and stores, into operations on their elements.
  Scalarize,
  /// For users' own kernels: unrolls short loops wholly, and others as the target likes.
  Unroll,
  /// For users' own kernels: drops loads and stores that others make needless.
  ForwardMemory,
};

/// `machine` gives the costs, and may be null.
void run_passes(llvm::Function& function, std::span<const Pass> passes, const llvm::TargetMachine* machine);

/// Throws `CompileError` if the function is not valid, naming the step that made it.
void verify(const llvm::Function& function, const char* step);

}  // namespace skel::codegen
