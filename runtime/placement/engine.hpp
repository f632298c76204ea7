#pragma once

#include <chrono>
#include <list>
#include <map>
#include <optional>
#include <unordered_map>

#include "runtime/placement/ledger.hpp"
#include "skel/scheduling.hpp"

namespace skel::runtime::placement {

using Clock = std::chrono::steady_clock;

/// Decides where and when the tasks of its clients run. It has no thread, lock or clock of its own, so that
/// it serves one process and skel-sched alike.
class Engine {
 public:
  class Client;

  /// Throws `ArgumentError` for a bad policy.
  explicit Engine(const SchedulingPolicy& policy);

  /// Makes every decision that can be made. Call it after any change, and again by the time that it gives.
  std::optional<Clock::time_point> dispatch(Clock::time_point now);

 private:
  struct Task;

  /// A client's waiting tasks for one set of devices, oldest first. Saturation stops them all at once.
  struct Line {
    Client* client;
    DeviceSet devices;
    std::list<Task*> tasks;
    /// The next that `dispatch` considers.
    std::list<Task*>::iterator next;
  };

  struct Task {
    TaskId id;
    Demand demand;
    std::uint64_t arrival;
    /// Null once it is placed, on `device`.
    Line* line;
    std::list<Task*>::iterator in_line;
    std::size_t device;
    std::optional<Clock::time_point> waits_for_data_since;
  };

  Line* line_with_oldest();

  SchedulingPolicy policy_;
  std::map<std::string, std::weak_ptr<Occupancy>> devices_;
  std::list<Line> lines_;
  std::uint64_t arrivals_ = 0;
  std::vector<Prospect> prospects_;
};

/// One process. All that it held is free again once this is destroyed. A call that makes no sense throws
/// `ArgumentError`, and changes nothing.
class Engine::Client {
 public:
  Client(Engine& engine, const std::vector<DeviceOffer>& devices, Decisions& decisions);
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // As in `Placer`.
  void request(TaskId id, Demand demand);
  void finish(TaskId id);
  void drop(DataId data, DeviceSet devices) { ledger_.drop(data, devices); }
  void evicted(DataId data, std::size_t device) { ledger_.evicted(data, device); }

  // These follow another engine's decisions, so that this one can take over from it at any moment.
  void place(TaskId id, std::size_t device);
  void evict(DataId data, std::size_t device);

  bool has_waiting_tasks() const { return waiting_ > 0; }

 private:
  friend Engine;

  void check_fits_somewhere(const Demand& demand) const;
  void start(Task& task, std::size_t device);

  Engine& engine_;
  std::vector<std::string> names_;
  Ledger ledger_;
  std::unordered_map<TaskId, Task> tasks_;
  std::size_t waiting_ = 0;
  std::size_t turn_ = 0;
};

}  // namespace skel::runtime::placement
