#include "compiler/split/host.hpp"

#include "compiler/graph/record.hpp"

namespace skel::split {

Handle stored(ScalarType type, const Shape& shape, runtime::Group& group, SharedParts parts) {
  Handle array = graph::stored(type, shape, group, {});
  array->has_fallible_parts = parts->is_fallible;
  array->parts = std::move(parts);
  return array;
}

Handle upload(ScalarType type, const Shape& shape, runtime::Group& group, std::span<const std::byte> values,
              Borrowing borrowing) {
  const Members members(group);
  Partition partition = Partition::usual(shape, group.size());
  std::vector<Handle> nodes(group.size());
  group.run([&](std::size_t member, runtime::Device& device) {
    const std::optional<Box> box = partition.held(shape, member);
    if (!box) return;
    const std::vector<runtime::Rows> copies = rows_of(*box, Box(shape), *box, size_of(type));
    const std::size_t bytes = copies.size() * copies.front().bytes();
    runtime::Buffer buffer;
    if (borrowing == Borrowing::Yes && device.has_host_memory() && copies.front().length == bytes) {
      buffer = runtime::Buffer::wrap(values.subspan(copies.front().from.offset, bytes));
    } else {
      buffer = device.allocate(bytes);
      for (const runtime::Rows& rows : copies) device.write(buffer, values, rows);
    }
    nodes[member] = graph::stored(type, box->shape(), device, std::move(buffer));
  });
  return stored(type, shape, group, members.parts(std::move(partition), std::move(nodes), false));
}

void download(const graph::Node& array, const Parts& parts, std::span<std::byte> destination) {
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
