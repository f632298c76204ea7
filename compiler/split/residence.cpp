#include "compiler/split/residence.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/graph/record.hpp"
#include "compiler/split/nodes.hpp"
#include "runtime/device/device.hpp"

namespace skel::split {
namespace {

constexpr std::size_t largest_reserve = std::size_t{512} << 20;
/// Arrays this many times smaller than the reserve may use it.
constexpr std::size_t negligible = 64;

std::size_t reserve_of(runtime::Device& device) {
  return std::min(device.pool().limits().total / 8, largest_reserve);
}

runtime::Buffer allocate_on_host(const graph::Node& array) {
  try {
    return array.device->host_pool().allocate(bytes_of(array));
  } catch (const MemoryError& error) {
    throw MemoryError(fmt::format("{} has no room for {} {}, and nor has the host: {}", array.device->name(),
                                  name_of(array.type), skel::to_string(array.shape), error.what()));
  }
}

}  // namespace

bool can_stream(runtime::Device& device) {
  if (device.group() || device.target().backend == runtime::Backend::Reference) return false;
  return !device.has_host_memory() || device.pool().limits().total < device.hardware().pool().limits().total;
}

std::size_t free_bytes(runtime::Device& device) {
  const std::size_t total = device.pool().limits().total;
  return total - std::min(device.pool().usage().live, total);
}

bool has_room(runtime::Device& device, std::size_t bytes, std::size_t spare_bytes) {
  const std::size_t reserve = reserve_of(device);
  return bytes <= reserve / negligible || bytes + std::max(reserve, spare_bytes) <= free_bytes(device);
}

Handle allocate_array(ScalarType type, const Shape& shape, runtime::Device& device, std::size_t spare_bytes) {
  Handle array = graph::stored(type, shape, device, {});
  const std::size_t bytes = bytes_of(*array);
  if (!can_stream(device) || has_room(device, bytes, spare_bytes)) {
    try {
      array->buffer = device.allocate(bytes);
      return array;
    } catch (const MemoryError&) {
      if (!can_stream(device)) throw;
    }
  }
  array->buffer = allocate_on_host(*array);
  array->is_on_host = true;
  return array;
}

std::size_t bytes_of(const graph::Node& node) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 50;
  return std::min(element_count(node), most_elements) * size_of(node.type);
}

}  // namespace skel::split
