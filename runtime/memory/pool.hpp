#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <memory>
#include <string>

#include "runtime/memory/buffer.hpp"
#include "runtime/support/spin_lock.hpp"

namespace skel::runtime {

struct MemoryLimits {
  std::size_t total;
  std::size_t largest_buffer;
};

/// The system or a driver, from which a pool gets its memory. Any thread may call it.
class MemorySource {
 public:
  virtual ~MemorySource() = default;

  virtual MemoryLimits limits() const = 0;
  /// Gives `NativeMemory::none` if there is not enough.
  virtual NativeMemory acquire(std::size_t bytes) = 0;
  /// Queued work may still be using the memory.
  virtual void release(NativeMemory memory, std::size_t bytes) noexcept = 0;
};

struct PoolOptions {
  /// Lowers the source's limits.
  std::size_t cap = std::numeric_limits<std::size_t>::max();
  /// False for memory that is no device's.
  bool counts_in_peak = true;
};

/// Keeps released memory by size class, so that a repeated evaluation never reaches the system or driver.
///
/// Unused memory never exceeds a quarter of the device's. Before the pool grows, it also drops the
/// blocks unused for longest, down to twice the most that has been live, so changing sizes hold memory flat.
class Pool {
 public:
  /// `name` is the device's, for errors.
  Pool(std::string name, std::unique_ptr<MemorySource> source, PoolOptions options = {});
  /// No buffer may outlive its pool.
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  const MemoryLimits& limits() const { return limits_; }

  /// Throws `MemoryError` if the source has too little even once the unused blocks are returned.
  Buffer allocate(std::size_t bytes);
  /// Returns the oldest unused blocks to the source until at most `kept_bytes` remain.
  void trim(std::size_t kept_bytes) noexcept;
  bool owns(const Buffer& buffer) const { return buffer.block_ && buffer.block_->pool == this; }

  struct Usage {
    /// The sizes of the buffers that exist, and the most that was since the last reset.
    std::size_t live = 0;
    std::size_t peak = 0;
    /// The capacities of the blocks that await reuse.
    std::size_t unused = 0;
  };
  Usage usage() const;

  /// The greatest peak of any device's pool.
  static std::size_t highest_peak();
  /// Lowers every pool's peak to what is live.
  static void reset_peaks();

  /// The memory that a buffer of this size takes: from 1 MiB up, under 0.8% more.
  static std::size_t capacity_for(std::size_t bytes);

 private:
  friend class Buffer;
  struct Registry;

  template <Block::Links Block::* links>
  struct BlockList {
    void push(Block& block);
    void remove(Block& block);

    Block* newest = nullptr;
    Block* oldest = nullptr;
  };

  static constexpr int address_bits = 46;
  static constexpr int class_bits = 7;
  static std::size_t class_of(std::size_t capacity);

  Buffer grow(std::size_t bytes);
  NativeMemory acquire(std::size_t bytes);
  void recycle(Block& block) noexcept;
  // These two need the lock.
  void withdraw(Block& block);
  Buffer hand_out(Block& block, std::size_t bytes);

  std::string name_;
  std::unique_ptr<MemorySource> source_;
  MemoryLimits limits_;
  bool counts_in_peak_;

  mutable SpinLock lock_;
  Usage usage_;
  /// The greatest peak before the last reset.
  std::size_t earlier_peak_ = 0;
  BlockList<&Block::in_pool> unused_;
  std::array<BlockList<&Block::in_class>, (address_bits + 1) << class_bits> classes_;
};

}  // namespace skel::runtime
