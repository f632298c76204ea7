#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace skel::codegen::groups {

/// Tells `widen` that the 32-bit indices of accesses are small. Users' arithmetic may wrap, so it could not
/// tell otherwise that `a[y * width + x]` is consecutive. Gives the size of the largest buffer of which that
/// holds: in one no larger, any other index would be out of bounds.
std::uint64_t mark_small_indices(llvm::Function& function);

}  // namespace skel::codegen::groups
