#include "runtime/device/copy.hpp"

#include <vector>

#include "runtime/device/counters.hpp"

namespace skel::runtime {
namespace {

Stream& after_queued_work(Device& device, Channel channel) {
  device.await(device.mark(), channel);
  return device.stream(channel);
}

Event start_between(Device& from, Device& to, const Copy& copy) {
  const Rows rows = copy.rows.merged();
  if (to.reaches(from)) {
    Stream& stream = after_queued_work(to, Channel::Inward);
    stream.await(from.mark());
    stream.copy(copy.to, copy.from, rows);
    return stream.mark();
  }
  if (from.has_host_memory()) {
    Stream& stream = after_queued_work(to, Channel::Inward);
    stream.write(copy.to, copy.from.host_bytes(), rows, Blocking::No);
    return stream.mark();
  }
  if (to.has_host_memory()) {
    Stream& stream = after_queued_work(from, Channel::Outward);
    stream.read(copy.from, copy.to.host_bytes(), rows, Blocking::No);
    return stream.mark();
  }
  const Buffer staging = from.host_pool().allocate(rows.bytes());
  from.stream().read(copy.from, staging.host_bytes(), rows.packing().merged(), Blocking::Yes);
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
