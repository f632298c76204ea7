#include "compiler/api/transfer.hpp"

#include <memory>
#include <new>

#include "compiler/api/checks.hpp"
#include "compiler/graph/record.hpp"
#include "compiler/jit/read.hpp"
#include "compiler/split/residence.hpp"
#include "runtime/cpu/host_copy.hpp"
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
  Handle array = split::allocate_array(type, shape, device);
  if (array->is_on_host)
    runtime::copy_rows(array->buffer.host_bytes(), values, {values.size()});
  else
    device.write(array->buffer, values);
  return array;
}

Handle fill_from_host(std::string_view operation, ScalarType type, const Shape& shape,
                      runtime::Device& device, const std::function<void(std::span<std::byte>)>& fill) {
  const std::size_t bytes = checked_bytes(operation, shape, type);
  if (bytes == 0) return graph::stored(type, shape, device, {});
  const auto staged = [&](const auto& use) {
    const auto staging = allocate_staging(operation, bytes);
    fill({staging.get(), bytes});
    use(std::span(staging.get(), bytes));
  };
  Handle array = device.group() ? Handle() : split::allocate_array(type, shape, device);
  if (device.group()) {
    staged([&](std::span<const std::byte> values) { array = upload(type, shape, device, values); });
  } else if (device.has_host_memory() || array->is_on_host) {
    // Queued work may still be using memory that has gone back to the pool.
    device.synchronize();
    fill(array->buffer.host_bytes().first(bytes));
  } else {
    staged([&](std::span<const std::byte> values) { device.write(array->buffer, values); });
  }
  return array;
}

void read_on_host(std::string_view operation, graph::Node& node,
                  const std::function<void(std::span<const std::byte>)>& use) {
  const std::size_t bytes = checked_bytes(operation, node.shape, node.type);
  if (bytes == 0) return use({});
  if (!node.device->group()) {
    const runtime::Buffer buffer = jit::memory_of(node);
    if (node.is_on_host || node.device->has_host_memory()) {
      node.device->synchronize();
      return use(buffer.host_bytes().first(bytes));
    }
  }
  const auto staging = allocate_staging(operation, bytes);
  jit::copy_out(node, {staging.get(), bytes});
  use({staging.get(), bytes});
}

void together(runtime::Device& device, const std::function<void()>& work) {
  device.group() ? device.group()->together(work) : work();
}

std::vector<graph::Node*> nodes_of(std::span<const Handle> handles) {
  std::vector<graph::Node*> nodes;
  nodes.reserve(handles.size());
  for (const Handle& handle : handles) nodes.push_back(handle.get());
  return nodes;
}

}  // namespace skel::api
