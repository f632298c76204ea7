#include "skel/runtime/buffer_cache.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace skel {
namespace {

thread_local std::size_t request_counter = 0;

/// Unlike a `std::thread::id`, it is never used again.
std::size_t thread_number() {
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t number = threads++;
  return number;
}

}  // namespace

struct BufferCache::State {
  struct Key {
    std::size_t thread;
    std::size_t counter;
    std::size_t count;
    std::size_t unit;

    auto operator<=>(const Key&) const = default;
  };

  explicit State(Device home) : device(home) {}

  Device device;
  std::mutex mutex;
  std::map<Key, detail::BufferPart> buffers;
};

BufferCache::BufferCache(Device device) : state_(std::make_unique<State>(device)) {}
BufferCache::BufferCache(BufferCache&&) noexcept = default;
BufferCache& BufferCache::operator=(BufferCache&&) noexcept = default;
BufferCache::~BufferCache() = default;

std::size_t BufferCache::counter() { return request_counter; }

void BufferCache::set_counter(std::size_t value) { request_counter = value; }

detail::BufferPart BufferCache::request(std::size_t unit, std::size_t count) {
  const std::lock_guard lock(state_->mutex);
  detail::BufferPart& part = state_->buffers[{thread_number(), request_counter, count, unit}];
  if (!part.storage)
    part = detail::buffers::make(
        {.device = state_->device, .unit = unit, .count = count, .ownership = Ownership::cached});
  ++request_counter;
  return part;
}

}  // namespace skel
