#pragma once

#include <cstdint>
#include <string>

namespace skel::runtime {

/// No target takes more buffers and values than this in one kernel.
inline constexpr std::uint32_t most_kernel_arguments = 512;

/// A compiled kernel. It takes `buffer_count` buffers and then `value_count` 64-bit words, and runs as
/// a one-dimensional grid of groups.
struct KernelImage {
  /// The entry point's name in `code`.
  std::string name;
  /// A relocatable native object, PTX or OpenCL C.
  std::string code;
  std::uint32_t buffer_count = 0;
  std::uint32_t value_count = 0;
  /// The lanes in a group. On the CPU they are vector lanes, and one call runs them all.
  std::uint32_t group_size = 1;
};

/// A native kernel: runs one group. `arguments` holds the buffers' addresses, then the values.
using NativeEntry = void (*)(const std::uint64_t* arguments, std::int64_t group);

}  // namespace skel::runtime
