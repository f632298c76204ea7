#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/buffers/claims.hpp"
#include "runtime/memory/buffer.hpp"
#include "skel/detail/buffer_part.hpp"

namespace skel::runtime {

/// The one record of where a buffer's data is: its copies, and the ranges in which each has the newest
/// values.
///
/// The home copy lasts as long as the record. Tasks make the others, which are evicted to make room. That of
/// registered memory is the user's, and no kernel is given it. Any thread may call these functions; `claims`
/// keeps the uses that conflict apart.
class Storage {
 public:
  struct Traits {
    Ownership ownership = Ownership::owned;
    BufferAccess access = BufferAccess::read_write;
    /// Whether kernels write it without being told to.
    bool is_dynamic = true;
    /// Whether arrays may hold the memory too.
    bool is_lent = false;
    /// Whether other processes may write it.
    bool is_shared = false;
    /// Keeps wrapped memory alive.
    std::shared_ptr<void> owner = {};
  };

  Storage(Device& home, Buffer memory, std::size_t bytes, Traits traits);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// No other record in this process ever has it.
  std::uint64_t id() const { return id_; }
  Device& home() const { return home_; }
  Range all() const { return {0, bytes_}; }
  const Traits& traits() const { return traits_; }
  bool is_registered() const { return traits_.ownership == Ownership::registered; }
  bool is_wrapped() const { return traits_.ownership == Ownership::wrapped; }
  Claims& claims() { return claims_; }

  /// The whole copy on that device, with `range` ready for that use, and from now on the only newest one if
  /// it is a write. While the result lives the copy is not evicted. Throws `MemoryError`.
  Buffer acquire(Device& device, Range range, Use use);
  Buffer acquire_home(Range range, Use use);
  /// The home copy, whole and ready, for an array to rest on until the next write.
  Buffer lend();

  /// Takes the home copy for the newest in that range, whatever kernels wrote.
  void invalidate(Range range);
  /// Frees the device's copy if it is idle, and first saves what only it has.
  bool evict(Device& device);
  /// Frees the idle copies that have nothing of value, and gives their devices.
  std::vector<Device*> drop_stale_copies();
  /// The bytes in copies that could be evicted from the device.
  std::size_t resident_bytes(const Device& device) const;

  /// The destructor calls it, once the memory is free.
  void on_destruction(std::function<void()> observer);

 private:
  struct Replica {
    Device* device;
    Buffer memory;
    Ranges newest;
    /// False for registered memory, and for what is saved on its behalf.
    bool is_for_kernels;
  };

  // These need the lock.
  Replica* find(const Device& device);
  Buffer prepare(Replica& replica, Range range, Use use);
  void fetch(Replica& to, Range range);
  void protect_arrays(Replica& replica, Range range);
  Replica& refuge();

  const std::uint64_t id_;
  Device& home_;
  const std::size_t bytes_;
  const Traits traits_;
  Claims claims_;

  mutable std::mutex mutex_;
  /// The home copy comes first.
  std::vector<Replica> replicas_;
  bool is_lent_;
  std::vector<std::function<void()>> observers_;
};

inline Range range_of(const detail::BufferPart& part) { return {part.offset, part.offset + part.bytes}; }

/// Whether a kernel can be given a place inside a buffer. An OpenCL memory object is no address.
bool has_addresses(const Device& device);

inline NativeMemory operator+(NativeMemory memory, std::size_t bytes) {
  return NativeMemory{static_cast<std::uintptr_t>(memory) + bytes};
}

}  // namespace skel::runtime
