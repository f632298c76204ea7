#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace skel::runtime {

class Device;
class Pool;

/// Pooled memory starts on a multiple of this.
inline constexpr std::size_t buffer_alignment = 64;

/// What a kernel is given for a buffer: a host address, a `CUdeviceptr` or a `cl_mem`.
enum class NativeMemory : std::uintptr_t { none };

/// The record behind a `Buffer`. Only `Buffer` and `Pool` use it.
struct Block {
  struct Links {
    Block* newer = nullptr;
    Block* older = nullptr;
  };

  NativeMemory memory;
  std::size_t size;
  /// Null if someone else frees the memory.
  Pool* pool = nullptr;
  std::size_t capacity = 0;
  std::atomic<std::uint32_t> references = 1;
  /// While it is unused: its place among the pool's blocks of this capacity, and among all of them.
  Links in_class;
  Links in_pool;
  /// May keep memory that someone else frees.
  std::shared_ptr<void> owner;
};

/// A counted reference to memory on one device. The last reference returns it to the device's pool.
/// A buffer of no bytes holds no memory, and equals a default one.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) : block_(other.block_) {
    if (block_) block_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() {
    if (block_) release();
  }

  /// Refers to host memory that someone else frees, for a device whose memory is the host's.
  static Buffer wrap(std::span<const std::byte> memory);
  /// Refers to a device's memory that someone else frees.
  static Buffer wrap(NativeMemory memory, std::size_t size, std::shared_ptr<void> owner = {});

  std::size_t size() const { return block_ ? block_->size : 0; }
  NativeMemory native() const { return block_ ? block_->memory : NativeMemory::none; }
  /// The bytes themselves, on a device whose memory is the host's.
  std::span<std::byte> host_bytes() const { return {reinterpret_cast<std::byte*>(native()), size()}; }
  bool is_wrapped() const { return block_ && !block_->pool; }
  std::shared_ptr<void> owner() const { return block_ ? block_->owner : nullptr; }
  /// Whether this is the only reference.
  bool is_unique() const { return !block_ || block_->references.load(std::memory_order_acquire) == 1; }

  /// Whether both are copies of one buffer.
  bool operator==(const Buffer&) const = default;

 private:
  friend class Pool;
  explicit Buffer(Block* block) : block_(block) {}
  void release() noexcept;

  Block* block_ = nullptr;
};

}  // namespace skel::runtime
