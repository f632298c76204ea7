#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "runtime/device/stream.hpp"
#include "runtime/device/target.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/plan/kernel_image.hpp"

namespace skel {
struct DeviceInfo;
}

namespace skel::runtime {

class Group;

/// The length of `Device::tickets`.
inline constexpr std::int64_t ticket_count = 4096;

/// A kernel that is ready to run on every device with the `hardware` of the one that loaded it. Any thread
/// may launch it.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  /// Queues `groups` groups, at least one. `arguments` holds each buffer's `NativeMemory`, then the values.
  virtual void launch(Device& device, std::int64_t groups, std::span<const std::uint64_t> arguments) = 0;
};

/// A place with memory and an in-order queue. Devices live until the process ends, and any thread may
/// use one. Because the queue is in order, a buffer may be released while work on it is in flight.
class Device {
 public:
  virtual ~Device() = default;

  /// What `open_device` takes, as in "cuda:0".
  const std::string& name() const { return name_; }
  /// The hardware's own name.
  const std::string& description() const { return description_; }
  const Target& target() const { return target_; }
  DeviceInfo info() const;
  /// Whether `Buffer::host_bytes` and `Buffer::wrap` work here.
  bool has_host_memory() const {
    return !group_ && (target_.backend == Backend::Cpu || target_.backend == Backend::Reference);
  }

  /// Null unless it is a group. A group has no memory or queue but its members'.
  Group* group() const { return group_; }
  /// The plain device that a logical one is a part of. Any other device is its own.
  Device& hardware() const { return *hardware_; }
  bool is_logical() const { return hardware_ != this; }
  /// Another device on this plain one's hardware, with its own queues and a pool of at most `cap` bytes.
  virtual std::unique_ptr<Device> make_logical(std::string name, std::size_t cap) = 0;

  /// Uninitialised memory from the pool. Throws `MemoryError`.
  Buffer allocate(std::size_t bytes) { return pool_.allocate(bytes); }
  Pool& pool() { return pool_; }
  /// The host's memory, pinned where that lets copies be asynchronous and faster. It is no device's, so
  /// `peak_bytes` leaves it out. Keep its buffers until the copies that use them have finished.
  virtual Pool& host_pool();
  /// `ticket_count` 32-bit zeros, with which groups of a launch find the last to finish. The kernel
  /// zeroes them again, and no two launches that can overlap are given the same ones.
  virtual const Buffer& tickets() = 0;

  /// Queues the zeroing of all of `buffer`.
  void clear(const Buffer& buffer);
  /// Queues the filling of `bytes` bytes with repeats of `pattern`, whose size divides that.
  void fill(const Buffer& to, std::size_t offset, std::size_t bytes, std::span<const std::byte> pattern);
  /// Queues a copy within this device. See copy.hpp for those between devices.
  void copy(const Buffer& to, const Buffer& from, const Rows& rows);

  /// Copies after all queued work. `from` may be reused on return.
  void write(const Buffer& to, std::span<const std::byte> from, std::size_t offset = 0);
  void write(const Buffer& to, std::span<const std::byte> from, const Rows& rows);
  /// Waits for all queued work, and copies.
  void read(const Buffer& from, std::span<std::byte> to, std::size_t offset = 0);
  void read(const Buffer& from, std::span<std::byte> to, const Rows& rows);
  /// These queue the copy, which may use the host's memory until a later `mark` has passed. Unless that
  /// memory is from `host_pool`, the driver may make them wait.
  void start_write(const Buffer& to, std::span<const std::byte> from, const Rows& rows,
                   Channel channel = Channel::Main);
  void start_read(const Buffer& from, std::span<std::byte> to, const Rows& rows,
                  Channel channel = Channel::Main);

  /// As `Stream::mark` and `Stream::await`. The event may be any device's.
  Event mark(Channel channel = Channel::Main) { return stream(channel).mark(); }
  void await(const Event& event, Channel channel = Channel::Main) { stream(channel).await(event); }
  virtual void synchronize() { stream().synchronize(); }
  /// Whether this process may have queued work here.
  virtual bool is_started() const { return false; }

  virtual Stream& stream(Channel channel = Channel::Main) = 0;
  /// Whether this device's streams can copy from the buffers of `other`.
  virtual bool reaches(Device& other) = 0;

  /// Throws `CompileError`, with the driver's log.
  virtual std::shared_ptr<LoadedKernel> load(const KernelImage& image) = 0;

 protected:
  /// A plain device, or a group.
  Device(std::string name, std::string description, Target target, std::unique_ptr<MemorySource> memory,
         Group* group = nullptr);
  /// A logical device.
  Device(std::string name, Device& hardware, std::unique_ptr<MemorySource> memory, std::size_t cap);

  /// Fills in what the name, the target and the pool do not tell.
  virtual void describe(DeviceInfo& info) const = 0;

 private:
  void count_host_transfer(std::size_t bytes) const;

  std::string name_;
  std::string description_;
  Target target_;
  Device* hardware_ = this;
  Group* group_ = nullptr;
  Pool pool_;
};

}  // namespace skel::runtime
