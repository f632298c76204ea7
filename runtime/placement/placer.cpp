#include "runtime/placement/placer.hpp"

#include <sys/eventfd.h>

#include <array>
#include <mutex>
#include <thread>
#include <tuple>

#include "runtime/ipc/runtime_folder.hpp"
#include "runtime/ipc/socket.hpp"
#include "runtime/placement/engine.hpp"
#include "runtime/placement/protocol.hpp"
#include "skel/error.hpp"

namespace skel::runtime::placement {
namespace {

/// While tasks wait, a silent daemon is asked for a sign of life this often, and given up after a few times.
constexpr std::chrono::seconds ping_interval{1};
constexpr int most_unanswered_pings = 3;

std::optional<Channel> greet_daemon(const std::string& path, const std::vector<DeviceOffer>& devices) {
  ipc::Descriptor socket = path.empty() ? ipc::Descriptor() : ipc::connect_to(path);
  if (!socket) return std::nullopt;
  Channel channel(std::move(socket));
  channel.send(Hello{devices});
  const Clock::time_point deadline = Clock::now() + most_unanswered_pings * ping_interval;
  try {
    while (Clock::now() < deadline) {
      channel.flush();
      std::array events{channel.events()};
      wait_for(events, deadline);
      const std::optional<std::vector<Message>> answer = channel.receive();
      if (answer && answer->empty()) continue;
      if (answer && answer->size() == 1 && std::holds_alternative<Hello>(answer->front())) return channel;
      break;
    }
  } catch (const ArgumentError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

/// The engine hears of everything. While there is a daemon it only follows that one's decisions.
class Placer::State {
 public:
  State(const std::vector<DeviceOffer>& devices, const Scheduling& scheduling, Decisions& decisions)
      : engine_(scheduling.policy),
        client_(engine_, devices, decisions),
        daemon_(greet_daemon(scheduling.socket.value_or(default_socket()), devices)) {
    if (!alarm_) ipc::fail_with_errno("cannot start the scheduler");
    const std::lock_guard lock(mutex_);
    if (daemon_) rouse();
  }

  ~State() {
    if (!watcher_.joinable()) return;
    {
      const std::lock_guard lock(mutex_);
      is_stopping_ = true;
      rouse();
    }
    watcher_.join();
  }

  bool is_inherited() const { return getpid() != process_; }

  bool uses_daemon() {
    const std::lock_guard lock(mutex_);
    return daemon_.has_value();
  }

  template <class News>
  void report(News news) {
    const std::lock_guard lock(mutex_);
    if (!daemon_) {
      record(std::move(news));
      return dispatch();
    }
    record(news);
    const bool was_backed_up = daemon_->has_unsent();
    daemon_->send(std::move(news));
    if (was_backed_up) return;
    daemon_->flush();
    if (daemon_->has_unsent()) rouse();
  }

 private:
  void record(Request news) { client_.request(news.task, std::move(news.demand)); }
  void record(Finish news) { client_.finish(news.task); }
  void record(Drop news) { client_.drop(news.data, news.devices); }
  void record(Evicted news) { client_.evicted(news.data, news.device); }

  void dispatch() {
    if (!client_.has_waiting_tasks()) return;
    const std::optional<Clock::time_point> next_call = engine_.dispatch(Clock::now());
    if (!next_call || (deadline_ && *deadline_ <= *next_call)) return;
    deadline_ = next_call;
    rouse();
  }

  /// Makes the watcher look again at what it waits for.
  void rouse() {
    if (!watcher_.joinable()) watcher_ = std::thread([this] { watch(); });
    eventfd_write(alarm_.get(), 1);
  }

  void watch() {
    std::unique_lock lock(mutex_);
    while (!is_stopping_) {
      if (daemon_ && !deadline_) deadline_ = Clock::now() + ping_interval;
      std::array events{pollfd{.fd = alarm_.get(), .events = POLLIN},
                        daemon_ ? daemon_->events() : pollfd{.fd = -1}};
      const std::optional<Clock::time_point> deadline = deadline_;
      lock.unlock();
      wait_for(events, deadline);
      eventfd_t count = 0;
      if (events[0].revents != 0) eventfd_read(alarm_.get(), &count);
      lock.lock();

      const bool is_due = deadline_ && *deadline_ <= Clock::now();
      if (is_due) deadline_.reset();
      if (daemon_ && !converse(is_due)) daemon_.reset();
      if (!daemon_) dispatch();
    }
  }

  /// Gives false if the daemon is dead, stuck or talks nonsense.
  bool converse(bool is_ping_due) {
    try {
      const std::optional<std::vector<Message>> messages = daemon_->receive();
      if (!messages) return false;
      for (const Message& message : *messages) {
        unanswered_pings_ = 0;
        if (const auto* place = std::get_if<Place>(&message))
          client_.place(place->task, place->device);
        else if (const auto* evict = std::get_if<Evict>(&message))
          client_.evict(evict->data, evict->device);
        else if (!std::holds_alternative<Ping>(message))
          return false;
      }
    } catch (const ArgumentError&) {
      return false;
    }
    if (is_ping_due && client_.has_waiting_tasks()) {
      if (unanswered_pings_++ == most_unanswered_pings) return false;
      daemon_->send(Ping{});
    }
    daemon_->flush();
    return true;
  }

  const pid_t process_ = getpid();
  const ipc::Descriptor alarm_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex_;
  Engine engine_;
  Engine::Client client_;
  std::optional<Channel> daemon_;
  int unanswered_pings_ = 0;
  std::optional<Clock::time_point> deadline_;
  bool is_stopping_ = false;
  /// Started only for a daemon, or a wait with a time limit.
  std::thread watcher_;
};

Placer::Placer(const std::vector<DeviceOffer>& devices, const Scheduling& scheduling, Decisions& decisions)
    : state_(std::make_unique<State>(devices, scheduling, decisions)) {}

Placer::~Placer() {
  // A child of `fork` has no watcher to stop.
  if (state_->is_inherited()) std::ignore = state_.release();
}

void Placer::request(TaskId task, Demand demand) { state_->report(Request{task, std::move(demand)}); }
void Placer::finish(TaskId task) { state_->report(Finish{task}); }
void Placer::drop(DataId data, DeviceSet devices) { state_->report(Drop{data, devices}); }
void Placer::evicted(DataId data, std::size_t device) { state_->report(Evicted{data, device}); }
bool Placer::uses_daemon() const { return state_->uses_daemon(); }

}  // namespace skel::runtime::placement
