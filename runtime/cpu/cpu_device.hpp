#pragma once

#include "runtime/device/device.hpp"

namespace skel::runtime {

/// The most work-items in a group of a user's kernel, and the most local memory that they can share.
inline constexpr std::size_t cpu_largest_group = 4096;
inline constexpr std::size_t cpu_local_memory_bytes = std::size_t{1} << 20;

/// Runs native kernels on skel's thread pool. Throws `DeviceError` if `SKEL_THREADS` is bad.
Device& cpu_device();

/// As `ThreadPool::run`, on the one pool that the CPU and all of its logical devices share.
void run_groups(NativeEntry entry, const std::uint64_t* arguments, std::int64_t groups);

}  // namespace skel::runtime
