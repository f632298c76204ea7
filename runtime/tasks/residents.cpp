#include "runtime/tasks/residents.hpp"

#include <algorithm>

#include "runtime/cpu/cpu_device.hpp"
#include "skel/error.hpp"

namespace skel::runtime::tasks {
namespace {

std::uintptr_t address_of(std::span<std::byte> memory) {
  return reinterpret_cast<std::uintptr_t>(memory.data());
}

}  // namespace

void Residents::close() {
  HostEntries entries;
  const std::lock_guard lock(mutex_);
  placer_ = nullptr;
  entries.swap(by_address_);
}

auto Residents::overlapping(std::span<std::byte> memory)
    -> std::pair<HostEntries::iterator, HostEntries::iterator> {
  const std::uintptr_t begin = address_of(memory);
  auto first = by_address_.lower_bound(begin);
  if (first != by_address_.begin() && std::prev(first)->first + std::prev(first)->second.bytes > begin)
    --first;
  return {first, by_address_.lower_bound(begin + memory.size())};
}

std::shared_ptr<Storage> Residents::add(std::span<std::byte> memory, bool is_dynamic, Dropped& dropped) {
  const auto [first, last] = overlapping(memory);
  for (auto entry = first; entry != last; ++entry) dropped.push_back(std::move(entry->second.kept));
  by_address_.erase(first, last);
  auto storage = std::make_shared<Storage>(
      cpu_device(), Buffer::wrap(memory), memory.size(),
      Storage::Traits{.ownership = Ownership::registered, .is_dynamic = is_dynamic});
  by_address_[address_of(memory)] = {.bytes = memory.size(), .id = storage->id(), .storage = storage};
  watch(storage, address_of(memory));
  return storage;
}

detail::BufferPart Residents::register_memory(std::span<std::byte> memory, bool is_dynamic) {
  if (memory.empty())
    return {std::make_shared<Storage>(cpu_device(), Buffer(), 0, Storage::Traits{Ownership::registered})};
  Dropped dropped;
  const std::lock_guard lock(mutex_);
  const auto [first, last] = overlapping(memory);
  if (std::any_of(first, last, [](const auto& entry) { return entry.second.is_wanted(); }))
    throw ArgumentError("register_buffer: some of this memory is registered or resident already");
  std::shared_ptr<Storage> storage = add(memory, is_dynamic, dropped);
  Storage* const record = storage.get();
  std::shared_ptr<Storage> handle(record, [own = std::move(storage)](Storage*) mutable { own.reset(); });
  by_address_[address_of(memory)].handles = handle;
  return {.storage = std::move(handle), .bytes = memory.size()};
}

bool Residents::resolve(detail::ArgumentParts& argument) {
  const std::span<std::byte> memory = argument.host;
  if (memory.empty()) return true;
  const std::uintptr_t begin = address_of(memory);
  Dropped dropped;
  const std::lock_guard lock(mutex_);

  auto [entry, last] = overlapping(memory);
  std::shared_ptr<Storage> storage;
  if (entry != last && entry->first <= begin && begin + memory.size() <= entry->first + entry->second.bytes)
    storage = entry->second.storage.lock();
  if (!storage) {
    // The invalid flag replaces whatever flags had left at these addresses.
    const auto is_in_the_way = [&](const HostEntries::value_type& other) {
      return argument.is_invalid ? !other.second.handles.expired() : other.second.is_wanted();
    };
    if (std::any_of(entry, last, is_in_the_way)) return false;
    if (!argument.is_resident) return true;
    storage = add(memory, false, dropped);
    entry = by_address_.find(begin);
  }

  argument.form = detail::ArgumentForm::Buffer;
  argument.buffer = {.storage = std::move(storage), .offset = begin - entry->first, .bytes = memory.size()};
  argument.host = {};
  return true;
}

void Residents::keep_or_release(std::span<const KernelArgument> arguments) {
  for (const KernelArgument& given : arguments) {
    const detail::ArgumentParts& argument = given.parts();
    if (!argument.buffer.storage || !(argument.is_resident || argument.is_done)) continue;
    const std::lock_guard lock(mutex_);
    const auto entry = entry_of(argument.buffer.storage->id());
    if (entry == by_address_.end()) continue;
    HostEntry& found = entry->second;
    if (argument.is_done && argument.buffer.bytes == found.bytes)
      found.kept.reset();
    else if (argument.is_resident && found.handles.expired())
      found.kept = argument.buffer.storage;
  }
}

void Residents::watch(const std::shared_ptr<Storage>& storage, std::uintptr_t address) {
  by_id_.emplace(storage->id(), Tracked{storage, address});
  storage->on_destruction([residents = weak_from_this(), id = storage->id()] {
    if (const auto alive = residents.lock()) alive->forget(id);
  });
}

Residents::HostEntries::iterator Residents::entry_of(std::uint64_t id) {
  const auto tracked = by_id_.find(id);
  const auto entry = tracked != by_id_.end() ? by_address_.find(tracked->second.address) : by_address_.end();
  return entry != by_address_.end() && entry->second.id == id ? entry : by_address_.end();
}

void Residents::forget(std::uint64_t id) {
  if (origin_.is_inherited()) return;
  const std::lock_guard lock(mutex_);
  if (const auto entry = entry_of(id); entry != by_address_.end()) by_address_.erase(entry);
  by_id_.erase(id);
  if (placer_) placer_->drop(placement::DataId{id});
}

placement::DataId Residents::track(const std::shared_ptr<Storage>& storage) {
  const std::lock_guard lock(mutex_);
  if (!by_id_.contains(storage->id())) watch(storage, 0);
  return placement::DataId{storage->id()};
}

std::shared_ptr<Storage> Residents::find(placement::DataId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(static_cast<std::uint64_t>(id));
  return found != by_id_.end() ? found->second.storage.lock() : nullptr;
}

std::vector<std::shared_ptr<Storage>> Residents::all() const {
  std::vector<std::shared_ptr<Storage>> alive;
  const std::lock_guard lock(mutex_);
  for (const auto& entry : by_id_)
    if (auto storage = entry.second.storage.lock()) alive.push_back(std::move(storage));
  return alive;
}

}  // namespace skel::runtime::tasks
