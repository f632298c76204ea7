#pragma once

#include <cstdint>

namespace llvm {
class Argument;
class Function;
}  // namespace llvm

namespace skel::codegen::groups {

/// The bytes that a function needs at its `memory` argument: one of these is zero.
struct PrivateMemory {
  std::uint64_t shared_bytes = 0;
  std::uint64_t bytes_per_vector = 0;
};

/// Takes a widened function that runs the vector of work-items numbered `vector`, an `i32`, and makes it run
/// that many vectors, at least one. Its variables move from the stack to `memory`.
///
/// Each stretch of code between barriers gets its own loop over the vectors, as in Jääskeläinen et al.,
/// "pocl: A Performance-Portable OpenCL Implementation" (2015). Here that follows widening, so a value that
/// crosses a barrier is kept as a scalar if its lanes are consecutive. One that all vectors agree on is kept
/// once, and a cheap one is computed again. Vectors may also leave early, or wait at different barriers.
PrivateMemory loop_over_vectors(llvm::Function& function, llvm::Argument& vector, llvm::Argument& memory);

}  // namespace skel::codegen::groups
