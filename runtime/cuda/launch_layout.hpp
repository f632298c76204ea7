#pragma once

#include <array>
#include <cstdint>

// How OpenCL C kernels are called on CUDA. The PTX has one entry, whose parameters are the kernel's and then
// a `GridParameter`. A `__local` pointer is passed as a 32-bit offset into the dynamic shared memory.
namespace skel::runtime::cuda {

/// Offsets of `__local` pointers are multiples of this, and of their type's alignment.
inline constexpr std::uint32_t local_alignment = 16;

/// What CUDA's own registers cannot tell. A grid beyond CUDA's limits takes several launches.
struct GridParameter {
  using Words = std::array<std::uint64_t, 3>;

  /// Those of this launch's first work-item.
  Words first_id;
  Words first_group;
  Words offset;
  Words global_size;
  Words group_count;
  std::uint64_t rank;
  /// Unless the kernel `uses_groups`, work-items do nothing from this id on in dimension 0. Its groups then
  /// need not divide the grid.
  std::uint64_t end;
};

}  // namespace skel::runtime::cuda
