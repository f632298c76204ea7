#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace skel::runtime {

class Device;
struct Block;

/// Pooled memory starts on a multiple of this.
inline constexpr std::size_t buffer_alignment = 64;

/// What a kernel is given for a buffer: a host address, a `CUdeviceptr` or a `cl_mem`.
enum class NativeMemory : std::uintptr_t { none };

/// A counted reference to memory on one device. The last reference returns it to the device's pool.
/// A buffer of no bytes holds no memory, and equals a default one.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer other) noexcept;
  ~Buffer();

  /// Refers to host memory that someone else frees, for a device whose memory is the host's.
  static Buffer wrap(std::span<const std::byte> memory);

  std::size_t size() const;
  NativeMemory native() const;
  /// The bytes themselves, on a device whose memory is the host's.
  std::span<std::byte> host_bytes() const;
  bool is_wrapped() const;
  /// Whether this is the only reference.
  bool is_unique() const;

 private:
  friend class Pool;
  explicit Buffer(Block* block) : block_(block) {}

  Block* block_ = nullptr;
};

}  // namespace skel::runtime
