#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "runtime/memory/buffer.hpp"

namespace skel::runtime {

/// Where rows lie in a memory, in bytes.
struct Layout {
  std::size_t offset = 0;
  /// From the start of one row to that of the next. With several rows, it is at least their length.
  std::size_t pitch = 0;
};

/// The bytes that a copy moves: `count` rows of `length` bytes. What it reads and writes must not overlap.
struct Rows {
  std::size_t length = 0;
  std::size_t count = 1;
  Layout from;
  Layout to;

  std::size_t bytes() const { return length * count; }
  /// Whether the rows follow each other with no gaps on that side.
  bool is_dense(const Layout& side) const { return count == 1 || side.pitch == length; }
  /// The same copy, as one row if it has no gaps.
  Rows merged() const { return is_dense(from) && is_dense(to) ? Rows{bytes(), 1, from, to} : *this; }
  /// The two halves of the copy, by way of a memory of `bytes()`.
  Rows packing() const { return {length, count, from, {.pitch = length}}; }
  Rows unpacking() const { return {length, count, {.pitch = length}, to}; }
};

/// A point in a queue. A default one has passed. Any thread may use it.
class Event {
 public:
  class State {
   public:
    virtual ~State() = default;
    virtual bool has_passed() const = 0;
    virtual void wait() const = 0;
    virtual std::chrono::nanoseconds since(const Event& earlier) const = 0;
  };

  Event() = default;
  explicit Event(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  /// These two throw `DeviceError` if the work before it failed.
  bool has_passed() const { return !state_ || state_->has_passed(); }
  void wait() const {
    if (state_) state_->wait();
  }

  /// By the device's clock, which runs only under SKEL_TRACE. Both are of one queue, and have passed.
  std::chrono::nanoseconds since(const Event& earlier) const { return state_->since(earlier); }

  /// Null unless it comes from that back end.
  template <class OwnState>
  const OwnState* as() const {
    return dynamic_cast<const OwnState*>(state_.get());
  }

 private:
  std::shared_ptr<const State> state_;
};

/// A device's queues. Kernels run on `Main`. Copies on the other two overlap them and each other, and only
/// events order them: `Main` must await such a copy before its buffers are used or released.
enum class Channel : std::uint8_t { Main, Inward, Outward };
inline constexpr std::size_t channel_count = 3;

/// Whether the host's memory is free again when a copy returns.
enum class Blocking : bool { No, Yes };

/// One in-order queue, as a back end supplies it. It counts no transfers, and is given no empty copy.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void write(const Buffer& to, std::span<const std::byte> from, const Rows& rows, Blocking) = 0;
  virtual void read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Blocking) = 0;
  /// `from` is on any device that this one `reaches`.
  virtual void copy(const Buffer& to, const Buffer& from, const Rows& rows) = 0;
  /// `pattern` has 1 or 4 bytes, which divides `offset` and `bytes`.
  virtual void fill(const Buffer& to, std::size_t offset, std::size_t bytes,
                    std::span<const std::byte> pattern) = 0;

  /// Passes when all that is now queued has finished.
  virtual Event mark() = 0;
  /// Holds later work back until `event`. The caller waits instead if the queue cannot.
  virtual void await(const Event& event) = 0;
  virtual void synchronize() = 0;
};

}  // namespace skel::runtime
