#include "runtime/trace/queue_track.hpp"

#include <algorithm>
#include <array>

namespace skel::runtime::trace {

QueueTrack::QueueTrack(TraceFile& file, Device& device, Channel channel)
    : file_(file), device_(device), channel_(channel) {
  constexpr std::array<const char*, channel_count> roles{"", ", copies in", ", copies out"};
  // The first event may have to start the device.
  mark().wait();
  // An event passes after it is queued. So this time is early if anything, and later slices correct it.
  anchor_time_ = Clock::now();
  anchor_ = mark();
  track_ = file.add_track(device.name() + roles[static_cast<std::size_t>(channel)]);
}

void QueueTrack::add(Slice slice, Event start) {
  queued_.push_back({std::move(slice), std::move(start), mark()});
}

void QueueTrack::write_finished() {
  constexpr std::chrono::nanoseconds zero{};
  while (!queued_.empty() && queued_.front().end.has_passed()) {
    auto [slice, start, end] = std::move(queued_.front());
    queued_.pop_front();
    // From one event to the next, because CUDA's times are floats, which blur over a long run.
    slice.begin = std::max(slice.begin, anchor_time_ + std::max(start.since(anchor_), zero));
    slice.end = slice.begin + std::max(end.since(start), zero);
    anchor_ = end;
    anchor_time_ = slice.end;
    file_.write(track_, slice);
  }
}

void QueueTrack::wait() {
  if (!queued_.empty()) queued_.back().end.wait();
}

}  // namespace skel::runtime::trace
