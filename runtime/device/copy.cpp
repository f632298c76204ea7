#include "runtime/device/copy.hpp"

#include <vector>

#include "runtime/device/counters.hpp"
#include "runtime/trace/span.hpp"

namespace skel::runtime {
namespace {

Stream& after_queued_work(Device& device, Channel channel) {
  device.await(device.mark(), channel);
  return device.stream(channel);
}

Event start_between(Device& from, Device& to, const Copy& copy) {
  const Rows rows = copy.rows.merged();
  const std::string name = trace::is_on ? "copy from " + from.name() + " to " + to.name() : "";
  const auto traced = [&](Device& device, Channel channel) {
    return trace::Span(trace::Category::Copy, name, device, rows.bytes(), channel);
  };
  if (to.reaches(from)) {
    Stream& stream = after_queued_work(to, Channel::Inward);
    stream.await(from.mark());
    const trace::Span span = traced(to, Channel::Inward);
    stream.copy(copy.to, copy.from, rows);
    return stream.mark();
  }
  if (from.has_host_memory()) {
    Stream& stream = after_queued_work(to, Channel::Inward);
    const trace::Span span = traced(to, Channel::Inward);
    stream.write(copy.to, copy.from.host_bytes(), rows, Blocking::No);
    return stream.mark();
  }
  if (to.has_host_memory()) {
    Stream& stream = after_queued_work(from, Channel::Outward);
    const trace::Span span = traced(from, Channel::Outward);
    stream.read(copy.from, copy.to.host_bytes(), rows, Blocking::No);
    return stream.mark();
  }
  const Buffer staging = from.host_pool().allocate(rows.bytes());
  {
    const trace::Span span = traced(from, Channel::Main);
    from.stream().read(copy.from, staging.host_bytes(), rows.packing().merged(), Blocking::Yes);
  }
  const trace::Span span = traced(to, Channel::Main);
  to.stream().write(copy.to, staging.host_bytes(), rows.unpacking().merged(), Blocking::Yes);
  return {};
}

}  // namespace

Event start_copy(const Copy& copy) {
  if (copy.rows.bytes() == 0) return {};
  if (copy.from_device == copy.to_device) {
    copy.to_device->copy(copy.to, copy.from, copy.rows);
    return {};
  }
  Event end = start_between(*copy.from_device, *copy.to_device, copy);
  counters().count_transfer(copy.rows.bytes());
  return end;
}

void copy(std::span<const Copy> copies) {
  std::vector<Event> ends;
  ends.reserve(copies.size());
  const auto await_started = [&] {
    for (std::size_t i = 0; i < ends.size(); ++i) {
      copies[i].from_device->await(ends[i]);
      copies[i].to_device->await(ends[i]);
    }
  };
  try {
    for (const Copy& one : copies) ends.push_back(start_copy(one));
  } catch (...) {
    // The caller is about to release buffers that earlier copies still use.
    await_started();
    throw;
  }
  await_started();
}

}  // namespace skel::runtime
