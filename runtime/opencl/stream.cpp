#include "runtime/opencl/stream.hpp"

#include <array>

namespace skel::runtime::opencl {
namespace {

using Triple = std::array<std::size_t, 3>;

/// The form that the calls for rectangles take. Some platforms want each origin within its row.
struct Rectangle {
  explicit Rectangle(const Rows& rows)
      : from(origin_of(rows.from)), to(origin_of(rows.to)), extents{rows.length, rows.count, 1} {}
  static Triple origin_of(Layout side) { return {side.offset % side.pitch, side.offset / side.pitch, 0}; }

  Triple from;
  Triple to;
  Triple extents;
};

cl_bool flag_of(Blocking blocking) { return blocking == Blocking::Yes ? CL_TRUE : CL_FALSE; }

class OpenClEvent final : public Event::State {
 public:
  OpenClEvent(Queue& queue, cl_event handle) : queue_(queue), handle_(handle) {}
  ~OpenClEvent() override {
    if (queue_.loader().library.accepts_releases()) queue_.loader().release_event(handle_);
  }
  OpenClEvent(const OpenClEvent&) = delete;
  OpenClEvent& operator=(const OpenClEvent&) = delete;

  cl_event handle() const { return handle_; }
  /// Throws `DeviceError` in a forked child.
  cl_context context() const { return queue_.handles().context; }

  bool has_passed() const override {
    context();
    cl_int state = CL_COMPLETE;
    queue_.check(
        queue_.loader().event_info(handle_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
        "finish its work");
    if (state < 0) queue_.check(state, "finish its work");
    return state == CL_COMPLETE;
  }

  void wait() const override {
    context();
    queue_.check(queue_.loader().wait_for_events(1, &handle_), "finish its work");
  }

  std::chrono::nanoseconds since(const Event& earlier) const override {
    return time() - earlier.as<OpenClEvent>()->time();
  }

 private:
  std::chrono::nanoseconds time() const {
    cl_ulong ticks = 0;
    queue_.check(queue_.loader().event_time(handle_, CL_PROFILING_COMMAND_END, sizeof ticks, &ticks, nullptr),
                 "time its work");
    return std::chrono::nanoseconds(ticks);
  }

  Queue& queue_;
  cl_event handle_;
};

}  // namespace

cl_command_queue OpenClStream::handle() const {
  const Queue::Handles& handles = queue_.handles();
  if (channel_ == Channel::Main) return handles.queue;
  return channel_ == Channel::Inward ? handles.inward : handles.outward;
}

void OpenClStream::write(const Buffer& to, std::span<const std::byte> from, const Rows& rows,
                         Blocking blocking) {
  const Loader& loader = queue_.loader();
  cl_mem memory = to_handle(to.native());
  if (rows.count == 1)
    return queue_.check(loader.write(handle(), memory, flag_of(blocking), rows.to.offset, rows.length,
                                     from.data() + rows.from.offset, 0, nullptr, nullptr),
                        "copy to the device");
  const Rectangle area(rows);
  queue_.check(loader.write_rows(handle(), memory, flag_of(blocking), area.to.data(), area.from.data(),
                                 area.extents.data(), rows.to.pitch, 0, rows.from.pitch, 0, from.data(), 0,
                                 nullptr, nullptr),
               "copy to the device");
}

void OpenClStream::read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Blocking blocking) {
  const Loader& loader = queue_.loader();
  cl_mem memory = to_handle(from.native());
  if (rows.count == 1)
    return queue_.check(loader.read(handle(), memory, flag_of(blocking), rows.from.offset, rows.length,
                                    to.data() + rows.to.offset, 0, nullptr, nullptr),
                        "copy from the device");
  const Rectangle area(rows);
  queue_.check(loader.read_rows(handle(), memory, flag_of(blocking), area.from.data(), area.to.data(),
                                area.extents.data(), rows.from.pitch, 0, rows.to.pitch, 0, to.data(), 0,
                                nullptr, nullptr),
               "copy from the device");
}

void OpenClStream::copy(const Buffer& to, const Buffer& from, const Rows& rows) {
  const Loader& loader = queue_.loader();
  cl_mem source = to_handle(from.native());
  cl_mem target = to_handle(to.native());
  // Within one buffer, a rectangle must have one pitch.
  if (rows.count == 1 || (source == target && rows.from.pitch != rows.to.pitch)) {
    for (std::size_t row = 0; row < rows.count; ++row)
      queue_.check(loader.copy(handle(), source, target, rows.from.offset + row * rows.from.pitch,
                               rows.to.offset + row * rows.to.pitch, rows.length, 0, nullptr, nullptr),
                   "copy memory");
    return;
  }
  const Rectangle area(rows);
  queue_.check(
      loader.copy_rows(handle(), source, target, area.from.data(), area.to.data(), area.extents.data(),
                       rows.from.pitch, 0, rows.to.pitch, 0, 0, nullptr, nullptr),
      "copy memory");
}

void OpenClStream::fill(const Buffer& to, std::size_t offset, std::size_t bytes,
                        std::span<const std::byte> pattern) {
  queue_.check(queue_.loader().fill(handle(), to_handle(to.native()), pattern.data(), pattern.size(), offset,
                                    bytes, 0, nullptr, nullptr),
               "fill memory");
}

Event OpenClStream::mark() {
  cl_event marker = nullptr;
  queue_.check(queue_.loader().mark(handle(), 0, nullptr, &marker), "record an event");
  Event event(std::make_shared<const OpenClEvent>(queue_, marker));
  queue_.check(queue_.loader().flush(handle()), "start its work");
  queue_.finish_before_thread_ends();
  return event;
}

void OpenClStream::await(const Event& event) {
  const auto* own = event.as<OpenClEvent>();
  if (!own || own->context() != queue_.handles().context) return event.wait();
  cl_event awaited = own->handle();
  queue_.check(queue_.loader().barrier(handle(), 1, &awaited, nullptr), "wait for an event");
}

void OpenClStream::synchronize() { queue_.check(queue_.loader().finish(handle()), "finish its work"); }

}  // namespace skel::runtime::opencl
