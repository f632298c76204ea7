#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/device/stream.hpp"

// What the rest of skel knows of SKEL_TRACE.
namespace skel::runtime::trace {

/// Whether SKEL_TRACE was set as the library loaded.
extern const bool is_on;

enum class Category : std::uint8_t { Compile, Kernel, Copy, Task };

/// A slice of the timeline, on this thread's track, that lasts as long as the object. With tracing off it
/// costs two branches. Making one throws `FileError` if the file cannot be written.
class Span {
 public:
  Span(Category category, std::string_view name) {
    if (is_on) [[unlikely]]
      begin(category, name, nullptr, 0, Channel::Main);
  }
  /// Also times, by the device's own clock, what this thread meanwhile puts on that queue. Such spans do not
  /// nest. `amount` is a kernel's groups, or a copy's bytes, or 0.
  Span(Category category, std::string_view name, Device& device, std::uint64_t amount = 0,
       Channel channel = Channel::Main) {
    if (is_on) [[unlikely]]
      begin(category, name, &device, amount, channel);
  }
  ~Span() {
    if (state_) [[unlikely]]
      end();
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

 private:
  struct State;

  void begin(Category category, std::string_view name, Device* device, std::uint64_t amount, Channel channel);
  void end() noexcept;

  State* state_ = nullptr;
};

/// Writes the slices of the devices' work that has finished. All others are written at exit.
void write_finished() noexcept;

}  // namespace skel::runtime::trace
