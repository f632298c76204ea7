#include "runtime/tasks/dispatcher.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/cpu/cpu_device.hpp"
#include "skel/error.hpp"

namespace skel::runtime::tasks {
namespace {

using placement::DataId;
using placement::TaskId;

/// Enough to hide the cost of a wait, and few enough that the first job's result is not kept long.
constexpr std::size_t largest_batch = 64;

TaskId id_of(const Job& job) { return TaskId{reinterpret_cast<std::uintptr_t>(&job)}; }
Job* job_of(TaskId task) { return reinterpret_cast<Job*>(task); }

std::vector<placement::DeviceOffer> offers_of(std::span<Device* const> devices) {
  std::vector<placement::DeviceOffer> offers;
  for (Device* device : devices) offers.push_back({device->name(), device->pool().limits().total});
  return offers;
}

/// If its values cannot be saved the copy stays, and a job that then lacks room says so.
bool try_to_evict(Storage& storage, Device& device) {
  try {
    return storage.evict(device);
  } catch (const Error&) {
    return false;
  }
}

/// Threads inherit their maker's cores, so those of the CPU and of drivers must not be left to a pinned one.
void start_devices(std::span<Device* const> devices) {
  run_groups([](const std::uint64_t*, std::int64_t) {}, nullptr, 2);
  for (Device* device : devices) device->synchronize();
}

/// Keeps the thread on the `number`th of the caller's cores, counted round.
void pin(std::thread& thread, int number) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
    int core = 0;
    for (int skipped = number % CPU_COUNT(&cores); !CPU_ISSET(core, &cores) || skipped-- > 0;) ++core;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    if (pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores) == 0) return;
  }
  throw DeviceError("the system does not let the workers be pinned");
}

}  // namespace

Dispatcher::Dispatcher(std::span<Device* const> devices, int workers, bool pins_workers,
                       const Scheduling& scheduling)
    : devices_(devices),
      lanes_(devices.size()),
      placer_(offers_of(devices), scheduling, *this),
      residents_(std::make_shared<Residents>(placer_)) {
  if (pins_workers) start_devices(devices);
  try {
    for (int number = 0; number < workers; ++number) {
      threads_.emplace_back([this] { work(); });
      if (pins_workers) pin(threads_.back(), number);
    }
    for (std::size_t i = 0; i < devices.size(); ++i)
      if (!devices[i]->has_host_memory()) threads_.emplace_back([this, i] { await_batches(lanes_[i]); });
  } catch (const std::exception& error) {
    stop();
    throw DeviceError(fmt::format("cannot start {} workers: {}", workers, error.what()));
  }
  for (std::thread& thread : threads_) pthread_setname_np(thread.native_handle(), "skel-tasks");
}

Dispatcher::~Dispatcher() {
  drain();
  stop();
  residents_->close();
}

void Dispatcher::stop() noexcept {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  has_work_.raise();
  for (Lane& lane : lanes_) lane.has_started.raise();
  for (std::thread& thread : threads_) thread.join();
}

std::exception_ptr Dispatcher::drain() {
  std::unique_lock lock(mutex_);
  is_drained_.wait(lock, [&] { return outstanding_ == 0; });
  return std::exchange(first_error_, nullptr);
}

void Dispatcher::let_go() {
  const std::lock_guard lock(mutex_);
  if (--outstanding_ == 0) is_drained_.notify_all();
}

