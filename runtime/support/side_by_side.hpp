#pragma once

#include <cstddef>
#include <functional>

namespace skel::runtime {

/// Shares jobs 0 to `count - 1` between this thread and new ones, one for each core. For compiling, which
/// would hold up the kernels in the CPU's pool.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& job);

}  // namespace skel::runtime
