#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "runtime/cpu/signal.hpp"
#include "runtime/plan/kernel_image.hpp"
#include "runtime/support/spin_lock.hpp"

namespace skel::runtime {

/// `SKEL_THREADS`, else the number of cores that this thread may use, or under `mpirun` its share of them.
/// Throws `DeviceError` for a bad value.
int configured_thread_count();

/// Runs the groups of native kernels in parallel.
///
/// Each thread starts on its own contiguous share, so that repeated launches find their data in that
/// core's cache, and then helps with the others' shares. A launch never waits for a worker to wake.
class ThreadPool {
 public:
  /// `thread_count` includes the caller of `run`.
  explicit ThreadPool(int thread_count);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Calls `entry` for each group in [0, groups), and returns when all have finished. Any thread may call
  /// it: while the workers serve another caller, this one works alone.
  void run(NativeEntry entry, const std::uint64_t* arguments, std::int64_t groups);

 private:
  static constexpr std::size_t cache_line = 64;

  struct alignas(cache_line) Share {
    std::atomic<std::int64_t> next;
    std::int64_t end;
  };

  struct Job {
    NativeEntry entry;
    const std::uint64_t* arguments;
    int share_count;
    /// How many groups a thread claims at once.
    std::int64_t batch;
  };

  void start_workers(int count);
  void serve();
  bool try_join();
  void post(NativeEntry entry, const std::uint64_t* arguments, std::int64_t first, std::int64_t end);
  void work(int thread);

  std::vector<Share> shares_;
  std::vector<pthread_t> workers_;
  std::atomic<int> named_workers_ = 0;
  std::atomic<bool> stopping_ = false;
  SpinLock in_use_;

  /// The number of workers inside `job_`, plus `open` while more may join. At zero the job may change.
  alignas(cache_line) std::atomic<std::uint32_t> members_ = 0;
  static constexpr std::uint32_t open = 1U << 31;
  Job job_{};
  Signal posted_;
  alignas(cache_line) Signal drained_;
};

}  // namespace skel::runtime
