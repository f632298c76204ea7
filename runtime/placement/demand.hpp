#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace skel::runtime::placement {

/// A process chooses these. No two of its unfinished tasks have the same id, nor two pieces of its data.
enum class TaskId : std::uint64_t {};
enum class DataId : std::uint64_t {};

/// Bit `i` stands for device `i` of a process's list.
using DeviceSet = std::uint64_t;
inline constexpr std::size_t most_devices = 64;
inline constexpr DeviceSet every_device = ~DeviceSet{0};
constexpr DeviceSet only(std::size_t device) { return DeviceSet{1} << device; }

struct DeviceOffer {
  /// Processes that give the same name share the device.
  std::string name;
  std::uint64_t memory_bytes = 0;
};

/// Data that stays on the device after the task, until it is dropped or evicted.
struct ResidentUse {
  DataId data{};
  std::uint64_t bytes = 0;
  /// Then the copies on other devices no longer attract tasks.
  bool is_written = false;
  /// The devices on which it lives for good. It draws tasks there from the start, and is never evicted there.
  DeviceSet pinned = 0;
};

/// What a task needs of a device.
struct Demand {
  DeviceSet devices = every_device;
  /// The memory that it takes only while it runs.
  std::uint64_t bytes = 0;
  /// May name the same data twice.
  std::vector<ResidentUse> resident;
};

/// Receives a scheduler's decisions.
class Decisions {
 public:
  /// The task may now take its memory on that device, and run.
  virtual void place(TaskId task, std::size_t device) = 0;
  /// Asks to free an idle copy, saving it first if it is the newest, and then to report it `evicted`, even
  /// if it was gone already. Until then no task that uses the data is placed on that device.
  virtual void evict(DataId data, std::size_t device) = 0;

 protected:
  ~Decisions() = default;
};

}  // namespace skel::runtime::placement
