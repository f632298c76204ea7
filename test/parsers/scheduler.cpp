// Instruments: runtime/placement/protocol.cpp runtime/placement/engine.cpp runtime/placement/ledger.cpp

#include <sys/socket.h>

#include <array>

#include "runtime/placement/protocol.hpp"
#include "skel/error.hpp"
#include "test/parsers/target.hpp"

namespace skel::fuzzing {
namespace {

using namespace runtime::placement;
using runtime::ipc::Descriptor;

struct Connection {
  Connection() {
    std::array<int, 2> ends{};
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "there are sockets");
    raw = Descriptor(ends[0]);
    channel.emplace(Descriptor(ends[1]));
  }

  Descriptor raw;
  std::optional<Channel> channel;
};

/// Obeys every message, as the daemon does some and a process the others. Each greeting starts a client.
class Listener final : Decisions {
 public:
  void hear(const Message& message) {
    if (clients_.empty() && !std::holds_alternative<Hello>(message)) return;
    std::visit(*this, message);
    engine_.dispatch(now_ += std::chrono::milliseconds(30));
  }

  void operator()(const Hello& hello) {
    clients_.emplace_front(engine_, hello.devices, static_cast<Decisions&>(*this));
  }
  void operator()(const Ping&) { clients_.splice(clients_.end(), clients_, clients_.begin()); }
  void operator()(const Request& news) { clients_.front().request(news.task, news.demand); }
  void operator()(const Finish& news) { clients_.front().finish(news.task); }
  void operator()(const Drop& news) { clients_.front().drop(news.data, news.devices); }
  void operator()(const Evicted& news) { clients_.front().evicted(news.data, news.device); }
  void operator()(const Place& news) { clients_.front().place(news.task, news.device); }
  void operator()(const Evict& news) { clients_.front().evict(news.data, news.device); }

 private:
  void place(TaskId, std::size_t device) override { require(device < most_devices, "a task has a device"); }
  void evict(DataId, std::size_t device) override { require(device < most_devices, "data has a device"); }

  Engine engine_{{.placement = Placement::near_data, .order = TaskOrder::first_that_fits, .saturation = 2}};
  std::list<Engine::Client> clients_;
  Clock::time_point now_;
};

}  // namespace

std::vector<std::string> seeds() {
  const auto request = [](std::uint64_t number) {
    return Request{TaskId{number}, {.devices = 1, .bytes = 10, .resident = {{DataId{number}, 60, true}}}};
  };
  Connection connection;
  for (const Message& message :
       std::vector<Message>{Hello{{{"a", 100}, {"b", 50}}}, request(1), request(2), Finish{TaskId{1}},
                            Evicted{DataId{1}, 0}, Hello{{{"a", 100}}}, request(3), Place{TaskId{3}, 0},
                            Ping{}, Drop{DataId{2}, 1}, Evict{DataId{4}, 1}, Finish{TaskId{2}}})
    connection.channel->send(message);
  connection.channel->flush();
  std::string bytes(4096, '\0');
  bytes.resize(recv(connection.raw.get(), bytes.data(), bytes.size(), 0));
  return {bytes};
}

void try_input(std::string_view input) {
  Connection connection;
  Listener listener;
  // In pieces that split messages.
  constexpr std::size_t piece_bytes = 203;
  for (std::size_t sent = 0; sent < input.size(); sent += piece_bytes) {
    const std::string_view piece = input.substr(sent, piece_bytes);
    send(connection.raw.get(), piece.data(), piece.size(), 0);
    try {
      for (const std::vector messages = connection.channel->receive().value();
           const Message& message : messages)
        listener.hear(message);
    } catch (const Error&) {
      return;
    }
  }
}

}  // namespace skel::fuzzing
