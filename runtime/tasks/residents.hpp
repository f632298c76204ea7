#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/buffers/storage.hpp"
#include "runtime/placement/placer.hpp"
#include "runtime/support/origin.hpp"
#include "skel/runtime/arguments.hpp"

namespace skel::runtime::tasks {

/// The data that one environment's tasks leave on devices: by the host's address, for arguments, and by id,
/// for the placer. Records may outlive the environment, so they refer to this weakly.
class Residents : public std::enable_shared_from_this<Residents> {
 public:
  explicit Residents(placement::Placer& placer) : placer_(&placer) {}
  /// Lets go of the placer, and of the records that only flags kept.
  void close();

  /// Throws `ArgumentError` if any of the memory is resident already.
  detail::BufferPart register_memory(std::span<std::byte> memory, bool is_dynamic);
  /// Turns host memory that is resident, or asks to be, into a buffer. Gives false if it is so only in part.
  [[nodiscard]] bool resolve(detail::ArgumentParts& argument);
  /// Applies the resident and done flags of resolved arguments, once their task is accepted.
  void keep_or_release(std::span<const KernelArgument> arguments);

  /// Its id for the placer, which is told when the record dies.
  placement::DataId track(const std::shared_ptr<Storage>& storage);
  /// Null if it has died.
  std::shared_ptr<Storage> find(placement::DataId id) const;
  std::vector<std::shared_ptr<Storage>> all() const;

 private:
  struct HostEntry {
    /// Tasks in flight may keep a record that no later one should have to fit.
    bool is_wanted() const { return kept || !handles.expired(); }

    std::size_t bytes;
    std::uint64_t id;
    std::weak_ptr<Storage> storage;
    /// Set by the resident flag, until the done flag.
    std::shared_ptr<Storage> kept;
    /// Counts the user's handles apart from the environment's own references.
    std::weak_ptr<Storage> handles;
  };
  struct Tracked {
    std::weak_ptr<Storage> storage;
    /// Its key among the host's entries, if it ever had one.
    std::uintptr_t address = 0;
  };
  using HostEntries = std::map<std::uintptr_t, HostEntry>;
  /// A record's destructor takes the lock, so references that may be the last wait here until it is released.
  using Dropped = std::vector<std::shared_ptr<Storage>>;

  // These need the lock.
  std::pair<HostEntries::iterator, HostEntries::iterator> overlapping(std::span<std::byte> memory);
  std::shared_ptr<Storage> add(std::span<std::byte> memory, bool is_dynamic, Dropped& dropped);
  void watch(const std::shared_ptr<Storage>& storage, std::uintptr_t address);
  HostEntries::iterator entry_of(std::uint64_t id);

  void forget(std::uint64_t id);

  Origin origin_;
  mutable std::mutex mutex_;
  placement::Placer* placer_;
  /// No two overlap.
  HostEntries by_address_;
  std::unordered_map<std::uint64_t, Tracked> by_id_;
};

}  // namespace skel::runtime::tasks
