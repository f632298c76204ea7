#include "runtime/trace/span.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>

#include "runtime/support/lazy.hpp"
#include "runtime/support/origin.hpp"
#include "runtime/support/parse.hpp"
#include "runtime/trace/queue_track.hpp"

namespace skel::runtime::trace {
namespace {

constexpr std::array<std::string_view, 4> category_names{"compile", "kernel", "copy", "task"};

/// A device that has failed, or has shut down, times nothing more. Its own calls report that.
template <class Action>
void unless_device_fails(const Action& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

/// One process's file and tracks. Never destroyed, because static destructors may still launch.
class Timeline {
 public:
  static Timeline* start();
  static Timeline& current() { return *instance.load(); }

  TraceFile& file() {
    return file_.get([&] { return TraceFile(path_, is_forked_); });
  }

  QueueTrack& track_of(Device& device, Channel channel) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = queues_.try_emplace({&device, channel}, file(), device, channel);
    // Only now that the driver has started, so that it runs before the driver's own handlers.
    if (is_new) std::atexit([] { current().finish(); });
    return entry->second;
  }

  /// Needs the track's lock.
  void write(QueueTrack& track) const {
    if (is_exiting_) track.wait();
    track.write_finished();
  }

  void write_all() noexcept {
    const std::lock_guard lock(mutex_);
    for (auto& entry : queues_) {
      const std::lock_guard track_lock(entry.second.mutex());
      unless_device_fails([&] { write(entry.second); });
    }
  }

 private:
  Timeline(std::string_view path, bool is_forked) : path_(path), is_forked_(is_forked) {}

  void finish() noexcept {
    is_exiting_ = true;
    write_all();
  }

  static constinit inline std::atomic<Timeline*> instance = nullptr;

  const std::string path_;
  const bool is_forked_;
  Lazy<TraceFile> file_;
  std::atomic<bool> is_exiting_ = false;
  std::mutex mutex_;
  std::map<std::pair<Device*, Channel>, QueueTrack> queues_;
};

Timeline* Timeline::start() {
  const std::string_view path = setting("SKEL_TRACE");
  if (path.empty()) return nullptr;
  // A child abandons its parent's, whose locks may be held.
  pthread_atfork(nullptr, nullptr, [] { instance = new Timeline(current().path_, true); });
  return instance = new Timeline(path, false);
}

}  // namespace

const bool is_on = Timeline::start() != nullptr;

struct Span::State {
  Slice slice;
  QueueTrack* queue = nullptr;
  std::unique_lock<std::mutex> queue_lock = {};
  Event start = {};
  Origin origin = {};
};

void Span::begin(Category category, std::string_view name, Device* device, std::uint64_t amount,
                 Channel channel) {
  Timeline& timeline = Timeline::current();
  timeline.file().check();
  auto state = std::make_unique<State>(
      State{{.name = std::string(name), .category = category_names[static_cast<std::size_t>(category)]}});
  std::string& details = state->slice.details;
  if (device) details = "\"device\":" + trace::quoted(device->name());
  if (amount != 0)
    details += fmt::format(",\"{}\":{}", category == Category::Copy ? "bytes" : "groups", amount);
  if (device && !device->has_host_memory()) {
    state->queue = &timeline.track_of(*device, channel);
    state->queue_lock = std::unique_lock(state->queue->mutex());
  }
  state->slice.begin = Clock::now();
  if (state->queue) state->start = state->queue->mark();
  state_ = state.release();
}

void Span::end() noexcept {
  const std::unique_ptr<State> state(state_);
  if (state->origin.is_inherited()) return;
  Slice& slice = state->slice;
  Timeline& timeline = Timeline::current();
  unless_device_fails([&] {
    if (state->queue) {
      state->queue->add(slice, state->start);
      // Sums over a category then count the work once, at its real length.
      slice.category = "queue";
    }
    slice.end = Clock::now();
    timeline.file().write(timeline.file().track_of_this_thread(), slice);
    if (state->queue) timeline.write(*state->queue);
  });
}

void write_finished() noexcept {
  if (is_on) Timeline::current().write_all();
}

}  // namespace skel::runtime::trace
