#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "runtime/placement/demand.hpp"

namespace skel::runtime::placement {

class Ledger;

/// Resident data on one device.
struct Copy {
  Ledger* owner;
  DataId data;
  /// The device's position in its owner's list.
  std::size_t device;
  std::uint64_t bytes = 0;
  int users = 0;
  bool is_pinned = false;
  bool is_current = true;
  /// Whether it goes with its last user.
  bool is_dropped = false;
  bool is_being_evicted = false;
  /// Valid while it could be evicted.
  std::list<Copy*>::iterator among_idle;
};

/// What all processes together have on one device.
struct Occupancy {
  int tasks = 0;
  std::uint64_t bytes = 0;
  /// The parts of `bytes` that could be evicted, and that are being.
  std::uint64_t idle_bytes = 0;
  std::uint64_t leaving_bytes = 0;
  /// The least recently used is first.
  std::list<Copy*> idle;
};

enum class Room : std::uint8_t {
  Now,
  AfterEviction,
  AfterOtherTasks,
  /// Pinned data is in the way, and nothing that runs there will free any.
  Doubtful,
  Never,
};

/// How a task would fare on one device.
struct Prospect {
  std::size_t device;
  Room room;
  int load;
  /// The task's resident data that is not current there, and the memory that the task would add.
  std::uint64_t bytes_to_move;
  std::uint64_t bytes_to_add;
  /// All that it uses.
  std::uint64_t total_bytes;
};

/// Keeps one process's part of the devices' occupancy, and gives it all back when destroyed.
/// A demand here names each piece of data once.
class Ledger {
 public:
  struct Seat {
    std::shared_ptr<Occupancy> occupancy;
    std::uint64_t memory_bytes;
    /// This process's running tasks, and the memory that they take besides resident data.
    int tasks = 0;
    std::uint64_t task_bytes = 0;
  };

  Ledger(std::vector<Seat> seats, Decisions& decisions) : seats_(std::move(seats)), decisions_(decisions) {}
  ~Ledger();
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  const std::vector<Seat>& seats() const { return seats_; }
  Prospect prospect(const Demand& demand, std::size_t device) const;

  void start(TaskId task, const Demand& demand, std::size_t device);
  void end(const Demand& demand, std::size_t device);
  void drop(DataId data, DeviceSet devices);

  /// Evicts any process's idle data, but not the task's own, until the task would fit. Gives
  /// whether any is on its way out.
  bool make_room(const Demand& demand, const Prospect& prospect);
  /// Gives false, and does nothing, if the copy is in use or already being evicted.
  bool evict(DataId data, std::size_t device);
  void evicted(DataId data, std::size_t device);

 private:
  using Copies = std::map<std::pair<DataId, std::size_t>, Copy>;

  Occupancy& occupancy_of(const Copy& copy) const { return *seats_[copy.device].occupancy; }
  Copy& add(DataId data, std::size_t device, std::uint64_t bytes, bool is_pinned);
  void begin_idling(Copy& copy);
  void end_idling(Copy& copy);
  Copies::iterator erase(Copies::iterator position);

  std::vector<Seat> seats_;
  Decisions& decisions_;
  Copies copies_;
};

}  // namespace skel::runtime::placement
