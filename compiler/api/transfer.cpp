#include "compiler/api/transfer.hpp"

#include <memory>
#include <new>

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/evaluate.hpp"
#include "runtime/device/device.hpp"

namespace skel::api {
namespace {

std::unique_ptr<std::byte[]> allocate_staging(std::string_view operation, std::size_t bytes) {
  try {
    return std::make_unique_for_overwrite<std::byte[]>(bytes);
  } catch (const std::bad_alloc&) {
    fail<MemoryError>(operation, "the host has no room for a copy of {} bytes", bytes);
  }
}

}  // namespace

Handle upload(ScalarType type, const Shape& shape, runtime::Device& device, std::span<const std::byte> values,
              Borrowing borrowing) {
  if (values.empty()) return graph::stored(type, shape, device, {});
  if (device.group()) return split::upload(type, shape, *device.group(), values, borrowing);
  if (borrowing == Borrowing::Yes && device.has_host_memory())
    return graph::stored(type, shape, device, runtime::Buffer::wrap(values));
  runtime::Buffer buffer = device.allocate(values.size());
  device.write(buffer, values);
  return graph::stored(type, shape, device, std::move(buffer));
}

Handle fill_from_host(std::string_view operation, ScalarType type, const Shape& shape,
                      runtime::Device& device, const std::function<void(std::span<std::byte>)>& fill) {
  const std::size_t bytes = checked_bytes(operation, shape, type);
  if (bytes == 0) return graph::stored(type, shape, device, {});
  if (!device.has_host_memory()) {
    const auto staging = allocate_staging(operation, bytes);
    fill({staging.get(), bytes});
    return upload(type, shape, device, {staging.get(), bytes});
  }
  runtime::Buffer buffer = device.allocate(bytes);
  // Queued work may still be using memory that has gone back to the pool.
  device.synchronize();
  fill(buffer.host_bytes().first(bytes));
  return graph::stored(type, shape, device, std::move(buffer));
}

void read_on_host(std::string_view operation, graph::Node& node,
                  const std::function<void(std::span<const std::byte>)>& use) {
  const std::size_t bytes = checked_bytes(operation, node.shape, node.type);
  if (bytes == 0) return use({});
  if (node.device->has_host_memory()) {
    const runtime::Buffer buffer = jit::buffer_of(node);
    node.device->synchronize();
    return use(buffer.host_bytes().first(bytes));
  }
  const auto staging = allocate_staging(operation, bytes);
  jit::copy_out(node, {staging.get(), bytes});
  use({staging.get(), bytes});
}

std::vector<graph::Node*> nodes_of(std::span<const Handle> handles) {
  std::vector<graph::Node*> nodes;
  nodes.reserve(handles.size());
  for (const Handle& handle : handles) nodes.push_back(handle.get());
  return nodes;
}

}  // namespace skel::api
