#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/cuda/driver.hpp"
#include "runtime/device/stream.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/support/lazy.hpp"

namespace skel::runtime::cuda {

/// A device's primary context, which skel shares with the CUDA runtime, and one logical device's streams in
/// it. They are made on first use, because that takes over 100 ms.
class Context {
 public:
  Context(std::string name, DeviceId id) : name_(std::move(name)), id_(id) {}

  /// Makes the context current on this thread. A thread that had another gets it back afterwards.
  class Scope {
   public:
    /// Throws `DeviceError` in a forked child.
    explicit Scope(Context& context, Channel channel = Channel::Main);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    StreamHandle stream() const { return stream_; }

   private:
    friend class Context;
    Scope(const Context& context, ContextHandle handle) noexcept;

    const Driver& driver_;
    std::optional<ContextHandle> displaced_;
    StreamHandle stream_ = nullptr;
  };

  const Driver& driver() const { return driver_; }
  const std::string& name() const { return name_; }
  DeviceId id() const { return id_; }
  bool is_started() const { return state_.peek() && !driver_.library.is_inherited(); }
  void check(Result result, std::string_view action) const { driver_.check(result, name_, action); }

  const Buffer& tickets() { return state().tickets; }
  void write(DevicePointer to, std::span<const std::byte> from);
  void read(DevicePointer from, std::span<std::byte> to);
  void synchronize();
  /// Lets copies to here from `peer` bypass the host, if the hardware allows it.
  void connect(Context& peer);

  /// Calls `release` once the work of all streams has finished, unless the driver can no longer be called.
  template <class Release>
  void release_when_idle(const Release& release) const noexcept {
    if (!driver_.library.accepts_releases()) return;
    const Scope scope(*this, state_.peek()->handle);
    driver_.synchronize_all();
    release();
  }

 private:
  struct State {
    ContextHandle handle = nullptr;
    std::array<StreamHandle, channel_count> streams{};
    Buffer tickets;
    /// Pinned memory: small writes through it need no wait, and small reads no driver staging.
    std::span<std::byte> staging;
  };

  const State& state();
  State start() const;
  /// Staging memory that no queued copy uses. Needs `staging_mutex_`.
  std::byte* claim_staging(std::size_t bytes);

  const Driver& driver_ = Driver::instance();
  std::string name_;
  DeviceId id_;
  Lazy<State> state_;
  std::mutex staging_mutex_;
  std::size_t staging_used_ = 0;
  std::mutex peers_mutex_;
  std::vector<DeviceId> peers_;
};

}  // namespace skel::runtime::cuda
