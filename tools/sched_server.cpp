#include "tools/sched_server.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <cstdio>
#include <list>

#include "runtime/placement/protocol.hpp"
#include "runtime/vocabulary.hpp"

namespace skel::tools {
namespace {

using namespace runtime::placement;
using runtime::ipc::Descriptor;

/// Each takes two descriptors, of the 1,024 that a process may usually have.
constexpr std::size_t most_sessions = 500;

/// A line that cannot be written is lost, and the daemon carries on.
void say(std::FILE* stream, pid_t process, std::string_view text) {
  std::fputs(fmt::format("process {}: {}\n", process, text).c_str(), stream);
  std::fflush(stream);
}

/// One process's connection.
class Session final : Decisions {
 public:
  Session(Engine& engine, Descriptor socket, pid_t process, bool is_verbose)
      : engine_(engine),
        channel_(std::move(socket)),
        process_(process),
        exit_(static_cast<int>(syscall(SYS_pidfd_open, process, 0))),
        is_verbose_(is_verbose) {}

  /// Sends what it can, and appends the two events that `serve` needs.
  void prepare(std::vector<pollfd>& events) {
    channel_.flush();
    events.push_back(channel_.events());
    events.push_back({.fd = exit_.get(), .events = POLLIN});
  }

  /// Gives whether the session goes on.
  bool serve(const pollfd& socket, const pollfd& exit) {
    if (exit.revents != 0) return false;
    if ((socket.revents & ~POLLOUT) == 0) return true;
    try {
      std::optional<std::vector<Message>> messages = channel_.receive();
      if (!messages) return false;
      for (Message& message : *messages) {
        if (!client_ && !std::holds_alternative<Hello>(message)) throw ArgumentError("it gave no greeting");
        std::visit([this](auto& news) { this->hear(news); }, message);
      }
      return true;
    } catch (const Error& error) {
      say(stderr, process_, fmt::format("dropped: {}", error.what()));
      return false;
    }
  }

 private:
  void hear(Hello& hello) {
    if (client_) throw ArgumentError("it gave a second greeting");
    devices_ = std::move(hello.devices);
    client_.emplace(engine_, devices_, static_cast<Decisions&>(*this));
    channel_.send(Hello{});
  }
  void hear(const Ping& ping) { channel_.send(ping); }
  void hear(Request& news) { client_->request(news.task, std::move(news.demand)); }
  void hear(const Finish& news) { client_->finish(news.task); }
  void hear(const Drop& news) { client_->drop(news.data, news.devices); }
  void hear(const Evicted& news) { client_->evicted(news.data, news.device); }
  static void hear(const Place&) { throw ArgumentError("it tried to place a task"); }
  static void hear(const Evict&) { throw ArgumentError("it tried to evict data"); }

  void place(TaskId task, std::size_t device) override {
    channel_.send(Place{task, device});
    if (is_verbose_) say(stdout, process_, "a task goes to " + devices_[device].name);
  }
  void evict(DataId data, std::size_t device) override {
    channel_.send(Evict{data, device});
    if (is_verbose_) say(stdout, process_, "data is evicted from " + devices_[device].name);
  }

  Engine& engine_;
  Channel channel_;
  pid_t process_;
  /// A forked child may keep the socket open after the process has died.
  Descriptor exit_;
  bool is_verbose_;
  std::vector<DeviceOffer> devices_;
  std::optional<Engine::Client> client_;
};

}  // namespace

void serve(Engine& engine, const runtime::ipc::Listener& listener, const Descriptor& stop, bool is_verbose) {
  std::list<Session> sessions;
  std::vector<pollfd> events;
  while (true) {
    const std::optional<Clock::time_point> deadline = engine.dispatch(Clock::now());
    events = {{.fd = stop.get(), .events = POLLIN}, {.fd = listener.socket().get(), .events = POLLIN}};
    for (Session& session : sessions) session.prepare(events);
    wait_for(events, deadline);
    if (events[0].revents != 0) return;

    auto session = sessions.begin();
    for (std::size_t k = 2; k < events.size(); k += 2)
      session = session->serve(events[k], events[k + 1]) ? std::next(session) : sessions.erase(session);

    if (events[1].revents == 0) continue;
    Descriptor socket = listener.accept();
    const std::optional<pid_t> process = runtime::ipc::trusted_peer(socket);
    if (process && sessions.size() < most_sessions)
      sessions.emplace_back(engine, std::move(socket), *process, is_verbose);
  }
}

}  // namespace skel::tools
