#include "runtime/device/device.hpp"

#include <algorithm>
#include <array>

#include "runtime/device/counters.hpp"
#include "runtime/memory/host_memory.hpp"
#include "runtime/trace/span.hpp"
#include "skel/device_info.hpp"

namespace skel::runtime {
namespace {

/// The shortest start of `pattern` that gives the same bytes when repeated.
std::span<const std::byte> period_of(std::span<const std::byte> pattern) {
  std::size_t length = 1;
  while (pattern.size() % length != 0 ||
         !std::equal(pattern.begin() + length, pattern.end(), pattern.begin()))
    ++length;
  return pattern.first(length);
}

}  // namespace

Device::Device(std::string name, std::string description, Target target, std::unique_ptr<MemorySource> memory,
               Group* group)
    : name_(std::move(name)),
      description_(std::move(description)),
      target_(std::move(target)),
      group_(group),
      pool_(name_, std::move(memory)) {}

Device::Device(std::string name, Device& hardware, std::unique_ptr<MemorySource> memory, std::size_t cap)
    : name_(std::move(name)),
      description_(hardware.description_),
      target_(hardware.target_),
      hardware_(&hardware),
      pool_(name_, std::move(memory), {.cap = cap}) {}

DeviceInfo Device::info() const {
  DeviceInfo info{.id = name_,
                  .name = description_,
                  .memory_bytes = pool_.limits().total,
                  .largest_buffer_bytes = pool_.limits().largest_buffer,
                  .has_double = target_.has_double};
  hardware_->describe(info);
  return info;
}

Pool& Device::host_pool() {
  static Pool& pool = *new Pool("the host", make_host_memory(), {.counts_in_peak = false});
  return pool;
}

void Device::clear(const Buffer& buffer) { fill(buffer, 0, buffer.size(), std::array{std::byte{0}}); }

void Device::fill(const Buffer& to, std::size_t offset, std::size_t bytes,
                  std::span<const std::byte> pattern) {
  if (bytes == 0) return;
  pattern = period_of(pattern);
  const trace::Span span(trace::Category::Copy, "fill", *this, bytes);
  Stream& queue = stream();
  if (std::array<std::byte, 4> word;
      word.size() % pattern.size() == 0 && (offset | bytes) % word.size() == 0) {
    for (std::size_t i = 0; i < word.size(); ++i) word[i] = pattern[i % pattern.size()];
    return queue.fill(to, offset, bytes, word);
  }
  if (pattern.size() == 1) return queue.fill(to, offset, bytes, pattern);
  queue.write(to, pattern, {.length = pattern.size(), .to = {offset}}, Blocking::Yes);
  for (std::size_t done = pattern.size(); done < bytes; done *= 2)
    queue.copy(to, to, {.length = std::min(done, bytes - done), .from = {offset}, .to = {offset + done}});
}

void Device::copy(const Buffer& to, const Buffer& from, const Rows& rows) {
  if (rows.bytes() == 0) return;
  const trace::Span span(trace::Category::Copy, "copy", *this, rows.bytes());
  stream().copy(to, from, rows.merged());
}

void Device::write(const Buffer& to, std::span<const std::byte> from, std::size_t offset) {
  write(to, from, {.length = from.size(), .to = {offset}});
}

void Device::write(const Buffer& to, std::span<const std::byte> from, const Rows& rows) {
  if (rows.bytes() == 0) return;
  const trace::Span span(trace::Category::Copy, "copy from the host", *this, rows.bytes());
  stream().write(to, from, rows.merged(), Blocking::Yes);
  count_host_transfer(rows.bytes());
}

void Device::read(const Buffer& from, std::span<std::byte> to, std::size_t offset) {
  read(from, to, {.length = to.size(), .from = {offset}});
}

void Device::read(const Buffer& from, std::span<std::byte> to, const Rows& rows) {
  if (rows.bytes() == 0) return synchronize();
  const trace::Span span(trace::Category::Copy, "copy to the host", *this, rows.bytes());
  stream().read(from, to, rows.merged(), Blocking::Yes);
  count_host_transfer(rows.bytes());
}

void Device::start_write(const Buffer& to, std::span<const std::byte> from, const Rows& rows,
                         Channel channel) {
  if (rows.bytes() == 0) return;
  const trace::Span span(trace::Category::Copy, "copy from the host", *this, rows.bytes(), channel);
  stream(channel).write(to, from, rows.merged(), Blocking::No);
  count_host_transfer(rows.bytes());
}

void Device::start_read(const Buffer& from, std::span<std::byte> to, const Rows& rows, Channel channel) {
  if (rows.bytes() == 0) return;
  const trace::Span span(trace::Category::Copy, "copy to the host", *this, rows.bytes(), channel);
  stream(channel).read(from, to, rows.merged(), Blocking::No);
  count_host_transfer(rows.bytes());
}

void Device::count_host_transfer(std::size_t bytes) const {
  if (!has_host_memory() || is_logical()) counters().count_transfer(bytes);
}

}  // namespace skel::runtime