void Dispatcher::submit(std::unique_ptr<Job> job) {
  Claims::Tasks earlier = job->parts;
  std::unique_lock claims_lock(Claims::mutex(), std::defer_lock);
  for (std::size_t i = 0; i < job->arguments.size(); ++i) {
    const ArgumentParts& argument = job->arguments[i].parts();
    if (argument.buffer.bytes == 0) continue;
    if (!claims_lock) claims_lock.lock();
    const Use use = argument.is_invalid || argument.is_done ? Use::Update : job->use_of(i);
    argument.buffer.storage->claims().add(range_of(argument.buffer), use, job->completion, earlier);
  }
  if (claims_lock) claims_lock.unlock();
  {
    const std::lock_guard lock(mutex_);
    outstanding_ += 1 + earlier.size();
  }

  Job& submitted = *job.release();
  submitted.blockers = 1 + earlier.size();
  const bool may_queue_behind = std::has_single_bit(submitted.allowed) && submitted.parts.empty();
  const QueueId queue = may_queue_behind ? lanes_[std::countr_zero(submitted.allowed)].id() : QueueId::none;
  // Those tasks may be another environment's, so this one must last until their calls return.
  for (const auto& task : earlier)
    task->then(
        [this, &submitted](const std::exception_ptr&) {
          unblock(submitted);
          let_go();
        },
        queue);
  unblock(submitted);
}

void Dispatcher::unblock(Job& job) noexcept {
  if (--job.blockers != 0) return;
  try {
    for (const auto& part : job.parts)
      if (part->error()) std::rethrow_exception(part->error());
    return placer_.request(id_of(job), demand_of(job));
  } catch (const MemoryError& error) {
    job.error = std::make_exception_ptr(MemoryError(fmt::format("{}: {}", job.describe(), error.what())));
  } catch (...) {
    job.error = std::current_exception();
  }
  // Not here, where a long chain of such jobs would recurse.
  add_chore([this, &job] { end(job, nullptr); });
}

placement::Demand Dispatcher::demand_of(const Job& job) {
  placement::Demand demand{.devices = job.allowed};
  for (std::size_t i = 0; i < job.arguments.size(); ++i) {
    const ArgumentParts& argument = job.arguments[i].parts();
    if (!argument.host.empty()) demand.bytes += Pool::capacity_for(argument.host.size());
    if (argument.buffer.bytes == 0 || (!job.kernel && !is_sent(argument))) continue;
    const std::shared_ptr<Storage>& storage = argument.buffer.storage;
    if (storage->is_wrapped()) {
      demand.bytes += Pool::capacity_for(argument.buffer.bytes);
      continue;
    }
    placement::ResidentUse use{.data = residents_->track(storage),
                               .bytes = Pool::capacity_for(storage->all().size()),
                               .is_written = argument.is_invalid || job.use_of(i) != Use::Read};
    if (const auto home = std::ranges::find(devices_, &storage->home());
        home != devices_.end() && !storage->is_registered())
      use.pinned = placement::only(home - devices_.begin());
    demand.resident.reserve(job.arguments.size());
    demand.resident.push_back(use);
  }
  return demand;
}

void Dispatcher::place(TaskId task, std::size_t device) {
  {
    const std::lock_guard lock(mutex_);
    lanes_[device].placed.push_back(job_of(task));
  }
  has_work_.raise();
}

void Dispatcher::evict(DataId data, std::size_t device) {
  add_chore([this, data, device] {
    if (const std::shared_ptr<Storage> storage = residents_->find(data))
      try_to_evict(*storage, *devices_[device]);
    placer_.evicted(data, device);
  });
}

void Dispatcher::add_chore(std::function<void()> chore) {
  {
    const std::lock_guard lock(mutex_);
    chores_.push_back(std::move(chore));
  }
  has_work_.raise();
}

void Dispatcher::work() {
  for (;;) {
    const std::uint32_t seen = has_work_.count();
    if (work_once()) continue;
    if (const std::lock_guard lock(mutex_); is_stopping_) return;
    has_work_.await(seen);
  }
}

bool Dispatcher::Lane::fill(Batch& batch, std::size_t most) {
  batch.is_second_try = !short_of_memory.empty();
  std::deque<Job*>& waiting = batch.is_second_try ? short_of_memory : placed;
  if (waiting.empty() || is_reserved || (batch.is_second_try && running != 0)) return false;
  const auto last = waiting.begin() + (batch.is_second_try ? 1 : std::min(most, waiting.size()));
  batch.jobs.assign(waiting.begin(), last);
  waiting.erase(waiting.begin(), last);
  is_reserved = batch.is_second_try;
  ++running;
  return true;
}

