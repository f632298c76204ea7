#pragma once

#include <poll.h>

#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/ipc/descriptor.hpp"
#include "runtime/placement/engine.hpp"

// What a process and skel-sched say to each other. A message is 64-bit words: its kind, the number of words
// that follow, and its fields.
namespace skel::runtime::placement {

/// A process opens with this, and the daemon answers with one that has no devices. It carries the version.
struct Hello {
  std::vector<DeviceOffer> devices;
};
/// The daemon sends it back, to show that it is alive.
struct Ping {};
struct Request {
  TaskId task;
  Demand demand;
};
struct Finish {
  TaskId task;
};
struct Drop {
  DataId data;
  DeviceSet devices;
};
struct Evicted {
  DataId data;
  std::uint64_t device;
};
// These two come from the daemon.
struct Place {
  TaskId task;
  std::uint64_t device;
};
struct Evict {
  DataId data;
  std::uint64_t device;
};

/// A message's kind is its position here.
using Message = std::variant<Hello, Ping, Request, Finish, Drop, Evicted, Place, Evict>;

inline constexpr std::size_t largest_message_bytes = std::size_t{64} << 10;

/// `SKEL_SCHED_SOCKET`, else "sched" in the runtime folder.
std::string default_socket();

/// One end of a connection. No call blocks.
class Channel {
 public:
  explicit Channel(ipc::Descriptor socket) : socket_(std::move(socket)) {}

  /// Queues a message for `flush`.
  void send(const Message& message);
  /// Sends what the socket will take. If the other end has gone, `receive` is the one to say so.
  void flush();
  bool has_unsent() const { return !unsent_.empty(); }

  /// Takes in some of what has arrived, and gives the messages that are whole, or nothing once the other end
  /// has gone. Throws `ArgumentError` for a garbled or oversized one.
  std::optional<std::vector<Message>> receive();

  /// The events on which to call `flush` and `receive`.
  pollfd events() const;

 private:
  ipc::Descriptor socket_;
  std::string unsent_;
  std::size_t sent_ = 0;
  std::string received_;
};

/// Waits for an event, a signal or the deadline.
void wait_for(std::span<pollfd> events, std::optional<Clock::time_point> deadline);

}  // namespace skel::runtime::placement
