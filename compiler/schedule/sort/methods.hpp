#pragma once

#include "compiler/schedule/sort/sorting.hpp"

// The ways to sort. A capacity is the longest row that a way can take. Each adds to a schedule.
namespace skel::schedule {

int cpu_network_capacity(const Sorting& sorting);
void add_cpu_network_sort(Schedule& schedule, const Sorting& sorting);

int cpu_cached_capacity(const Sorting& sorting);
void add_cpu_cached_sort(Schedule& schedule, const Sorting& sorting);

void add_cpu_radix_sort(Schedule& schedule, const Sorting& sorting);

int gpu_merge_capacity(const Sorting& sorting);
void add_gpu_merge_sort(Schedule& schedule, const Sorting& sorting);

void add_gpu_radix_sort(Schedule& schedule, const Sorting& sorting);

/// What a CPU group may keep on the stack, which may be that of the user's thread.
inline constexpr int cpu_stack_bytes = 100 << 10;

/// The shared memory that every GPU of the target's kind gives a group.
inline int gpu_shared_bytes(const runtime::Target& target) {
  return (target.backend == runtime::Backend::Cuda ? 48 : 32) << 10;
}

}  // namespace skel::schedule
