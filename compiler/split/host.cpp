#include "compiler/split/host.hpp"

#include "compiler/graph/record.hpp"

namespace skel::split {
namespace {

/// From the whole array in row-major order into one part.
using Copies = std::span<const runtime::Rows>;

Handle from_host(
    ScalarType type, const Shape& shape, runtime::Group& group,
    const std::function<runtime::Buffer(runtime::Device&, Copies, std::size_t bytes)>& make_part) {
  const Members members(group);
  members.agree([&](Fingerprint& array) { array.add(type).add(shape); });
  Partition partition = Partition::usual(shape, group.strengths());
  std::vector<Handle> nodes(group.size());
  group.run([&](std::size_t member, runtime::Device& device) {
    const std::optional<Box> box = partition.held(shape, member);
    if (!box) return;
    const std::vector<runtime::Rows> copies = rows_of(*box, Box(shape), *box, size_of(type));
    nodes[member] = graph::stored(type, box->shape(), device,
                                  make_part(device, copies, copies.size() * copies.front().bytes()));
  });
  return stored(type, shape, group, members.parts(std::move(partition), std::move(nodes), false));
}

}  // namespace

Handle stored(ScalarType type, const Shape& shape, runtime::Group& group, SharedParts parts) {
  Handle array = graph::stored(type, shape, group, {});
  array->has_fallible_parts = parts->is_fallible;
  array->parts = std::move(parts);
  return array;
}

Handle upload(ScalarType type, const Shape& shape, runtime::Group& group, std::span<const std::byte> values,
              Borrowing borrowing) {
  return from_host(type, shape, group, [&](runtime::Device& device, Copies copies, std::size_t bytes) {
    if (borrowing == Borrowing::Yes && device.has_host_memory() && copies.front().length == bytes)
      return runtime::Buffer::wrap(values.subspan(copies.front().from.offset, bytes));
    runtime::Buffer buffer = device.allocate(bytes);
    for (const runtime::Rows& rows : copies) device.write(buffer, values, rows);
    return buffer;
  });
}

Handle load(ScalarType type, const Shape& shape, runtime::Group& group, const ByteSource& source) {
  return from_host(type, shape, group, [&](runtime::Device& device, Copies copies, std::size_t bytes) {
    runtime::Buffer buffer = device.allocate(bytes);
    const runtime::Buffer staging = device.has_host_memory() ? buffer : device.host_pool().allocate(bytes);
    for (const auto& [length, count, from, to] : copies)
      for (std::size_t row = 0; row < count; ++row)
        source(from.offset + row * from.pitch,
               staging.host_bytes().subspan(to.offset + row * to.pitch, length));
    if (staging != buffer) device.write(buffer, staging.host_bytes());
    return buffer;
  });
}

void download(const graph::Node& array, const Parts& parts, std::span<std::byte> destination) {
  array.device->group()->agree(parts.serial);
  std::vector<runtime::MemberRead> reads;
  const std::size_t owners = parts.partition.kind == Partition::Kind::Copy ? 1 : parts.nodes.size();
  for (std::size_t member = 0; member < owners; ++member) {
    const std::optional<Box> owned = parts.partition.owned(array.shape, member);
    if (!owned) continue;
    const runtime::Buffer from = memory_of(parts.nodes[member]).values;
    const Box held = *parts.partition.held(array.shape, member);
    for (const runtime::Rows& rows : rows_of(*owned, held, Box(array.shape), size_of(array.type)))
      reads.push_back({member, from, rows});
  }
  array.device->group()->gather(reads, destination);
}

bool is_spoiled(runtime::Group& group, std::span<const Handle> nodes) {
  std::vector<graph::Spoiled> extents(group.size());
  group.run([&](std::size_t member, runtime::Device& device) {
    const runtime::Buffer status = memory_of(nodes[member]).status;
    if (status.size() == 0) return;
    device.read(status, std::as_writable_bytes(std::span(&extents[member], 1)));
    const std::lock_guard lock(graph::graph_mutex());
    if (extents[member] == graph::Spoiled::Nothing) nodes[member]->status = {};
  });
  group.share(std::span(extents));
  return std::ranges::count(extents, graph::Spoiled::Nothing) < std::ssize(extents);
}

}  // namespace skel::split