bool Dispatcher::work_once() {
  std::unique_lock lock(mutex_);
  if (!chores_.empty()) {
    const std::function<void()> chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    chore();
    return true;
  }
  for (std::size_t tried = 0; tried < lanes_.size(); ++tried) {
    const std::size_t position = next_lane_++ % lanes_.size();
    Lane& lane = lanes_[position];
    Device& device = *devices_[position];
    Batch batch(device, position);
    if (!lane.fill(batch, device.has_host_memory() ? 1 : largest_batch)) continue;
    lock.unlock();

    if (batch.is_second_try) evict_idle_data(position);
    batch.start();
    if (device.has_host_memory())
      finish(batch);
    else
      hand_over(std::move(batch));
    return true;
  }
  return false;
}

void Dispatcher::hand_over(Batch batch) {
  Lane& lane = lanes_[batch.position];
  const Claims::Tasks queued = batch.wholly_queued();
  {
    const std::lock_guard lock(mutex_);
    lane.started.push_back(std::move(batch));
  }
  lane.has_started.raise();
  // Only now, so that their followers also end after them.
  for (const auto& task : queued) task->note_queued(lane.id());
}

void Dispatcher::await_batches(Lane& lane) {
  for (;;) {
    const std::uint32_t seen = lane.has_started.count();
    std::unique_lock lock(mutex_);
    if (lane.started.empty()) {
      if (is_stopping_) return;
      lock.unlock();
      lane.has_started.await(seen);
      continue;
    }
    Batch batch = std::move(lane.started.front());
    lane.started.pop_front();
    lock.unlock();
    finish(batch);
  }
}

void Dispatcher::finish(Batch& batch) {
  batch.finish();
  const std::size_t position = batch.position;
  Lane& lane = lanes_[position];
  std::vector<Job*>& jobs = batch.jobs;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(jobs, [&](Job* job) {
      if (!job->lacks_memory || batch.is_second_try) return false;
      job->lacks_memory = false;
      job->error = nullptr;
      lane.short_of_memory.push_back(job);
      return true;
    });
    --lane.running;
    if (batch.is_second_try) lane.is_reserved = false;
    if (batch.is_second_try || !lane.short_of_memory.empty()) has_work_.raise();
  }
  for (Job* job : jobs) {
    drop_finished_data(*job);
    placer_.finish(id_of(*job));
    end(*job, devices_[position]);
  }
}

void Dispatcher::evict_idle_data(std::size_t device) {
  for (const std::shared_ptr<Storage>& storage : residents_->all())
    if (try_to_evict(*storage, *devices_[device]))
      placer_.drop(DataId{storage->id()}, placement::only(device));
}

void Dispatcher::drop_finished_data(const Job& job) {
  for (const KernelArgument& argument : job.arguments) {
    Storage* const storage = argument.parts().buffer.storage.get();
    if (!argument.parts().is_done || !storage) continue;
    placement::DeviceSet freed = 0;
    for (const Device* device : storage->drop_stale_copies())
      if (const auto found = std::ranges::find(devices_, device); found != devices_.end())
        freed |= placement::only(found - devices_.begin());
    placer_.drop(DataId{storage->id()}, freed);
  }
}

void Dispatcher::end(Job& job, Device* device) noexcept {
  const std::shared_ptr<Completion> completion = std::move(job.completion);
  const std::exception_ptr error = job.error;
  // Whoever wakes must find the job's handles gone.
  delete &job;
  if (error) {
    const std::lock_guard lock(mutex_);
    if (!first_error_) first_error_ = error;
  }
  completion->end(error, device);
  let_go();
}

}  // namespace skel::runtime::tasks
