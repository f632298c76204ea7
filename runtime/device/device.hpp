#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "runtime/device/target.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/memory/pool.hpp"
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
  const std::string& name() const { return name_; }
  /// The hardware's own name.
  const std::string& description() const { return description_; }
  const Target& target() const { return target_; }
  /// Whether `Buffer::host_bytes` and `Buffer::wrap` work here.
  bool has_host_memory() const {
    return target_.backend == Backend::Cpu || target_.backend == Backend::Reference;
  }

  /// Uninitialised memory from the pool. Throws `MemoryError`.
  Buffer allocate(std::size_t bytes) { return pool_.allocate(bytes); }
  Pool& pool() { return pool_; }
  /// `ticket_count` 32-bit zeros, with which groups of a launch find the last to finish. The kernel
  /// zeroes them again, and no two launches that can overlap are given the same ones.
  virtual const Buffer& tickets() = 0;

  /// Queues the zeroing of all of `buffer`, whose size is a multiple of 4.
  virtual void clear(const Buffer& buffer) = 0;
  /// Copies to the start of `to`, after all queued work. `from` may be reused on return.
  virtual void write(const Buffer& to, std::span<const std::byte> from) = 0;
  /// Waits for all queued work, and copies from the start of `from`.
  virtual void read(const Buffer& from, std::span<std::byte> to) = 0;
  virtual void synchronize() = 0;
  /// Whether this process may have queued work here.
  virtual bool is_started() const { return false; }

  /// Throws `CompileError`, with the driver's log.
  virtual std::shared_ptr<LoadedKernel> load(const KernelImage& image) = 0;

 protected:
  Device(std::string name, std::string description, Target target, std::unique_ptr<MemorySource> memory)
      : name_(std::move(name)),
        description_(std::move(description)),
        target_(std::move(target)),
        pool_(name_, std::move(memory)) {}

 private:
  std::string name_;
  std::string description_;
  Target target_;
  Pool pool_;
};

}  // namespace skel::runtime
