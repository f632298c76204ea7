#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "runtime/placement/placer.hpp"
#include "runtime/tasks/batch.hpp"
#include "runtime/tasks/residents.hpp"

namespace skel::runtime::tasks {

/// Takes jobs to their end. A job waits for the tasks that it conflicts with, then for the placer to give it
/// a device, and then for a worker. A worker runs a job on the CPU itself. For a device with a queue it
/// starts a batch, and leaves the wait to that device's own thread. A job that can run only there need not
/// wait for the end of those in that queue.
class Dispatcher final : private placement::Decisions {
 public:
  Dispatcher(std::span<Device* const> devices, int workers, bool pins_workers, const Scheduling& scheduling);
  /// Waits for the jobs.
  ~Dispatcher();
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  Residents& residents() { return *residents_; }
  bool uses_daemon() const { return placer_.uses_daemon(); }

  void submit(std::unique_ptr<Job> job);
  /// Waits until no job is left, and gives the first error since the last call.
  std::exception_ptr drain();

 private:
  /// The work of one device.
  struct Lane {
    /// Gives false if nothing can start now.
    bool fill(Batch& batch, std::size_t most);
    QueueId id() const { return QueueId{reinterpret_cast<std::uintptr_t>(this)}; }

    std::deque<Job*> placed;
    /// The placer knows nothing of arrays, nor of buffers that no task has used, so a device may have less
    /// room than it thinks. A job that finds so tries once more, alone, with all idle data evicted.
    std::deque<Job*> short_of_memory;
    bool is_reserved = false;
    /// Counts batches.
    std::size_t running = 0;
    std::deque<Batch> started;
    Signal has_started;
  };

  void place(placement::TaskId task, std::size_t device) override;
  void evict(placement::DataId data, std::size_t device) override;

  void unblock(Job& job) noexcept;
  placement::Demand demand_of(const Job& job);
  void add_chore(std::function<void()> chore);

  void work();
  bool work_once();
  void hand_over(Batch batch);
  void await_batches(Lane& lane);
  void finish(Batch& batch);
  void evict_idle_data(std::size_t device);
  void drop_finished_data(const Job& job);
  void end(Job& job, Device* device) noexcept;
  void let_go();
  void stop() noexcept;

  const std::span<Device* const> devices_;

  /// The placer calls back under its own lock, so it is never called under this one.
  std::mutex mutex_;
  std::vector<Lane> lanes_;
  std::size_t next_lane_ = 0;
  std::deque<std::function<void()>> chores_;
  Signal has_work_;
  bool is_stopping_ = false;
  /// The jobs that are not over, and the calls that other tasks still have to make for them.
  std::size_t outstanding_ = 0;
  std::condition_variable is_drained_;
  std::exception_ptr first_error_;

  placement::Placer placer_;
  std::shared_ptr<Residents> residents_;
  std::vector<std::thread> threads_;
};

}  // namespace skel::runtime::tasks
