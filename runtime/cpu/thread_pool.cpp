#include "runtime/cpu/thread_pool.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "runtime/cpu/float_environment.hpp"
#include "runtime/mpi/launch.hpp"
#include "runtime/support/parse.hpp"
#include "skel/error.hpp"

namespace skel::runtime {
namespace {

constexpr unsigned most_threads = 1024;
/// Kernels keep tiles on the stack, so its size must not depend on the user's limits.
constexpr std::size_t worker_stack_bytes = std::size_t{4} << 20;
/// Enough to even out the threads' finishing times, and few enough that claiming them costs nothing.
constexpr std::int64_t batches_per_share = 64;

int cores_of(pid_t process) {
  cpu_set_t cores;
  if (sched_getaffinity(process, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, most_threads));
}

}  // namespace

int configured_thread_count() {
  if (const std::string_view text = setting("SKEL_THREADS"); !text.empty()) {
    const unsigned count = parse_unsigned(text).value_or(0);
    if (count < 1 || count > most_threads)
      throw DeviceError(
          fmt::format("SKEL_THREADS is \"{}\", but must be a number from 1 to {}", text, most_threads));
    return static_cast<int>(count);
  }
  const auto ranks = static_cast<int>(mpi::ranks_on_machine());
  // Ranks share the launcher's cores, however it has bound them.
  return ranks == 1 ? cores_of(0) : std::clamp(cores_of(getppid()) / ranks, 1, cores_of(0));
}

ThreadPool::ThreadPool(int thread_count) : shares_(thread_count) { start_workers(thread_count - 1); }

ThreadPool::~ThreadPool() {
  stopping_ = true;
  posted_.raise();
  for (const pthread_t worker : workers_) pthread_join(worker, nullptr);
}

void ThreadPool::start_workers(int count) {
  workers_.reserve(count);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, worker_stack_bytes);
  // Signals sent to the process are for the application's own threads.
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&blocked, fault);
  pthread_attr_setsigmask_np(&attributes, &blocked);

  const auto serve_pool = [](void* pool) -> void* {
    static_cast<ThreadPool*>(pool)->serve();
    return nullptr;
  };
  // If the system refuses a thread, the others take its share.
  for (pthread_t worker{}; count > 0 && pthread_create(&worker, &attributes, serve_pool, this) == 0; --count)
    workers_.push_back(worker);
  pthread_attr_destroy(&attributes);
}

void ThreadPool::serve() {
  pthread_setname_np(pthread_self(), "skel-worker");
  const DefaultFloatEnvironment environment;
  const int thread = ++named_workers_;
  for (;;) {
    const std::uint32_t seen = posted_.count();
    if (stopping_) return;
    if (try_join()) {
      work(thread);
      if (members_.fetch_sub(1, std::memory_order_acq_rel) == 1) drained_.raise();
    }
    posted_.await(seen);
  }
}

bool ThreadPool::try_join() {
  std::uint32_t members = members_.load(std::memory_order_relaxed);
  while ((members & open) != 0)
    if (members_.compare_exchange_weak(members, members + 1, std::memory_order_acquire)) return true;
  return false;
}

void ThreadPool::run(NativeEntry entry, const std::uint64_t* arguments, std::int64_t groups) {
  const DefaultFloatEnvironment environment;
  std::int64_t first = 0;
  while (first < groups && (workers_.empty() || !in_use_.try_lock())) entry(arguments, first++);
  if (first == groups) return _mm_sfence();

  post(entry, arguments, first, groups);
  work(0);
  const std::uint32_t seen = drained_.count();
  if (members_.fetch_sub(open, std::memory_order_acq_rel) != open) drained_.await(seen);
  in_use_.unlock();
}

void ThreadPool::post(NativeEntry entry, const std::uint64_t* arguments, std::int64_t first,
                      std::int64_t end) {
  const std::int64_t groups = end - first;
  const std::int64_t count = std::min<std::int64_t>(groups, std::ssize(shares_));
  for (std::int64_t i = 0; i < count; ++i) {
    shares_[i].next.store(first, std::memory_order_relaxed);
    first += groups / count + (i < groups % count ? 1 : 0);
    shares_[i].end = first;
  }
  job_ = {entry, arguments, static_cast<int>(count), groups / count / batches_per_share + 1};
  members_.store(open, std::memory_order_release);
  posted_.raise();
}

void ThreadPool::work(int thread) {
  const Job job = job_;
  if (thread >= job.share_count) return;
  for (int visited = 0; visited < job.share_count; ++visited) {
    Share& share = shares_[(thread + visited) % job.share_count];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      const std::int64_t first = share.next.fetch_add(job.batch, std::memory_order_relaxed);
      const std::int64_t end = std::min(first + job.batch, share.end);
      for (std::int64_t group = first; group < end; ++group) job.entry(job.arguments, group);
    }
  }
  // Streaming stores are not ordered by a release.
  _mm_sfence();
}

}  // namespace skel::runtime
