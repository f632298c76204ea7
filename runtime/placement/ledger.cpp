#include "runtime/placement/ledger.hpp"

#include <algorithm>

namespace skel::runtime::placement {
namespace {

bool is_unused(const Copy& copy) { return copy.users == 0 && !copy.is_being_evicted; }
bool is_idle(const Copy& copy) { return is_unused(copy) && !copy.is_pinned; }
bool is_pinned_on(const ResidentUse& use, std::size_t device) { return (use.pinned & only(device)) != 0; }

}  // namespace

Ledger::~Ledger() {
  while (!copies_.empty()) erase(copies_.begin());
  for (const Seat& seat : seats_) {
    seat.occupancy->tasks -= seat.tasks;
    seat.occupancy->bytes -= seat.task_bytes;
  }
}

Prospect Ledger::prospect(const Demand& demand, std::size_t device) const {
  const Occupancy& occupancy = *seats_[device].occupancy;
  const std::uint64_t memory = seats_[device].memory_bytes;
  Prospect result{.device = device, .load = occupancy.tasks, .bytes_to_add = demand.bytes};
  result.total_bytes = demand.bytes;
  std::uint64_t freeable = occupancy.idle_bytes + occupancy.leaving_bytes;
  bool awaits_eviction = false;
  for (const ResidentUse& use : demand.resident) {
    result.total_bytes += use.bytes;
    const auto found = copies_.find({use.data, device});
    const Copy* copy = found == copies_.end() ? nullptr : &found->second;
    if (copy && copy->is_being_evicted) awaits_eviction = true;
    if (copy && is_idle(*copy)) freeable -= copy->bytes;
    if (!copy) result.bytes_to_add += use.bytes;
    if (copy ? !copy->is_current : !is_pinned_on(use, device)) result.bytes_to_move += use.bytes;
  }
  const std::uint64_t needed = occupancy.bytes + result.bytes_to_add;
  if (result.total_bytes > memory)
    result.room = Room::Never;
  else if (awaits_eviction)
    result.room = Room::AfterOtherTasks;
  else if (needed - freeable > memory)
    result.room = occupancy.tasks > 0 ? Room::AfterOtherTasks : Room::Doubtful;
  else
    result.room = needed <= memory ? Room::Now : Room::AfterEviction;
  return result;
}

void Ledger::start(TaskId task, const Demand& demand, std::size_t device) {
  Seat& seat = seats_[device];
  ++seat.tasks;
  ++seat.occupancy->tasks;
  seat.task_bytes += demand.bytes;
  seat.occupancy->bytes += demand.bytes;
  for (const ResidentUse& use : demand.resident) {
    if (use.is_written)
      for (auto other = copies_.lower_bound({use.data, 0});
           other != copies_.end() && other->second.data == use.data; ++other)
        other->second.is_current = false;
    Copy& copy = add(use.data, device, use.bytes, is_pinned_on(use, device));
    if (is_idle(copy)) end_idling(copy);
    ++copy.users;
    copy.is_current = true;
    copy.is_dropped = false;
  }
  decisions_.place(task, device);
}

void Ledger::end(const Demand& demand, std::size_t device) {
  Seat& seat = seats_[device];
  --seat.tasks;
  --seat.occupancy->tasks;
  seat.task_bytes -= demand.bytes;
  seat.occupancy->bytes -= demand.bytes;
  for (const ResidentUse& use : demand.resident) {
    const auto position = copies_.find({use.data, device});
    if (position == copies_.end()) continue;
    Copy& copy = position->second;
    --copy.users;
    if (is_idle(copy)) begin_idling(copy);
    if (is_unused(copy) && copy.is_dropped) erase(position);
  }
}

void Ledger::drop(DataId data, DeviceSet devices) {
  auto position = copies_.lower_bound({data, 0});
  while (position != copies_.end() && position->second.data == data) {
    Copy& copy = position->second;
    if ((devices & only(copy.device)) != 0) copy.is_dropped = true;
    position = copy.is_dropped && is_unused(copy) ? erase(position) : std::next(position);
  }
}

bool Ledger::make_room(const Demand& demand, const Prospect& prospect) {
  const Seat& seat = seats_[prospect.device];
  Occupancy& occupancy = *seat.occupancy;
  auto next = occupancy.idle.begin();
  while (next != occupancy.idle.end() &&
         occupancy.bytes - occupancy.leaving_bytes + prospect.bytes_to_add > seat.memory_bytes) {
    const Copy& copy = **next++;
    const auto is_this = [&](const ResidentUse& use) { return use.data == copy.data; };
    if (copy.owner != this || std::ranges::none_of(demand.resident, is_this))
      copy.owner->evict(copy.data, copy.device);
  }
  return occupancy.leaving_bytes > 0;
}

bool Ledger::evict(DataId data, std::size_t device) {
  // The daemon may ask for a copy that was dropped meanwhile, and still needs its answer.
  Copy& copy = add(data, device, 0, false);
  if (!is_idle(copy)) return false;
  end_idling(copy);
  copy.is_being_evicted = true;
  copy.is_current = false;
  occupancy_of(copy).leaving_bytes += copy.bytes;
  decisions_.evict(data, device);
  return true;
}

void Ledger::evicted(DataId data, std::size_t device) {
  const auto position = copies_.find({data, device});
  if (position != copies_.end() && position->second.is_being_evicted && position->second.users == 0)
    erase(position);
}

Copy& Ledger::add(DataId data, std::size_t device, std::uint64_t bytes, bool is_pinned) {
  const auto [position, is_new] = copies_.try_emplace(
      {data, device},
      Copy{.owner = this, .data = data, .device = device, .bytes = bytes, .is_pinned = is_pinned});
  Copy& copy = position->second;
  if (is_new) {
    occupancy_of(copy).bytes += bytes;
    if (!is_pinned) begin_idling(copy);
  }
  return copy;
}

void Ledger::begin_idling(Copy& copy) {
  Occupancy& occupancy = occupancy_of(copy);
  copy.among_idle = occupancy.idle.insert(occupancy.idle.end(), &copy);
  occupancy.idle_bytes += copy.bytes;
}

void Ledger::end_idling(Copy& copy) {
  Occupancy& occupancy = occupancy_of(copy);
  occupancy.idle.erase(copy.among_idle);
  occupancy.idle_bytes -= copy.bytes;
}

Ledger::Copies::iterator Ledger::erase(Copies::iterator position) {
  Copy& copy = position->second;
  if (is_idle(copy)) end_idling(copy);
  if (copy.is_being_evicted) occupancy_of(copy).leaving_bytes -= copy.bytes;
  occupancy_of(copy).bytes -= copy.bytes;
  return copies_.erase(position);
}

}  // namespace skel::runtime::placement
