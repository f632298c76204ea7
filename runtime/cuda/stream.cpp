#include "runtime/cuda/stream.hpp"

#include <cstring>
#include <limits>

#include "runtime/trace/span.hpp"

namespace skel::runtime::cuda {
namespace {

constexpr std::size_t largest_pitch = std::numeric_limits<std::int32_t>::max();

DevicePointer pointer_into(const Buffer& buffer, std::size_t offset) {
  return DevicePointer{static_cast<std::uint64_t>(buffer.native()) + offset};
}

/// With unified addresses, the driver finds which device holds the memory.
CopySide side_of(const Buffer& buffer, Layout layout) {
  return {.type = MemoryType::Unified, .device = pointer_into(buffer, layout.offset), .pitch = layout.pitch};
}

CopySide side_of(std::span<const std::byte> memory, Layout layout) {
  return {.type = MemoryType::Host, .host = memory.data() + layout.offset, .pitch = layout.pitch};
}

DevicePointer address_of_row(const CopySide& side, std::size_t row) {
  const auto start = side.type == MemoryType::Host ? reinterpret_cast<std::uint64_t>(side.host)
                                                   : static_cast<std::uint64_t>(side.device);
  return DevicePointer{start + row * side.pitch};
}

class CudaEvent final : public Event::State {
 public:
  /// The context must be current.
  explicit CudaEvent(Context& context) : context_(context) {
    const EventFlags flags = trace::is_on ? EventFlags::Timing : EventFlags::NoTiming;
    context.check(context.driver().create_event(&handle_, flags), "create an event");
  }
  ~CudaEvent() override {
    if (context_.driver().library.accepts_releases()) context_.driver().destroy_event(handle_);
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;

  EventHandle handle() const { return handle_; }

  bool has_passed() const override {
    const Context::Scope scope(context_);
    const Result result = context_.driver().query_event(handle_);
    if (result == Result::NotReady) return false;
    context_.check(result, "finish its work");
    return true;
  }

  void wait() const override {
    const Context::Scope scope(context_);
    context_.check(context_.driver().synchronize_event(handle_), "finish its work");
  }

  std::chrono::nanoseconds since(const Event& earlier) const override {
    const Context::Scope scope(context_);
    float milliseconds = 0;
    context_.check(context_.driver().elapsed_time(&milliseconds, earlier.as<CudaEvent>()->handle_, handle_),
                   "time its work");
    const DefaultFloatEnvironment environment;
    return std::chrono::round<std::chrono::nanoseconds>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

 private:
  Context& context_;
  EventHandle handle_ = nullptr;
};

}  // namespace

void CudaStream::queue_copy(CopySide to, CopySide from, const Rows& rows) {
  const Driver& driver = context_.driver();
  const Context::Scope scope(context_, channel_);
  if (rows.count > 1 && to.pitch <= largest_pitch && from.pitch <= largest_pitch) {
    const RowsCopy request{from, to, rows.length, rows.count};
    return context_.check(driver.copy_rows(&request, scope.stream()), "copy memory");
  }
  for (std::size_t row = 0; row < rows.count; ++row)
    context_.check(
        driver.copy(address_of_row(to, row), address_of_row(from, row), rows.length, scope.stream()),
        "copy memory");
}

void CudaStream::write(const Buffer& to, std::span<const std::byte> from, const Rows& rows,
                       Blocking blocking) {
  if (can_stage(rows, blocking))
    return context_.write(pointer_into(to, rows.to.offset), from.subspan(rows.from.offset, rows.length));
  queue_copy(side_of(to, rows.to), side_of(from, rows.from), rows);
  if (blocking == Blocking::Yes) synchronize();
}

void CudaStream::read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Blocking blocking) {
  if (can_stage(rows, blocking))
    return context_.read(pointer_into(from, rows.from.offset), to.subspan(rows.to.offset, rows.length));
  queue_copy(side_of(to, rows.to), side_of(from, rows.from), rows);
  if (blocking == Blocking::Yes) synchronize();
}

void CudaStream::copy(const Buffer& to, const Buffer& from, const Rows& rows) {
  queue_copy(side_of(to, rows.to), side_of(from, rows.from), rows);
}

void CudaStream::fill(const Buffer& to, std::size_t offset, std::size_t bytes,
                      std::span<const std::byte> pattern) {
  const Driver& driver = context_.driver();
  const Context::Scope scope(context_, channel_);
  const DevicePointer start = pointer_into(to, offset);
  std::uint32_t word = 0;
  std::memcpy(&word, pattern.data(), pattern.size());
  context_.check(pattern.size() == sizeof word
                     ? driver.fill_words(start, word, bytes / sizeof word, scope.stream())
                     : driver.fill_bytes(start, pattern.front(), bytes, scope.stream()),
                 "fill memory");
}

Event CudaStream::mark() {
  const Context::Scope scope(context_, channel_);
  auto event = std::make_shared<const CudaEvent>(context_);
  context_.check(context_.driver().record_event(event->handle(), scope.stream()), "record an event");
  return Event(std::move(event));
}

void CudaStream::await(const Event& event) {
  const auto* own = event.as<CudaEvent>();
  if (!own) return event.wait();
  const Context::Scope scope(context_, channel_);
  context_.check(context_.driver().await_event(scope.stream(), own->handle(), 0), "wait for an event");
}

void CudaStream::synchronize() {
  const Context::Scope scope(context_, channel_);
  context_.check(context_.driver().synchronize_stream(scope.stream()), "finish its work");
}

}  // namespace skel::runtime::cuda
