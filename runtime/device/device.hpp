#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "runtime/device/target.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/plan/kernel_image.hpp"

namespace skel::runtime {

/// The length of `Device::tickets`.
inline constexpr std::int64_t ticket_count = 4096;

/// A kernel that is ready to run on the device that loaded it. Any thread may launch it.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  /// Queues `groups` groups, at least one. `arguments` holds each buffer's `NativeMemory`, then the values.
  virtual void launch(std::int64_t groups, std::span<const std::uint64_t> arguments) = 0;
};

/// A place with memory and one in-order queue. Devices live until the process ends, and any thread may
/// use one. Because the queue is in order, a buffer may be released while work on it is in flight.
class Device {
 public:
  virtual ~Device() = default;

  /// What `open_device` takes, as in "cuda:0".
  const std::string& name() const;
  /// The hardware's own name.
  const std::string& description() const;
  const Target& target() const;
  /// Whether `Buffer::host_bytes` and `Buffer::wrap` work here.
  bool has_host_memory() const;

  /// Uninitialised memory from the pool. Throws `MemoryError`.
  Buffer allocate(std::size_t bytes);
  /// `ticket_count` 32-bit zeros, with which groups of a launch find the last to finish. The kernel
  /// zeroes them again, and no two launches that can overlap are given the same ones.
  virtual const Buffer& tickets() = 0;

  /// Copies to the start of `to`, after all queued work. `from` may be reused on return.
  virtual void write(const Buffer& to, std::span<const std::byte> from) = 0;
  /// Waits for all queued work, and copies from the start of `from`.
  virtual void read(const Buffer& from, std::span<std::byte> to) = 0;
  virtual void synchronize() = 0;

  /// Throws `CompileError`, with the driver's log.
  virtual std::shared_ptr<LoadedKernel> load(const KernelImage& image) = 0;
};

}  // namespace skel::runtime
