#pragma once

#include <cstdint>
#include <string>

namespace skel::test {

/// How many `i32` a random kernel may read from `%in`, and write to `%out`.
inline constexpr int random_kernel_elements = 1024;

/// A kernel for `LaneKernel` with random branches, switches, loops and jumps out of them, on uniform, affine
/// and varying values. It ends, has no undefined behaviour, and no two of its lanes write the same element.
std::string random_kernel(std::uint32_t seed);

}  // namespace skel::test
