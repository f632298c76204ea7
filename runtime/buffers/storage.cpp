#include "runtime/buffers/storage.hpp"

#include <algorithm>

#include "runtime/buffers/gate.hpp"
#include "runtime/device/copy.hpp"

namespace skel::runtime {
namespace {

constinit std::atomic<std::uint64_t> last_id = 0;

}  // namespace

bool has_addresses(const Device& device) { return device.target().backend != Backend::OpenCl; }

Storage::Storage(Device& home, Buffer memory, std::size_t bytes, Traits traits)
    : id_(++last_id), home_(home), bytes_(bytes), traits_(std::move(traits)), is_lent_(traits_.is_lent) {
  replicas_.push_back({.device = &home, .memory = std::move(memory), .is_for_kernels = !is_registered()});
  replicas_.front().newest.add(all());
}

Storage::~Storage() {
  if (traits_.owner) {
    // The owner may now free the memory, so neither an array nor queued work can be left on it.
    try {
      protect_arrays(replicas_.front(), all());
      if (home_.is_started()) home_.synchronize();
    } catch (const std::exception&) {
      // A leak is better than values that change.
      new std::shared_ptr(traits_.owner);  // NOLINT(bugprone-unhandled-exception-at-new)
    }
  }
  replicas_.clear();
  for (const auto& observer : observers_) observer();
}

void Storage::on_destruction(std::function<void()> observer) {
  const std::lock_guard lock(mutex_);
  observers_.push_back(std::move(observer));
}

Storage::Replica* Storage::find(const Device& device) {
  const auto found = std::ranges::find_if(
      replicas_, [&](const Replica& replica) { return replica.device == &device && replica.is_for_kernels; });
  return found != replicas_.end() ? &*found : nullptr;
}

Buffer Storage::acquire(Device& device, Range range, Use use) {
  const std::lock_guard lock(mutex_);
  Replica* replica = find(device);
  if (!replica)
    replica = &replicas_.emplace_back(
        Replica{.device = &device, .memory = device.allocate(bytes_), .is_for_kernels = true});
  return prepare(*replica, range, use);
}

Buffer Storage::acquire_home(Range range, Use use) {
  const std::lock_guard lock(mutex_);
  return prepare(replicas_.front(), range, use);
}

Buffer Storage::lend() {
  const std::lock_guard lock(mutex_);
  Buffer memory = prepare(replicas_.front(), all(), Use::Read);
  is_lent_ = true;
  return memory;
}

Buffer Storage::prepare(Replica& replica, Range range, Use use) {
  if (use != Use::Read) protect_arrays(replica, range);
  if (replicas_.size() == 1) return replica.memory;
  if (use != Use::Overwrite) fetch(replica, range);
  if (use != Use::Read) {
    for (Replica& other : replicas_) other.newest.remove(range);
    replica.newest.add(range);
  }
  return replica.memory;
}

void Storage::fetch(Replica& to, Range range) {
  for (const Replica& from : replicas_) {
    for (const Range gap : to.newest.gaps(range)) {
      for (const Range piece : from.newest.within(gap)) {
        protect_arrays(to, piece);
        copy({.from_device = from.device,
              .from = from.memory,
              .to_device = to.device,
              .to = to.memory,
              .rows = {.length = piece.size(), .from = {piece.begin}, .to = {piece.begin}}});
        to.newest.add(piece);
      }
    }
  }
}

void Storage::protect_arrays(Replica& replica, Range range) {
  if (&replica != &replicas_.front()) return;
  Buffer& memory = replica.memory;
  if (memory.is_wrapped())
    return before_write(home_, memory.native() + (has_addresses(home_) ? range.begin : 0), range.size());
  if (!is_lent_) return;
  // Arrays that were made of the buffer move, so that it keeps its address. If the memory was an array's in
  // the first place, or is still being read, the buffer moves.
  if (!memory.is_unique()) before_write(home_, memory.native(), bytes_);
  if (!memory.is_unique()) {
    Buffer own = home_.allocate(bytes_);
    home_.copy(own, memory, {.length = bytes_});
    memory = std::move(own);
  }
  is_lent_ = false;
}

void Storage::invalidate(Range range) {
  const std::lock_guard lock(mutex_);
  for (Replica& replica : replicas_) replica.newest.remove(range);
  replicas_.front().newest.add(range);
}

/// Only an output may change registered memory, so until one does, evicted values wait beside it.
Storage::Replica& Storage::refuge() {
  if (!is_registered()) return replicas_.front();
  const auto found =
      std::ranges::find(replicas_.begin() + 1, replicas_.end(), false, &Replica::is_for_kernels);
  if (found != replicas_.end()) return *found;
  return replicas_.emplace_back(
      Replica{.device = &home_, .memory = home_.allocate(bytes_), .is_for_kernels = false});
}

bool Storage::evict(Device& device) {
  const std::lock_guard lock(mutex_);
  const Replica* const replica = find(device);
  if (!replica || replica == &replicas_.front() || !replica->memory.is_unique()) return false;
  const std::ptrdiff_t position = replica - replicas_.data();
  Ranges only_here = replica->newest;
  for (const Replica& other : replicas_)
    if (&other != replica)
      for (const Range range : other.newest.parts()) only_here.remove(range);
  for (const Range range : only_here.parts()) fetch(refuge(), range);
  replicas_.erase(replicas_.begin() + position);
  return true;
}

std::vector<Device*> Storage::drop_stale_copies() {
  const std::lock_guard lock(mutex_);
  std::vector<Device*> freed;
  for (auto replica = replicas_.begin() + 1; replica != replicas_.end();) {
    if (replica->newest.empty() && replica->memory.is_unique()) {
      if (replica->is_for_kernels) freed.push_back(replica->device);
      replica = replicas_.erase(replica);
    } else {
      ++replica;
    }
  }
  return freed;
}

std::size_t Storage::resident_bytes(const Device& device) const {
  const std::lock_guard lock(mutex_);
  const auto is_there = [&](const Replica& replica) {
    return replica.device == &device && replica.is_for_kernels;
  };
  return std::any_of(replicas_.begin() + 1, replicas_.end(), is_there) ? bytes_ : 0;
}

}  // namespace skel::runtime
