#include "runtime/cuda/context.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/device/device.hpp"
#include "runtime/support/rounding.hpp"

namespace skel::runtime::cuda {
namespace {

constexpr std::size_t staging_bytes = std::size_t{1} << 20;
constexpr std::size_t largest_staged_copy = std::size_t{64} << 10;

}  // namespace

// The application may switch contexts at any time, so ask the driver: that only reads a thread-local.
Context::Scope::Scope(const Context& context, ContextHandle handle) noexcept : driver_(context.driver_) {
  ContextHandle current = nullptr;
  driver_.get_context(&current);
  if (current == handle) return;
  // The CUDA runtime adopts whichever context is current, and with none takes the first GPU's.
  if (current != nullptr || context.id_ != DeviceId{}) displaced_ = current;
  driver_.set_context(handle);
}

Context::Scope::Scope(Context& context, Channel channel) : Scope(context, context.state().handle) {
  stream_ = context.state_.peek()->streams[static_cast<std::size_t>(channel)];
}

Context::Scope::~Scope() {
  if (displaced_) driver_.set_context(*displaced_);
}

const Context::State& Context::state() {
  driver_.library.require_usable(name_);
  return state_.get([&] { return start(); });
}

Context::State Context::start() const {
  State made;
  check(driver_.retain_context(&made.handle, id_), "create a context");
  const Scope scope(*this, made.handle);
  for (StreamHandle& stream : made.streams)
    check(driver_.create_stream(&stream, StreamFlags::NonBlocking), "create a stream");

  constexpr std::size_t ticket_bytes = ticket_count * sizeof(std::uint32_t);
  DevicePointer words{};
  check(driver_.allocate(&words, ticket_bytes), "allocate memory");
  check(driver_.fill_words(words, 0, ticket_count, made.streams.front()), "clear memory");
  made.tickets = Buffer::wrap(static_cast<NativeMemory>(words), ticket_bytes);

  void* pinned = nullptr;
  check(driver_.allocate_pinned(&pinned, staging_bytes), "pin host memory");
  made.staging = {static_cast<std::byte*>(pinned), staging_bytes};
  DriverLibrary::watch_for_exit();
  return made;
}

std::byte* Context::claim_staging(std::size_t bytes) {
  if (staging_used_ + bytes > staging_bytes) {
    synchronize();
    staging_used_ = 0;
  }
  std::byte* const claimed = state().staging.data() + staging_used_;
  staging_used_ += round_up(bytes, buffer_alignment);
  return claimed;
}

void Context::write(DevicePointer to, std::span<const std::byte> from) {
  const Scope scope(*this);
  if (from.size() > largest_staged_copy) {
    check(driver_.copy_to_device(to, from.data(), from.size(), scope.stream()), "copy to the device");
    // If the application pinned `from`, the driver has not read it yet.
    return synchronize();
  }
  const std::lock_guard lock(staging_mutex_);
  std::byte* const staged = claim_staging(from.size());
  std::memcpy(staged, from.data(), from.size());
  check(driver_.copy_to_device(to, staged, from.size(), scope.stream()), "copy to the device");
}

void Context::read(DevicePointer from, std::span<std::byte> to) {
  const Scope scope(*this);
  const auto copy_and_wait = [&](std::byte* destination) {
    check(driver_.copy_to_host(destination, from, to.size(), scope.stream()), "copy from the device");
    synchronize();
  };
  if (to.size() > largest_staged_copy) return copy_and_wait(to.data());
  const std::lock_guard lock(staging_mutex_);
  std::byte* const staged = claim_staging(to.size());
  copy_and_wait(staged);
  std::memcpy(to.data(), staged, to.size());
  staging_used_ = 0;
}

void Context::connect(Context& peer) {
  const std::lock_guard lock(peers_mutex_);
  if (peer.id_ == id_ || std::ranges::count(peers_, peer.id_) != 0) return;
  peers_.push_back(peer.id_);
  ContextHandle other = peer.state().handle;
  const Scope scope(*this);
  // It fails if that is already so, or cannot be. Copies work either way.
  driver_.enable_peer(other, 0);
}

void Context::synchronize() {
  const Scope scope(*this);
  check(driver_.synchronize_stream(scope.stream()), "finish its work");
}

}  // namespace skel::runtime::cuda
