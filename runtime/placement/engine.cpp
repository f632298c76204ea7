#include "runtime/placement/engine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/placement/policy.hpp"
#include "skel/error.hpp"

namespace skel::runtime::placement {
namespace {

/// More than any device has, and little enough that no sum of sizes overflows.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 50;

std::vector<Ledger::Seat> take_seats(std::map<std::string, std::weak_ptr<Occupancy>>& known,
                                     const std::vector<DeviceOffer>& offers) {
  if (offers.size() > most_devices)
    throw ArgumentError(fmt::format("tasks can use at most {} devices, not {}", most_devices, offers.size()));
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  std::vector<Ledger::Seat> seats;
  for (const DeviceOffer& offer : offers) {
    std::shared_ptr<Occupancy> occupancy = known[offer.name].lock();
    if (!occupancy) known[offer.name] = occupancy = std::make_shared<Occupancy>();
    seats.push_back({std::move(occupancy), std::min(offer.memory_bytes, most_bytes)});
  }
  return seats;
}

void merge_repeated_data(std::vector<ResidentUse>& uses) {
  std::ranges::sort(uses, {}, &ResidentUse::data);
  std::size_t kept = 0;
  for (const ResidentUse use : uses) {
    if (kept == 0 || uses[kept - 1].data != use.data) uses[kept++] = use;
    uses[kept - 1].is_written |= use.is_written;
    uses[kept - 1].pinned |= use.pinned;
    uses[kept - 1].bytes = std::max(uses[kept - 1].bytes, use.bytes);
  }
  uses.resize(kept);
}

}  // namespace

Engine::Engine(const SchedulingPolicy& policy) : policy_(policy) { validate(policy); }

Engine::Line* Engine::line_with_oldest() {
  Line* oldest = nullptr;
  for (Line& line : lines_)
    if (line.next != line.tasks.end() && (!oldest || (*line.next)->arrival < (*oldest->next)->arrival))
      oldest = &line;
  return oldest;
}

std::optional<Clock::time_point> Engine::dispatch(Clock::time_point now) {
  std::optional<Clock::time_point> next_call;
  for (Line& line : lines_) line.next = line.tasks.begin();
  while (Line* line = line_with_oldest()) {
    Client& client = *line->client;
    Task& task = **line->next++;
    prospects_.clear();
    for (DeviceSet rest = line->devices; rest != 0; rest &= rest - 1)
      prospects_.push_back(client.ledger_.prospect(task.demand, std::countr_zero(rest)));

    const Choice choice = choose(policy_, prospects_, client.turn_);
    if (choice.patience.count() > 0 && !task.waits_for_data_since) task.waits_for_data_since = now;
    const Clock::time_point deadline = task.waits_for_data_since.value_or(now) + choice.patience;
    if (!choice.best) {
      if (choice.is_saturated) line->next = line->tasks.end();
    } else if (now < deadline) {
      next_call = std::min(deadline, next_call.value_or(deadline));
    } else if (choice.best->room == Room::Now || !client.ledger_.make_room(task.demand, *choice.best)) {
      client.start(task, choice.best->device);
      continue;
    }
    if (policy_.order == TaskOrder::fifo) break;
  }
  return next_call;
}

Engine::Client::Client(Engine& engine, const std::vector<DeviceOffer>& devices, Decisions& decisions)
    : engine_(engine), ledger_(take_seats(engine.devices_, devices), decisions) {
  for (const DeviceOffer& device : devices) names_.push_back(device.name);
}

Engine::Client::~Client() {
  engine_.lines_.remove_if([&](const Line& line) { return line.client == this; });
}

void Engine::Client::check_fits_somewhere(const Demand& demand) const {
  if (demand.devices == 0) throw ArgumentError("the task has no device that it may run on");
  std::uint64_t total = std::min(demand.bytes, 2 * most_bytes);
  for (const ResidentUse& use : demand.resident)
    total = std::min(total + std::min(use.bytes, 2 * most_bytes), 2 * most_bytes);
  const std::vector<Ledger::Seat>& seats = ledger_.seats();
  std::size_t largest = std::countr_zero(demand.devices);
  for (std::size_t device = largest; device < seats.size(); ++device)
    if ((demand.devices & only(device)) != 0 && seats[device].memory_bytes > seats[largest].memory_bytes)
      largest = device;
  if (total > seats[largest].memory_bytes)
    throw MemoryError(
        fmt::format("the task needs {} bytes, but the largest device that it may run on, {}, has {}", total,
                    names_[largest], seats[largest].memory_bytes));
}

void Engine::Client::request(TaskId id, Demand demand) {
  if (names_.size() < most_devices) demand.devices &= only(names_.size()) - 1;
  merge_repeated_data(demand.resident);
  check_fits_somewhere(demand);
  const auto [position, is_new] = tasks_.try_emplace(id);
  if (!is_new) throw ArgumentError("a task asked for a device twice");

  std::list<Line>& lines = engine_.lines_;
  auto line = std::ranges::find_if(
      lines, [&](const Line& other) { return other.client == this && other.devices == demand.devices; });
  if (line == lines.end()) line = lines.insert(line, {.client = this, .devices = demand.devices});
  Task& task = position->second;
  task = {.id = id,
          .demand = std::move(demand),
          .arrival = engine_.arrivals_++,
          .line = &*line,
          .in_line = line->tasks.insert(line->tasks.end(), &task)};
  ++waiting_;
}

void Engine::Client::start(Task& task, std::size_t device) {
  Line* const line = std::exchange(task.line, nullptr);
  line->tasks.erase(task.in_line);
  if (line->tasks.empty()) engine_.lines_.remove_if([&](const Line& other) { return &other == line; });
  --waiting_;
  task.device = device;
  turn_ = device + 1;
  ledger_.start(task.id, task.demand, device);
}

void Engine::Client::finish(TaskId id) {
  const auto position = tasks_.find(id);
  if (position == tasks_.end() || position->second.line)
    throw ArgumentError("a task that was not running finished");
  ledger_.end(position->second.demand, position->second.device);
  tasks_.erase(position);
}

void Engine::Client::place(TaskId id, std::size_t device) {
  const auto position = tasks_.find(id);
  if (position == tasks_.end() || !position->second.line)
    throw ArgumentError("a task that was not waiting was placed");
  Task& task = position->second;
  if (device >= names_.size() || (task.demand.devices & only(device)) == 0)
    throw ArgumentError("a task was placed on a device that it may not run on");
  start(task, device);
}

void Engine::Client::evict(DataId data, std::size_t device) {
  if (device >= names_.size() || !ledger_.evict(data, device))
    throw ArgumentError("data that is not idle was evicted");
}

}  // namespace skel::runtime::placement
